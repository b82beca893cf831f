"""A file as a table of text, whatever its format, and its columns with the item or annotator that they are about."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.names import name_key
from annomap_assets.ingest.paths import stem
from annomap_assets.ingest.spelling import clean, whole_ids

# Our own columns start with a character that no header can.
ROW = "\0row"
LEFT_OUT = "\0left_out"  # the kind of note for a row that is not a vote, or several joined by a space
SOURCE = "\0source"  # the path of the file that a row came from, ending in its worksheet if there are several

Kind = Literal["choice", "tags", "rating", "number", "pair", "text", "spans", "regions"]


@dataclass(frozen=True)
class Export:
    """What a tool's format says about its columns, once it has a row per annotation."""

    tool: str
    item: str | None
    annotator: str | None
    """None where each file is an annotator."""
    questions: Sequence[str]
    """A column for each question that can be analysed."""
    fields: Sequence[str]
    """What the annotator was shown, among which are the texts."""
    time: str | None = None
    topic: str | None = None
    split: str | None = None
    attributes: Sequence[str] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """The kind of every question for which the format tells, whether or not it can be analysed."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """A survey's wording of each question. If it has no `item`, those questions are the items."""
    blank_is_answer: bool = False
    """Whether a row is only written once it is submitted, so that an empty answer means nothing was ticked."""
    right_answers: Mapping[str, str] = field(default_factory=dict)
    """For a question, the column that holds its right answer on control tasks."""


@dataclass(frozen=True)
class Sheet:
    rows: pl.DataFrame
    """Every cell is text or null, and a list or object is its JSON. ROW is what `locate` takes."""
    path: Path
    format: str
    locate: Callable[[int], str]
    """A row's file and line. It may read the file again, so it is only for messages."""
    export: Export | None = None
    worksheet: str | None = None
    """Set where several worksheets of one file are read."""
    ignored: Counter[str] = field(default_factory=Counter)
    """How many rows were taken out or are in doubt, by the kind of note that reports them."""
    shape: str | None = None
    """How the votes were laid out, if that was changed to a row for each."""
    orders: Mapping[str, list[str]] = field(default_factory=dict)
    """The values, lowest first, of each column whose type says that they are a scale."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def columns(self) -> list[str]:
        return [column for column in self.rows.columns if not column.startswith("\0")]

    def place(self, index: int) -> str:
        """The file and line of the row at this index."""
        return self.locate(self.rows[ROW][int(index)])

    def refuse(self, is_wrong: pl.Series, fault: str) -> None:
        """Stops at the first such row, if there is one. `fault` ends in the remedy."""
        if is_wrong.any():
            raise AnnomapError(f"{self.place(is_wrong.arg_true()[0])}: {fault}")

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case, and with or without a prefix such as `INPUT:`."""
        if name in self.rows.columns:
            return name
        key = name_key(name)
        alike = [column for column in self.columns if name_key(column) == key] or [
            column for column in self.columns if key in name_key(column).replace(":", ".").split(".")[1:]
        ]
        return alike[0] if len(alike) == 1 else None

    def column(self, name: str, option: str) -> str:
        """As `find`, for a column that must be there."""
        found = self.find(name)
        if found is None:
            raise AnnomapError(
                f"{self.name} has no column {quote(name)}. Its columns are {quote_all(self.columns)}.\n"
                f"Give one of them as {option}, or correct the header."
            )
        return found

    def cells(self, name: str) -> pl.Series:
        """Those of a column, cleaned. All are null if there is no such column."""
        found = self.find(name)
        return clean(self.rows[found]) if found else pl.Series(name, [None] * self.rows.height, pl.String)

    def others(self, taken: Iterable[str | None]) -> list[str]:
        """The columns that none of these names."""
        found = {self.find(name) for name in taken if name}
        return [column for column in self.columns if column not in found]

    def condition(self, text: str, option: str) -> tuple[str, str]:
        """The column and the value of COLUMN=VALUE. A column's name may hold an equals sign too."""
        splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
        name, value = next((split for split in splits if self.find(split[0])), splits[0])
        return self.column(name, option), value

    @property
    def is_typed(self) -> bool:
        """Whether its format has lists and names its own columns."""
        return self.format.startswith(("JSON", "Parquet", "Arrow"))

    def starting(self, prefix: str) -> list[str]:
        return [column for column in self.columns if column.casefold().startswith(prefix)]

    def left_out_by(self, name: str, kinds: Mapping[str, str]) -> pl.Series:
        """LEFT_OUT from a column of statuses, if there is one. `kinds` has those that are no vote."""
        statuses = whole_ids(self.cells(name)).str.strip_chars(" .").str.normalize("NFKC").str.to_lowercase()
        return statuses.replace_strict(kinds, default=None, return_dtype=pl.String).alias(LEFT_OUT)

    def with_columns(self, *columns: pl.Expr | pl.Series) -> "Sheet":
        return replace(self, rows=self.rows.with_columns(*columns))

    def filter(self, condition: pl.Expr) -> "Sheet":
        return replace(self, rows=self.rows.filter(condition))

    def noting(self, kind: str, count: int) -> "Sheet":
        return replace(self, ignored=self.ignored + Counter({kind: count}))

    def with_export(self, **changes: Any) -> "Sheet":
        return replace(self, export=self.export and replace(self.export, **changes))

    def as_export(self, export: Export) -> "Sheet":
        """A column that the tool left out of every record is an empty one."""
        missing = {export.annotator, *export.questions} - {None, *self.rows.columns}
        blanks = (pl.lit(None, pl.String).alias(str(name)) for name in missing)
        absent: dict[str, Any] = {
            role: None
            for role in ("item", "time", "topic", "split")
            if getattr(export, role) not in self.rows.columns
        }
        return replace(self.with_columns(*blanks), export=replace(export, **absent))


