"""Bars and intervals in named rows. A name stands above its row, so long ones fit a narrow page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Self

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, colour_of, layered
from annomap_assets.report.stored import Row, distinct
from annomap_assets.report.wording import Format, decimal

NAME_HEIGHT, MARK_HEIGHT, GAP = 15, 14, 7
NOTE_WIDTH = 44
_Y = alt.Y("y:Q", scale=None)  # In pixels.


@dataclass(frozen=True)
class Mark:
    name: str
    value: float
    note: str
    """Printed at the end of the row."""
    low: float | None = None
    high: float | None = None
    series: str = ""

    @classmethod
    def of(cls, name: str, row: Row, column: str = "value", form: Format = decimal, series: str = "") -> Self:
        return cls(name, row[column], form(row[column]), row["ci_low"], row["ci_high"], series)


def bars(
    marks: Sequence[Mark],
    title: str,
    colours: Sequence[str] = style.SERIES,
    axis: str = ",~r",
    top: float = 0,
) -> Chart:
    """The axis reaches `top` at least."""
    rows, height = _placed(marks)
    x = _axis(title, axis, 0, max(top, *(mark.value for mark in marks)) or 1)
    colour = colour_of("series", distinct(rows, "series"), colours, has_legend=False)
    if _needs_legend(marks):
        colour = colour.legend(title=None, symbolType="stroke", symbolStrokeWidth=9)
    bar = chart_of(rows).mark_rule(strokeWidth=MARK_HEIGHT - 3).encode(x, alt.X2(datum=0), _Y, colour)
    return layered(bar, *_words(rows), height=height)


def intervals(
    marks: Sequence[Mark], title: str, *, span: tuple[float, float] = (0, 1), series: Sequence[str] = ()
) -> Chart:
    """The axis covers `span` at least. `series` fixes the order of the colours, which is else that of the marks."""
    rows, height = _placed(marks)
    ends = [*span, *(end for mark in marks for end in (mark.value, mark.low, mark.high) if end is not None)]
    names = sorted(distinct(rows, "series"), key=series.index) if series else distinct(rows, "series")
    colour = colour_of("series", names, style.SERIES, _needs_legend(marks))
    shape = alt.Shape("series:N", legend=colour["legend"]).scale(
        domain=names, range=style.SHAPES[: len(names)]
    )
    spread = chart_of(rows).mark_rule(strokeWidth=2).encode(alt.X("low:Q"), alt.X2("high:Q"), _Y, colour)
    point = chart_of(rows).mark_point(filled=True, size=50, opacity=1)
    dots = point.encode(_axis(title, "~f", min(ends), max(ends)), _Y, colour, shape)
    return layered(dots, spread, *_words(rows), height=height)


def _placed(marks: Sequence[Mark]) -> tuple[list[Row], int]:
    rows, top = [], 0
    for _, group in groupby(marks, lambda mark: mark.name):
        name_y: int | None = top + NAME_HEIGHT // 2
        top += NAME_HEIGHT
        for mark in group:
            rows.append({**asdict(mark), "y": top + MARK_HEIGHT // 2, "name_y": name_y})
            top, name_y = top + MARK_HEIGHT, None
        top += GAP
    return rows, top


def _axis(title: str, form: str, low: float, high: float) -> alt.X:
    x = alt.X("value:Q").scale(domain=[low, high], nice=True)
    return x.axis(title=title, format=form, tickCount=5, gridOpacity=0.6)


def _needs_legend(marks: Sequence[Mark]) -> bool:
    """Not where the rows' names say it all."""
    return any(mark.series not in ("", mark.name) for mark in marks)


def _words(rows: list[Row]) -> list[Chart]:
    named = chart_of([row for row in rows if row["name_y"] is not None])
    names = named.mark_text(align="left", x=0, fontSize=12, limit=style.WIDTH + NOTE_WIDTH)
    notes = chart_of(rows).mark_text(align="left", x=style.WIDTH + 8, color=style.MUTED)
    return [names.encode(alt.Y("name_y:Q", scale=None), text="name:N"), notes.encode(_Y, text="note:N")]
