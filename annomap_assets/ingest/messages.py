"""What reading tells the user when it cannot go on, and their values inside such messages."""

from collections.abc import Iterable
from typing import Any

from annomap_assets.errors import AnnomapError

Change = dict[str, Any]
"""Settings of a dataset, each of which replaces the one that was given. An empty one removes it."""


class Unclear(AnnomapError):
    """The files need an option. `annomap add` tries each of `changes`, likeliest first, and suggests what works."""

    def __init__(self, message: str, *changes: Change) -> None:
        super().__init__(message)
        self.changes = changes


class BadCell(Exception):
    """What is wrong with a label or a span, and the remedy. The caller knows where it is."""

    def __init__(self, message: str, *changes: Change) -> None:
        super().__init__(message)
        self.changes = changes


def quote(value: str, width: int = 60) -> str:
    """A user's value inside a message: short, on one line, and free of control characters."""
    short = value if len(value) <= width else value[: width - 1] + "…"
    return '"' + "".join(char if char.isprintable() else repr(char)[1:-1] for char in short) + '"'


def quote_all(values: Iterable[str], most: int = 40) -> str:
    listed = list(values)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(map(quote, listed[:most])) + more
