"""Figures over time, and over further votes."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, colour_of, layered
from annomap_assets.report.stored import Row, distinct

HEIGHT = 220
EVERYONE, CHANGED, OTHERS = "all annotators", "one who changed", "the others"
_COLOURS = {EVERYONE: style.BLUE, CHANGED: style.VERMILION, OTHERS: style.GREY}


def round_lines(rows: Sequence[Row], rounds: Sequence[str], title: str) -> Chart:
    """Rows have a `round`, an `agreement` with its interval, a `line` and its `kind`."""
    x = alt.X("round:O").scale(domain=list(rounds))
    x = x.axis(title=title, labelAngle=-30, labelLimit=110, labelOverlap=True)
    y = alt.Y("agreement:Q").axis(title="Agreement beyond chance", tickCount=5)
    kinds = [kind for kind in _COLOURS if kind in distinct(rows, "kind")]
    colour = colour_of("kind", kinds, [_COLOURS[kind] for kind in kinds])
    overall = chart_of([row for row in rows if row["kind"] == EVERYONE])
    own = chart_of([row for row in rows if row["kind"] != EVERYONE])
    return layered(
        own.mark_line(strokeWidth=1, point={"size": 10}).encode(x, y, colour, detail="line:N"),
        overall.mark_rule(strokeWidth=2).encode(x, alt.Y("ci_low:Q"), alt.Y2("ci_high:Q"), colour),
        overall.mark_line(strokeWidth=3, point=True).encode(x, y, colour),
        height=HEIGHT,
    )


def share_lines(rows: Sequence[Row], period: str, title: str) -> Chart:
    """Rows have a `when`, a `label`, and a `value` with its interval. A period without one leaves a gap."""
    labels = distinct(rows, "label")
    x = alt.X("when:O").axis(title=period, labelAngle=-30, labelOverlap=True)
    y = alt.Y("value:Q").axis(title=title, format=".0%" if any(labels) else "~f", tickCount=5)
    base = chart_of(rows).encode(x, colour_of("label", labels, style.SERIES, has_legend=any(labels)))
    spread = base.mark_rule(strokeWidth=2).encode(y="ci_low:Q", y2="ci_high:Q")
    return layered(base.mark_line(point=True).encode(y), spread, height=HEIGHT)


def forecast_curve(rows: Sequence[Row], stop: Row, title: str) -> Chart:
    x = alt.X("votes:Q").scale(nice=False).axis(title="Further votes", tickCount=4)
    y = alt.Y("expected_accuracy:Q").scale(zero=False).axis(title=title, format=".1~%", tickCount=5)
    curve = chart_of(rows).mark_line(color=style.BLUE)
    dot = chart_of([stop]).mark_point(color=style.VERMILION, filled=True, size=70, opacity=1)
    return layered(curve.encode(x, y), dot.encode(x, y), height=HEIGHT)
