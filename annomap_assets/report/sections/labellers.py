"""How good each machine labeller is."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Section, missing
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.labellers import best_estimate, ranking
from annomap_assets.report.sections import decisions
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import ESTIMATORS, capital, decimal, estimate, percent
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS

MOST_DRAWN_CLASSES = 8
METRICS = {"recall": "Recall", "precision": "Precision", "f1": "F1", "kappa": "Kappa"}


def section(view: View) -> Section:
    stored = view.stored
    machines = stored.rows(LABELLER_EVALUATIONS, role="machine")
    names = [row["labeller"] for row in ranking(stored)] or distinct(machines, "labeller")
    blocks = list(decisions.blocks(view))
    if machines:
        blocks += _against_the_truth(
            stored, [rows for name in names if (rows := where(machines, labeller=name))]
        )
    return Section(
        "labellers",
        "Machine labellers",
        "This section ranks the machines, says whether one can replace an annotator, and shows what their labels "
        "can be used for. Machines' labels never count as votes.",
        blocks or [missing(stored, LABELLER_EVALUATIONS, "The evaluation")],
    )


def _against_the_truth(stored: Stored, machines: list[list[Row]]) -> Iterator[Block]:
    """Takes each machine's rows of `labeller_evaluations`, the best machine's first."""
    overall = [where(rows, label=None, metric="agreement") for rows in machines]
    used = [
        key
        for key in ESTIMATORS
        for rows in overall
        for row in where(rows, estimator=key)
        if row["value"] is not None
    ]
    used = list(dict.fromkeys(used))
    yield Listing(
        "How often is it exactly right?",
        "People make mistakes too, so agreeing with them is not the same as being right. Each column stands in for "
        "the truth in another way, the most trustworthy first, and holds only if its assumption does.",
        ["Labeller", *(f"By {ESTIMATORS[key]}" for key in used)],
        [
            [rows[0]["labeller"], *(estimate(where(rows, estimator=key)[0], form=percent) for key in used)]
            for rows in overall
        ],
    )
    first = [row for key in ESTIMATORS for row in where(overall[0], estimator=key)]
    yield Listing(
        f"What each estimate assumes, with remarks on {first[0]['labeller']}",
        "",
        ["Estimator", "What it assumes", "Remarks"],
        [
            [capital(ESTIMATORS[row["estimator"]]), row["assumption"], row["reason"] or row["warning"] or ""]
            for row in first
        ],
        prose=["What it assumes", "Remarks"],
    )
    if best := best_estimate(machines[0]):
        by_class = where(machines[0], estimator=best["estimator"])
        yield Figures([_accuracy(stored, first), *_class_figure(stored, by_class)])
    yield _class_listing(stored, machines)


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


def _class_listing(stored: Stored, machines: list[list[Row]]) -> Listing:
    """Each class by the most trustworthy estimator that can measure it."""
    listed = []
    for rows in machines:
        cells = {(row["estimator"], row["label"], row["metric"]): row for row in rows}
        for label in stored.labels:
            if by := next(
                (key for key in ESTIMATORS if cells[key, label, "recall"]["value"] is not None), None
            ):
                scores = (estimate(cells[by, label, metric]) for metric in METRICS)
                listed.append([rows[0]["labeller"], label, ESTIMATORS[by], *scores])
    return Listing(
        "Scores by class",
        "Recall is the share of a class's items that the machine finds, and precision the share of its labels for "
        "that class that are right. A class that is too rare for the latent class model is scored by the gold "
        "labels, which usually understate recall: an audit would measure it.",
        ["Labeller", "Class", "By", *METRICS.values()],
        listed,
    )
