"""What a page is made of. Every string in these is plain text, which the templates escape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from annomap_assets.report.charts.style import Chart, to_svg
from annomap_assets.report.stored import Stored
from annomap_assets.store.schema import Table

NAME_BYTES = 160


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: Chart
    asset: Table | None = None
    """The asset on whose page in the UI it also appears."""
    model: str | None = None

    @property
    def stem(self) -> str:
        """The name as its files have it. It may hold a user's words."""
        return re.sub(r"\W+", "-", self.name).lower().encode()[:NAME_BYTES].decode(errors="ignore")

    @cached_property
    def svg(self) -> str:
        return to_svg(self.chart)


@dataclass(frozen=True)
class Figures:
    figures: Sequence[Figure]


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


@dataclass(frozen=True)
class Listing:
    """A table. It is left out if it has no rows."""

    title: str
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    prose: Sequence[str] = ()
    """The headings of the columns that hold running text."""
    folds: bool = True
    """Whether a long one shows its first rows until asked for all."""


@dataclass(frozen=True)
class Notice:
    text: str
    command: str | None = None


@dataclass(frozen=True)
class Explorer:
    """Where the interactive map goes."""

    note: str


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
    opened: int
    """How many show before they are clicked on."""


Block = Figures | Listing | Notice | Explorer | MarkedTexts


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    introduction: str
    blocks: Sequence[Block]

    @property
    def has_content(self) -> bool:
        """Without any, the introduction would speak of figures that are not there."""
        return any(
            isinstance(b, Explorer) or getattr(b, "figures", None) or getattr(b, "rows", None)
            for b in self.blocks
        )


def missing(stored: Stored, table: Table, what: str) -> Notice:
    """Why there is nothing to show, or how to get it."""
    if reason := stored.why_empty(table):
        return Notice(f"{what}: nothing to show. {reason}")
    return Notice(f"{what}: not built yet, or out of date. To build it, run:", stored.command())
