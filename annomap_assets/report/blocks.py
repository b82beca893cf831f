"""What a page is made of. Every string in these is plain text, which the templates escape."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from annomap_assets.report.charts.style import Chart, to_svg
from annomap_assets.report.findings.finding import Finding
from annomap_assets.store.schema import Table

NAME_BYTES, MOST_ROWS, PROSE_LENGTH = 160, 300, 50


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: Chart
    asset: Table | None = None
    """The table whose chart it is in the UI, if an asset shows that."""
    model: str | None = None

    @property
    def stem(self) -> str:
        """The name as its files have it. It may hold a user's words."""
        return re.sub(r"\W+", "-", self.name).lower().encode()[:NAME_BYTES].decode(errors="ignore")

    @cached_property
    def svg(self) -> str:
        return to_svg(self.chart)


@dataclass(frozen=True)
class ItemLink:
    text: str
    index: int
    """The item's place in the explorer's data."""


@dataclass(frozen=True)
class Link:
    text: str
    url: str


Cell = str | ItemLink | Link
Cells = Mapping[str, Cell | None]


class Listing:
    """A table, from each row's cells by heading. A column without a cell is left out, and so is an empty table."""

    def __init__(self, title: str, caption: str, rows: Iterable[Cells], *, folds: bool = True) -> None:
        """`folds` says whether a long one shows only its first rows until asked for all."""
        given = list(rows)
        self.rows = given[:MOST_ROWS]
        self.title, self.caption, self.folds = title, caption, folds
        if len(given) > MOST_ROWS:
            self.caption += f" These are the first {MOST_ROWS} of {len(given):,}."
        headings = dict.fromkeys(heading for row in self.rows for heading in row)
        self.headings = [each for each in headings if any(row.get(each) for row in self.rows)]
        self.prose = [each for each in self.headings if any(_is_prose(row.get(each)) for row in self.rows)]


def _is_prose(cell: Cell | None) -> bool:
    return len((cell.text if isinstance(cell, ItemLink | Link) else cell) or "") > PROSE_LENGTH


@dataclass(frozen=True)
class Notice:
    text: str


class Explorer:
    """Where the interactive map goes."""


@dataclass(frozen=True)
class MarkedLine:
    """A passage as some people marked it. Every line of a passage has the same text, so their spans align."""

    who: str
    pieces: Sequence[tuple[str, int | None]]
    """The text in stretches, each with the colour of its label if it is marked."""
    labels: Sequence[tuple[str, int]]


@dataclass(frozen=True)
class MarkedText:
    heading: str
    caption: str
    passages: Sequence[Sequence[MarkedLine]]


@dataclass(frozen=True)
class MarkedTexts:
    title: str
    rows: Sequence[MarkedText]


Block = Finding | Figure | Listing | Notice | Explorer | MarkedTexts


class Section:
    def __init__(self, anchor: str, title: str, blocks: Iterable[Block], introduction: str = "") -> None:
        self.anchor, self.title, self.introduction = anchor, title, introduction
        self.blocks = [each for each in blocks if not isinstance(each, Listing | MarkedTexts) or each.rows]

    @property
    def runs(self) -> list[tuple[str, list[Block]]]:
        """Neighbours of one class, under its name. Figures stand side by side."""
        return [(kind, list(run)) for kind, run in groupby(self.blocks, lambda block: type(block).__name__)]
