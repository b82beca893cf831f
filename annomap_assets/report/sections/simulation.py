"""The simulation of judging a labeller against imperfect gold labels."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Figure, Notice
from annomap_assets.report.charts import style
from annomap_assets.report.charts.hats import hat_graph
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.stored import Row, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import capital, decimal, percent
from annomap_assets.store.tables.decisions import LABELLER_RANKINGS
from annomap_assets.store.tables.judging import SIMULATION_SCORES


def blocks(view: View) -> Iterator[Block]:
    rows = [row for row in view.stored.rows(SIMULATION_SCORES) if row["mean"] is not None]
    if not rows or not view.stored.rows(LABELLER_RANKINGS):
        return
    yield Notice(
        "People make mistakes too, so a machine that is scored against their labels looks worse than it is. This "
        "simulation, which does not use your data, shows by how much. Two coders label every item, and a third "
        "settles their disagreements to make the gold label. The brim of each hat is a machine's true score, and "
        "each crown reaches the score that one would measure."
    )
    for name in distinct(rows, "scenario"):
        yield from _figures(name, where(rows, scenario=name))


def _figures(scenario: str, rows: list[Row]) -> Iterator[Figure]:
    size = f"{rows[0]['items']:,} items, {percent(rows[0]['prevalence'])} of them positive"
    recalls = where(rows, reference="truth", metric="recall")
    marks = [
        Mark(name, row["mean"], decimal(row["mean"]), series=name)
        for row in (*where(recalls, role="human"), *where(recalls, role="gold"))
        for name in [capital(row["labeller"].replace("_", " "))]
    ]
    if marks:
        colours = [style.DARK_GREY] * (len(marks) - 1) + [style.BLUE]
        chart = bars(marks, "Recall against the truth", colours, top=1)
        title = f"Coders and their gold labels: {scenario}"
        yield Figure(f"simulation-{scenario}-coders", title, f"{size}.", chart)
    for metric in ("recall", "precision"):
        scores = where(rows, role="machine", metric=metric)
        if truths := where(scores, reference="truth"):
            title, chart = f"Measured {metric}: {scenario}", hat_graph(scores, capital(metric))
            caption = f"Means of {truths[0]['replications']:,} replications."
            yield Figure(f"simulation-{scenario}-{metric}", title, caption, chart)
