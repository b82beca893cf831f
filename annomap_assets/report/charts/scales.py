"""Charts of numbers on a scale."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, layered, scale_of
from annomap_assets.report.stored import Row, distinct

# The unremarkable ones first, to be drawn under the rest.
RATER_STYLES = {
    "too few votes": (style.GREY, "circle"),
    "reliable": (style.BLUE, "circle"),
    "rates high": (style.SKY, "triangle-up"),
    "rates low": (style.SKY, "triangle-down"),
    "erratic": (style.ORANGE, "diamond"),
    "reversed": (style.PURPLE, "square"),
    "random": (style.VERMILION, "cross"),
    "constant": (style.INK, "square"),
}


def score_curve(items: Sequence[Row]) -> Chart:
    """`items` have a place from 0 to 1, a score and its interval."""
    base = chart_of(items).encode(
        alt.X("place:Q", axis=alt.Axis(title="Items, lowest first", format=".0%", tickCount=4))
    )
    scale = alt.Scale(zero=False)
    band = base.mark_rule(color=style.SKY, opacity=0.6).encode(
        alt.Y("ci_low:Q", scale=scale), alt.Y2("ci_high:Q")
    )
    line = base.mark_line(color=style.INK).encode(alt.Y("score:Q", axis=alt.Axis(title="Score", tickCount=5)))
    return layered(line, band, line)


def rater_map(rows: Sequence[Row]) -> Chart:
    verdicts = [verdict for verdict in RATER_STYLES if verdict in distinct(rows, "verdict")]
    colours, shapes = zip(*(RATER_STYLES[verdict] for verdict in verdicts), strict=True)
    drawn = [
        {name: row[name] for name in ("bias", "spread", "verdict")}
        for row in sorted(rows, key=lambda row: verdicts.index(row["verdict"]))
    ]
    legend = alt.Legend(title=None, columns=3)
    return layered(
        chart_of(drawn)
        .mark_point(filled=True, size=60 if len(rows) < 200 else 28, opacity=0.9)
        .encode(
            alt.X("bias:Q", axis=alt.Axis(title="Bias: above the others by", tickCount=5)),
            alt.Y("spread:Q", axis=alt.Axis(title="Spread (1 is usual)", tickCount=5)),
            alt.Color("verdict:N", scale=scale_of(verdicts, colours), legend=legend),
            alt.Shape("verdict:N", scale=scale_of(verdicts, shapes), legend=legend),
        )
    )
