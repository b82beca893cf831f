"""Users' values inside messages."""

from collections.abc import Iterable


def quote(value: str, width: int = 60) -> str:
    """A user's value inside a message: short, on one line, and free of control characters."""
    short = value if len(value) <= width else value[: width - 1] + "…"
    return '"' + "".join(char if char.isprintable() else repr(char)[1:-1] for char in short) + '"'


def quote_all(values: Iterable[str], most: int = 40) -> str:
    listed = list(values)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(map(quote, listed[:most])) + more