def combine(sheets: Sequence[Sheet]) -> Sheet:
    """One sheet of them all, in order, with columns matched by name."""
    first = sheets[0]
    frames, spelling = [], dict[str, str]()
    starts = [0, *accumulate(sheet.rows[ROW][-1] + 1 if sheet.rows.height else 0 for sheet in sheets)]
    for sheet, start in zip(sheets, starts, strict=False):
        source = f"{sheet.path.with_name(stem(sheet.path))}/{sheet.worksheet or ''}".removesuffix("/")
        _check_same_tool(first, sheet)
        renames = {c: spelling.get(name_key(c), c) for c in sheet.columns if sheet.find(name_key(c)) == c}
        spelling.update({name_key(column): column for column in renames.values()})
        frames.append(
            sheet.rows.rename(renames).with_columns(pl.col(ROW) + start, pl.lit(source).alias(SOURCE))
        )

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return sheets[index].locate(row - starts[index])

    exports = [sheet.export for sheet in sheets if sheet.export]
    export = first.export and replace(
        first.export,
        questions=list(dict.fromkeys(question for each in exports for question in each.questions)),
        fields=list(dict.fromkeys(column for each in exports for column in each.fields)),
        headings={column: text for each in exports for column, text in each.headings.items()},
        kinds=merged_kinds(pair for each in exports for pair in each.kinds.items()),
    )
    formats = " and ".join(dict.fromkeys(sheet.format for sheet in sheets))
    ignored = sum((sheet.ignored for sheet in sheets), Counter[str]())
    rows = pl.concat(frames, how="diagonal")
    return Sheet(
        rows, first.path, formats, locate, export, ignored=ignored, shape=first.shape, orders=first.orders
    )


def merged_kinds(answers: Iterable[tuple[str, Kind]]) -> dict[str, Kind]:
    """Each question's kind from those of its answers. One with several choices makes them tags, and a span spans."""
    kinds: dict[str, Kind] = {}
    for question, kind in answers:
        if kinds.get(question) not in ("tags", "spans"):
            kinds[question] = kind
    return kinds


def _check_same_tool(*sheets: Sheet) -> None:
    tools = [f"a {sheet.export.tool} export" if sheet.export else "a plain table" for sheet in sheets]
    if tools[0] != tools[1]:
        raise AnnomapError(
            f"{sheets[0].name} is {tools[0]}, but {sheets[1].name} is {tools[1]}.\n"
            "Add them as separate datasets, or name only the files that hold votes."
        )


@dataclass(frozen=True, eq=False)
class KeyedSheet:
    """A sheet, and the id of the item or annotator that each row is about."""

    sheet: Sheet
    ids: pl.Series
    key: str | None
    """The column that `ids` is, unless they are texts or row numbers."""

    @classmethod
    def by(cls, sheet: Sheet, key: str) -> "KeyedSheet":
        return cls(sheet, sheet.rows[key], key)


@dataclass(frozen=True)
class Column:
    table: KeyedSheet
    name: str
    read: pl.Series | None = None
    """Its cells, once what is no label has been taken out of them."""

    @property
    def cells(self) -> pl.Series:
        return self.table.sheet.rows[self.name] if self.read is None else self.read


def find_column(tables: Sequence[KeyedSheet], name: str) -> Column | None:
    return next((Column(table, found) for table in tables if (found := table.sheet.find(name))), None)


def require_column(tables: Sequence[KeyedSheet], name: str, option: str) -> Column:
    return find_column(tables, name) or Column(tables[-1], tables[-1].sheet.column(name, option))
