"""The error for files that can be read in more than one way."""

from typing import Any

from annomap_assets.errors import AnnomapError

Change = dict[str, Any]
"""Settings of a dataset, each of which replaces the one that was given. An empty one removes it."""


class Unclear(AnnomapError):
    """The files need an option. `annomap add` tries each of `changes`, likeliest first, and suggests what works."""

    def __init__(self, message: str, *changes: Change) -> None:
        super().__init__(message)
        self.changes = changes
