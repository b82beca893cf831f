"""Figures over time, and over further votes."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, layered, scale_of
from annomap_assets.report.stored import Row, distinct

HEIGHT = 220
EVERYONE, CHANGED, OTHERS = "all annotators", "one who changed", "the others"


def round_lines(rows: Sequence[Row], rounds: Sequence[str], title: str) -> Chart:
    """Rows have a `round`, an `agreement` with its interval, a `line` and its `kind`."""
    axis = alt.Axis(title=title, labelAngle=-30, labelLimit=110, labelOverlap=True)
    x = alt.X("round:O", scale=alt.Scale(domain=list(rounds)), axis=axis)
    y = alt.Y("agreement:Q", axis=alt.Axis(title="Agreement beyond chance", tickCount=5))
    colours = dict(zip((EVERYONE, CHANGED, OTHERS), (style.BLUE, style.VERMILION, style.GREY), strict=True))
    kinds = [kind for kind in colours if any(row["kind"] == kind for row in rows)]
    colour = alt.Color(
        "kind:N", scale=scale_of(kinds, [colours[kind] for kind in kinds]), legend=alt.Legend(title=None)
    )
    overall = chart_of([row for row in rows if row["kind"] == EVERYONE])
    own = chart_of([row for row in rows if row["kind"] != EVERYONE])
    return layered(
        own.mark_line(strokeWidth=1, point=alt.OverlayMarkDef(size=10)).encode(
            x, y, colour, alt.Detail("line:N")
        ),
        overall.mark_rule(strokeWidth=2).encode(x, alt.Y("ci_low:Q"), alt.Y2("ci_high:Q"), colour),
        overall.mark_line(strokeWidth=3, point=True).encode(x, y, colour),
        width=style.WIDTH,
        height=HEIGHT,
    )


def share_lines(rows: Sequence[Row], period: str, title: str) -> Chart:
    """Rows have a `when`, a `label`, and a `value` with its interval. A period without one leaves a gap."""
    labels = distinct(rows, "label")
    x = alt.X("when:O", axis=alt.Axis(title=period, labelAngle=-30, labelOverlap=True))
    y = alt.Y("value:Q", axis=alt.Axis(title=title, format=".0%" if any(labels) else "~f", tickCount=5))
    legend = alt.Legend(title=None) if any(labels) else None
    base = chart_of(rows).encode(x, alt.Color("label:N", scale=scale_of(labels, style.SERIES), legend=legend))
    spread = base.mark_rule(strokeWidth=2).encode(y="ci_low:Q", y2="ci_high:Q")
    return layered(base.mark_line(point=True).encode(y), spread, height=HEIGHT)


def forecast_curve(rows: Sequence[Row], stop: Row, title: str) -> Chart:
    x = alt.X("votes:Q", scale=alt.Scale(nice=False), axis=alt.Axis(title="Further votes", tickCount=4))
    axis = alt.Axis(title=title, format=".1~%", tickCount=5)
    y = alt.Y("expected_accuracy:Q", scale=alt.Scale(zero=False), axis=axis)
    return layered(
        chart_of(rows).mark_line(color=style.BLUE).encode(x, y),
        chart_of([stop]).mark_point(color=style.VERMILION, filled=True, size=70, opacity=1).encode(x, y),
        width=style.WIDTH,
        height=HEIGHT,
    )
