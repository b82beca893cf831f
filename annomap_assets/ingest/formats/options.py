"""What the readers of files need to know of a dataset's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from annomap_assets.ingest.paths import is_named, side_patterns
from annomap_assets.project.datasets import DatasetSettings, file_and_value
from annomap_assets.project.layout import DECISIONS


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    sheets: Sequence[str] = ()
    expected: Sequence[str] = ()
    """Column names that the user gave, which help to find the header."""
    votes: DatasetSettings | None = None
    """The settings, where the files hold a dataset's votes and are not joined to them."""
    by_file: Sequence[tuple[str, str, str]] = ()
    """`encoding` or `sheet`, the file that it is for, and its value."""
    wants_numbers: bool = False
    """Whether the settings speak of the labels as numbers, so that a file's names for those numbers are not used."""
    item: str = ""

    @classmethod
    def of(cls, settings: DatasetSettings, *, holds_votes: bool) -> "ReadOptions":
        given = [
            (key, *file_and_value(each)) for key in ("encoding", "sheet") for each in getattr(settings, key)
        ]
        general = [(key, value) for key, file, value in given if not file]
        return cls(
            dict(general).get("encoding", "utf-8"),
            [value for key, value in general if key == "sheet" and holds_votes],
            [*settings.other_columns, *settings.annotator, *settings.label],
            settings if holds_votes else None,
            [(key, file, value) for key, file, value in given if file],
            bool(settings.cut or settings.interval)
            or any(map(str.isdecimal, [*settings.order, *settings.label_map])),
            settings.item or "",
        )

    @property
    def has_header(self) -> bool:
        return not (self.votes and self.votes.no_header)

    def for_file(self, path: PurePath) -> "ReadOptions":
        own = [(key, value) for key, file, value in self.by_file if is_named(path, file)]
        own += [("encoding", "utf-8")] * path.match(DECISIONS)
        sheets = [value for key, value in own if key == "sheet"]
        # One workbook may hold both the votes and, as --item-file, their texts.
        if self.votes and self.sheets and any(is_named(path, each) for each in side_patterns(self.votes)):
            sheets = []
        return replace(self, encoding=dict(own).get("encoding", self.encoding), sheets=sheets or self.sheets)
