"""Scatter and line plots: the data map, the annotators, the items' scores, and what a review yields."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, layered, scale_of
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
    colour = alt.Color(
        "final_probability:Q",
        scale=alt.Scale(domain=[0, 1], range=list(style.RAMP), interpolate="rgb"),
        legend=alt.Legend(title=["Final", "probability"], orient="right", gradientThickness=10, format=".1f"),
    )
    dots = chart_of(rows).mark_circle(size=20 if len(rows) < 2000 else 7, opacity=1)
    x = alt.X("variability:Q", scale=alt.Scale(domain=[0, widest], nice=False), axis=alt.Axis(tickCount=6))
    y = alt.Y("confidence:Q", scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(tickCount=5))
    layers = [dots.encode(x.title("Variability"), y.title("Confidence"), colour)]
    title = alt.Title(note, anchor="start", fontSize=12, fontWeight="normal", color=style.MUTED, offset=10)
    chart = layered(*layers, *_regions(widest, ambiguous_from), width=MAP_WIDTH, height=MAP_HEIGHT)
    return chart.properties(title=title)


def _regions(widest: float, ambiguous_from: float | None) -> list[Chart]:
    borders = [{"variability": 0, "confidence": HARD_BELOW, "x2": widest, "y2": HARD_BELOW}]
    names = [
        {"name": "easy", "x": 24, "confidence": HARD_BELOW + 0.035},
        {"name": "hard", "x": MAP_WIDTH - 20, "confidence": 0.035},
    ]
    if ambiguous_from is not None:
        borders.append(
            {"variability": ambiguous_from, "confidence": HARD_BELOW, "x2": ambiguous_from, "y2": 1}
        )
        names.append({"name": "ambiguous", "x": MAP_WIDTH - 40, "confidence": 0.965})
    lines = chart_of(borders).mark_rule(strokeDash=[4, 3], color=style.DARK_GREY)
    words = chart_of(names).encode(alt.X("x:Q", scale=None), alt.Y("confidence:Q"), text="name:N")
    return [
        lines.encode(x="variability:Q", y="confidence:Q", x2="x2:Q", y2="y2:Q"),
        words.mark_text(fontSize=12, fontWeight="bold", stroke="white", strokeWidth=3, strokeJoin="round"),
        words.mark_text(fontSize=12, fontWeight="bold"),
    ]


def annotator_map(rows: Sequence[Row]) -> Chart:
    x = alt.X(
        "votes:Q", scale=alt.Scale(type="log"), axis=alt.Axis(title="Votes cast (log scale)", tickCount=4)
    )
    axis = alt.Axis(title="Votes for the likeliest label", format=".0%", tickCount=5)
    y = alt.Y("agreement_with_others:Q", scale=alt.Scale(domain=[0, 1]), axis=axis)
    return _by_verdict(rows, ("votes", "agreement_with_others"), x, y)


def rater_map(rows: Sequence[Row]) -> Chart:
    x = alt.X("bias:Q", axis=alt.Axis(title="Bias: above the others by", tickCount=5))
    y = alt.Y("spread:Q", axis=alt.Axis(title="Spread (1 is usual)", tickCount=5))
    return _by_verdict(rows, ("bias", "spread"), x, y)


def _by_verdict(rows: Sequence[Row], columns: Sequence[str], x: alt.X, y: alt.Y) -> Chart:
    verdicts = [verdict for verdict in ANNOTATOR_STYLES if verdict in distinct(rows, "verdict")]
    colours, shapes = zip(*(ANNOTATOR_STYLES[verdict] for verdict in verdicts), strict=True)
    ordered = sorted(rows, key=lambda row: verdicts.index(row["verdict"]))
    drawn = chart_of([{name: row[name] for name in (*columns, "verdict")} for row in ordered])
    legend = alt.Legend(title=None, columns=3)
    colour = alt.Color("verdict:N", scale=scale_of(verdicts, colours), legend=legend)
    shape = alt.Shape("verdict:N", scale=scale_of(verdicts, shapes), legend=legend)
    dots = drawn.mark_point(filled=True, size=60 if len(rows) < 200 else 28, opacity=0.9)
    return layered(dots.encode(x, y, colour, shape))


def score_curve(items: Sequence[Row]) -> Chart:
    """`items` have a place from 0 to 1, a score and its interval."""
    x = alt.X("place:Q", axis=alt.Axis(title="Items, lowest first", format=".0%", tickCount=4))
    y = alt.Y("score:Q", scale=alt.Scale(zero=False), axis=alt.Axis(title="Score", tickCount=5))
    line = chart_of(items).mark_line(color=style.INK).encode(x, y)
    band = chart_of(items).mark_rule(color=style.SKY, opacity=0.6).encode(x, y="ci_low:Q", y2="ci_high:Q")
    return layered(line, band, line)


def yield_curve(yields: Sequence[Row]) -> Chart:
    orders = {"expected_errors": "down the queue", "expected_errors_at_random": "at random"}
    rows = [dict.fromkeys(("items", *orders), 0), *yields]
    curves = [
        {"items": row["items"], "errors": row[key], "order": name}
        for key, name in orders.items()
        for row in rows
    ]
    x = alt.X("items:Q", scale=alt.Scale(nice=False), axis=alt.Axis(title="Items reviewed", tickCount=4))
    y = alt.Y("errors:Q", axis=alt.Axis(title="Wrong labels found", tickCount=5))
    legend = alt.Legend(title=None)
    names = list(orders.values())
    return layered(
        chart_of(curves)
        .mark_line()
        .encode(
            x,
            y,
            alt.Color("order:N", scale=scale_of(names, style.CONTROL_COLOURS), legend=legend),
            alt.StrokeDash("order:N", scale=alt.Scale(domain=names, range=[[1, 0], [4, 3]]), legend=legend),
        ),
    )
