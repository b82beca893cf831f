"""A confusion matrix."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, layered
from annomap_assets.report.stored import Row, distinct

LABEL_WIDTH = 80


def confusion_matrix(rows: Sequence[Row], labels: Sequence[str], given: str) -> Chart:
    """`given` is what the columns are. A label that is no class gets a column after theirs."""
    size, angle = style.WIDTH - LABEL_WIDTH // 2, 0 if len(labels) <= 3 else -45
    across = list(dict.fromkeys([*labels, *distinct(rows, "label")]))
    x = alt.X("label:N").scale(domain=across).axis(title=given, labelLimit=LABEL_WIDTH, labelAngle=angle)
    y = alt.Y("true_label:N").scale(domain=labels).axis(title="The right answer", labelLimit=LABEL_WIDTH)
    cells = [{key: row[key] for key in ("true_label", "label", "probability")} for row in rows]
    base = chart_of(cells).encode(x, y)
    shade = alt.Color("probability:Q").scale(domain=[0, 1], range=["white", style.BLUE]).legend(None)
    words = base.mark_text(fontSize=12 if len(labels) <= 6 else 9, color=style.INK)
    return layered(
        base.mark_rect(stroke="white", opacity=0.7).encode(shade),
        words.encode(text=alt.Text("probability:Q", format=".0%")),
        width=size,
        height=min(size, 60 * len(labels)),
    )
