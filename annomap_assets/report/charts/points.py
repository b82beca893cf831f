"""Scatter and line plots: the data map, the annotators, the items' scores, and what a review yields."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, colour_of, layered
from annomap_assets.report.stored import Row, distinct

MAP_WIDTH, MAP_HEIGHT = 460, 340
HARD_BELOW = 0.5
LEANS = "leans to a class"
# The unremarkable ones first, to be drawn under the rest.
ANNOTATOR_STYLES = {
    "too few votes": (style.GREY, "circle"),
    "reliable": (style.DARK_GREY, "circle"),
    LEANS: (style.BLUE, "triangle-up"),
    "rates high": (style.SKY, "triangle-up"),
    "rates low": (style.SKY, "triangle-down"),
    "dissents": (style.ORANGE, "diamond"),
    "erratic": (style.ORANGE, "diamond"),
    "reversed": (style.PURPLE, "square"),
    "probably careless": (style.ORANGE, "triangle-down"),
    "probably random": (style.ORANGE, "cross"),
    "gave up": (style.VERMILION, "triangle-down"),
    "random": (style.VERMILION, "cross"),
    "constant": (style.INK, "square"),
}


def data_map(rows: Sequence[Row], ambiguous_from: float | None, note: str) -> Chart:
    widest = max(0.05, *(row["variability"] for row in rows)) * 1.05
    colour = alt.Color("final_probability:Q").scale(domain=[0, 1], range=list(style.RAMP), interpolate="rgb")
    colour = colour.legend(title=["Final", "probability"], orient="right", gradientThickness=10, format=".1f")
    dots = chart_of(rows).mark_circle(size=20 if len(rows) < 2000 else 7, opacity=1)
    x = alt.X("variability:Q").title("Variability").scale(domain=[0, widest], nice=False).axis(tickCount=6)
    y = alt.Y("confidence:Q").title("Confidence").scale(domain=[0, 1]).axis(tickCount=5)
    layers = [dots.encode(x, y, colour), *_regions(widest, ambiguous_from)]
    title = alt.Title(note, anchor="start", fontSize=12, fontWeight="normal", color=style.MUTED, offset=10)
    return layered(*layers, width=MAP_WIDTH, height=MAP_HEIGHT).properties(title=title)


def _regions(widest: float, ambiguous: float | None) -> list[Chart]:
    borders = [{"variability": 0, "confidence": HARD_BELOW, "x2": widest, "y2": HARD_BELOW}]
    names = [
        {"name": "easy", "x": 24, "confidence": HARD_BELOW + 0.035},
        {"name": "hard", "x": MAP_WIDTH - 20, "confidence": 0.035},
    ]
    if ambiguous is not None:
        borders.append({"variability": ambiguous, "confidence": HARD_BELOW, "x2": ambiguous, "y2": 1})
        names.append({"name": "ambiguous", "x": MAP_WIDTH - 40, "confidence": 0.965})
    lines = chart_of(borders).mark_rule(strokeDash=[4, 3], color=style.DARK_GREY)
    words = chart_of(names).encode(alt.X("x:Q", scale=None), alt.Y("confidence:Q"), text="name:N")
    return [
        lines.encode(x="variability:Q", y="confidence:Q", x2="x2:Q", y2="y2:Q"),
        words.mark_text(fontSize=12, fontWeight="bold", stroke="white", strokeWidth=3, strokeJoin="round"),
        words.mark_text(fontSize=12, fontWeight="bold"),
    ]


def annotator_map(rows: Sequence[Row]) -> Chart:
    x = alt.X("votes:Q").scale(type="log").axis(title="Votes cast (log scale)", tickCount=4)
    y = alt.Y("agreement_with_others:Q").scale(domain=[0, 1])
    y = y.axis(title="Votes for the likeliest label", format=".0%", tickCount=5)
    return _by_verdict(rows, ("votes", "agreement_with_others"), x, y)


def rater_map(rows: Sequence[Row]) -> Chart:
    x = alt.X("bias:Q").axis(title="Bias: above the others by", tickCount=5)
    y = alt.Y("spread:Q").axis(title="Spread (1 is usual)", tickCount=5)
    return _by_verdict(rows, ("bias", "spread"), x, y)


def _by_verdict(rows: Sequence[Row], columns: Sequence[str], x: alt.X, y: alt.Y) -> Chart:
    verdicts = [verdict for verdict in ANNOTATOR_STYLES if verdict in distinct(rows, "verdict")]
    colours, shapes = zip(*(ANNOTATOR_STYLES[verdict] for verdict in verdicts), strict=True)
    ordered = sorted(rows, key=lambda row: verdicts.index(row["verdict"]))
    drawn = chart_of([{name: row[name] for name in (*columns, "verdict")} for row in ordered])
    colour = colour_of("verdict", verdicts, colours).legend(title=None, columns=3)
    shape = alt.Shape("verdict:N").scale(domain=verdicts, range=list(shapes))
    dots = drawn.mark_point(filled=True, size=60 if len(rows) < 200 else 28, opacity=0.9)
    return layered(dots.encode(x, y, colour, shape))


def score_curve(items: Sequence[Row]) -> Chart:
    """`items` have a place from 0 to 1, a score and its interval."""
    x = alt.X("place:Q").axis(title="Items, lowest first", format=".0%", tickCount=4)
    y = alt.Y("score:Q").scale(zero=False).axis(title="Score", tickCount=5)
    line = chart_of(items).mark_line(color=style.INK).encode(x, y)
    band = chart_of(items).mark_rule(color=style.SKY, opacity=0.6).encode(x, y="ci_low:Q", y2="ci_high:Q")
    return layered(line, band, line)


def yield_curve(yields: Sequence[Row]) -> Chart:
    orders = {"down the queue": "expected_errors", "at random": "expected_errors_at_random"}
    curves = [
        {"items": row["items"], "errors": row.get(column, 0), "order": order}
        for order, column in orders.items()
        for row in ({"items": 0}, *yields)
    ]
    x = alt.X("items:Q").scale(nice=False).axis(title="Items reviewed", tickCount=4)
    y = alt.Y("errors:Q").axis(title="Wrong labels found", tickCount=5)
    colour = colour_of("order", list(orders), style.CONTROL_COLOURS)
    dashes = alt.StrokeDash("order:N").scale(domain=list(orders), range=[[1, 0], [4, 3]])
    return layered(chart_of(curves).mark_line().encode(x, y, colour, dashes))
