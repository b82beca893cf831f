"""How good each machine labeller is."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Section, missing
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.labellers import best_estimate
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import ESTIMATORS, capital, decimal, estimate
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS

MOST_DRAWN_CLASSES = 8
METRICS = {"recall": "Recall", "precision": "Precision", "f1": "F1", "kappa": "Kappa"}


def section(view: View) -> Section:
    stored = view.stored
    machines = stored.rows(LABELLER_EVALUATIONS, role="machine")
    blocks = [
        block
        for name in distinct(machines, "labeller")
        for block in _machine(stored, where(machines, labeller=name))
    ]
    return Section(
        "labellers",
        "Machine labellers",
        "Gold labels have errors of their own, so a score against them is biased. Each estimator below stands "
        "in for the truth in another way, and is right only if its assumption holds.",
        blocks or [missing(stored, LABELLER_EVALUATIONS, "The evaluation")],
    )


def _machine(stored: Stored, rows: list[Row]) -> Iterator[Block]:
    overall = [
        row for key in ESTIMATORS for row in where(rows, estimator=key, label=None, metric="agreement")
    ]
    best = best_estimate(rows)
    if best:
        by_class = where(rows, estimator=best["estimator"])
        yield Figures([_accuracy(stored, overall), *_class_figure(stored, by_class)])
    yield Listing(
        f"The estimators: {rows[0]['labeller']}",
        "The most trustworthy first.",
        ["Estimator", "Accuracy", "What it assumes", "Remarks"],
        [
            [
                capital(ESTIMATORS[row["estimator"]]),
                estimate(row),
                row["assumption"],
                row["reason"] or row["warning"] or "",
            ]
            for row in overall
        ],
        prose=["What it assumes", "Remarks"],
    )
    if best:
        yield _class_listing(stored, by_class)


def _mark(name: str, row: Row, series: str) -> Mark:
    return Mark(name, row["value"], decimal(row["value"]), row["ci_low"], row["ci_high"], series)


def _accuracy(stored: Stored, overall: list[Row]) -> Figure:
    name = overall[0]["labeller"]
    humans = stored.rows(LABELLER_EVALUATIONS, role="pooled", label=None, metric="agreement")
    marks = [
        _mark(f"By {ESTIMATORS[row['estimator']]}", each, "the machine" if each is row else "the annotators")
        for row in overall
        if row["value"] is not None
        for each in (row, *where(humans, estimator=row["estimator"]))
        if each["value"] is not None
    ]
    chart = intervals(marks, "Accuracy", span=(0.5, 1))
    return Figure(
        f"labeller-{name}", f"Accuracy: {name}", "Lines are 95% intervals.", chart, LABELLER_EVALUATIONS
    )


def _class_figure(stored: Stored, rows: list[Row]) -> Iterator[Figure]:
    name = rows[0]["labeller"]
    marks = [
        _mark(label, row, metric)
        for label in stored.labels[:MOST_DRAWN_CLASSES]
        for metric in ("recall", "precision")
        for row in where(rows, label=label, metric=metric)
        if row["value"] is not None
    ]
    cut = f" The first {MOST_DRAWN_CLASSES} classes." if len(stored.labels) > MOST_DRAWN_CLASSES else ""
    caption = f"By {ESTIMATORS[rows[0]['estimator']]}.{cut}"
    if marks:
        chart = intervals(marks, "Recall or precision", span=(0.5, 1))
        yield Figure(f"labeller-{name}-classes", f"Each class: {name}", caption, chart)


def _class_listing(stored: Stored, rows: list[Row]) -> Listing:
    cells = {(row["label"], row["metric"]): row for row in rows}
    return Listing(
        f"Scores by class: {rows[0]['labeller']}",
        f"By {ESTIMATORS[rows[0]['estimator']]}, each class against the rest.",
        ["Class", *METRICS.values()],
        [[label, *(estimate(cells.get((label, metric))) for metric in METRICS)] for label in stored.labels],
    )
