"""Hat graphs (Witt 2019): a brim at the true score, and a crown from there to each measured one."""

from collections.abc import Sequence
from math import ceil, floor

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, colour_of, layered
from annomap_assets.report.stored import Row, distinct, where

MACHINE_WIDTH = 150
REFERENCES = {
    "truth": "the truth",
    "gold": "gold",
    "corrected_by_truth": "gold, corrected by truth",
    "corrected_by_human": "gold, recoded by a human",
}
COLOURS = (style.INK, style.BLUE, style.SKY, style.ORANGE)


def hat_graph(scores: Sequence[Row], title: str) -> Chart:
    """Takes the machines' rows of simulation_scores for one metric."""
    truths = {row["labeller"]: row["mean"] for row in where(scores, reference="truth")}
    rows = [
        {**row, "truth": truths[row["labeller"]], "against": REFERENCES[row["reference"]]}
        for row in scores
        if row["labeller"] in truths
    ]
    means = [row["mean"] for row in rows]
    span = [max(floor(10 * min(means) - 0.4) / 10, -0.05), min(ceil(10 * max(means) + 0.4) / 10, 1.05)]
    names = list(REFERENCES.values())
    x = alt.X("labeller:N").scale(domain=distinct(rows, "labeller"), paddingInner=0.15)
    x = x.axis(title="Simulated machine labeller", ticks=False, labelPadding=6, labelLimit=MACHINE_WIDTH)
    y = alt.Y("mean:Q").scale(domain=span, nice=False).axis(title=title, tickCount=5)
    colour = colour_of("against", names, COLOURS).legend(title="Scored against", columns=1)
    base = chart_of(rows).encode(x, y, alt.XOffset("against:N").scale(domain=names))
    values = base.encode(text=alt.Text("mean:Q", format=".2f"))
    return layered(
        base.mark_bar(opacity=1).encode(alt.Y2("truth:Q"), colour),
        base.mark_tick(color=style.INK, thickness=2, opacity=1, size=MACHINE_WIDTH // 4).encode(y="truth:Q"),
        values.transform_filter("datum.mean >= datum.truth").mark_text(dy=-8),
        values.transform_filter("datum.mean < datum.truth").mark_text(dy=9),
        width=max(style.WIDTH, MACHINE_WIDTH * len(truths)),
    )
