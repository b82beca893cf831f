"""How good each machine labeller is."""

from collections.abc import Iterator
from functools import partial

from annomap_assets.report.blocks import Block, Cells, Figure, Listing, Notice
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.annotators import raters
from annomap_assets.report.findings.finding import sentences
from annomap_assets.report.findings.labellers import MARGINS, REFERENCES, form_of, ranking
from annomap_assets.report.sections import annotators, machine_labels, mistakes, spans
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted, decimal, estimate, percent, whole
from annomap_assets.store.tables import decisions as tables
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS, LEFT_OUT_ANNOTATORS

CLASS_METRICS = {"recall": "Recall", "precision": "Precision", "f1": "F1"}
METRICS = CLASS_METRICS | {
    "mean_error": "Mean error",
    "agreement": "Exact matches",
    "weighted_kappa": "Weighted kappa",
    "bias": "Bias",
    "rank_correlation": "Rank correlation",
}
# The most trustworthy first.
ESTIMATORS = {
    "audit": "the audit",
    "latent_class": "the latent class model",
    "gold": "the gold labels",
    "corrected": "the corrected gold labels",
}
PEOPLE = "A typical annotator"
_GAPS = {"better": "clearly better", "worse": "clearly worse", "unclear": "too little data"}


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    machines = ({"Machine": row["rater"], **annotators.scores(row)} for row in raters(stored, "machine"))
    yield Listing("Each machine", annotators.CAPTIONS.get(stored.kind, ""), machines)
    if stored.kind == "spans":
        yield spans.comparisons(view)
    if not (ranked := ranking(stored)):
        return
    rows = [*ranked, *stored.rows(tables.LABELLER_RANKINGS, role="pooled", metric=ranked[0]["metric"])]
    names = distinct(ranked, "labeller")
    yield from (_ranking(stored, rows), _replacement(stored, names))
    yield _ranking_figure(rows)
    yield from mistakes.blocks(view, names)
    yield from _accuracy(stored, ranked[0])
    yield _classes(stored, names)
    yield from machine_labels.blocks(stored)


def _name(row: Row) -> str:
    return str(row["labeller"]) if row["role"] == "machine" else PEOPLE


def _heading(row: Row) -> str:
    return METRICS[row["metric"]] + (f' on "{row["label"]}"' if row["label"] else "")


def _ranking_figure(rows: list[Row]) -> Figure:
    ordered = sorted(rows, key=lambda row: row["value"], reverse=rows[0]["metric"] != "mean_error")
    series = {"machine": "machine", "pooled": "people"}
    marks = [Mark.of(_name(row), row, form=form_of(row), series=series[row["role"]]) for row in ordered]
    span = marks[0].value, marks[0].value
    chart = intervals(marks, _heading(rows[0]), span=span, series=list(series.values()))
    caption = f"Against {REFERENCES[rows[0]['reference']]}. Lines are 95% intervals."
    return Figure("labeller-ranking", "The labellers, best first", caption, chart)


def _ranking(stored: Stored, rows: list[Row]) -> Listing:
    def cells(row: Row) -> Cells:
        found = {"Labeller": _name(row), "Items scored": whole(row["n"])}
        own = stored.rows(tables.LABELLER_RANKINGS, labeller=row["labeller"], role=row["role"])
        for metric in METRICS:
            for score in where(own, metric=metric):
                form = percent if metric == "agreement" or score["label"] else decimal
                found[_heading(score)] = estimate(score, form=form)
        name = row["labeller"] if row["role"] == "machine" else None
        against = partial(stored.first, tables.LABELLER_PAIRS, labeller=name)
        pairs = {
            "Against the first": against(other=rows[0]["labeller"], other_role="machine"),
            "Against people": against(other_role="pooled"),
        }
        return found | {heading: _GAPS[pair["verdict"]] if pair else "" for heading, pair in pairs.items()}

    caption = (
        f"Each label is compared with {REFERENCES[rows[0]['reference']]} for the same item, and the best machine comes "
        "first. The tests are paired, so a small gap can be clear where a larger one is not."
    )
    if stored.is_scale:
        caption += " Mean error is in points of the scale, and bias is above 0 for ratings that run high."
    if careless := len(stored.rows(LEFT_OUT_ANNOTATORS, reason="careless")):
        caption += f" The votes of {counted(careless, 'annotator')} who may ignore the items are left out."
    return Listing("Which labeller is best?", caption, map(cells, rows), folds=False)


def _replacement(stored: Stored, names: list[str]) -> Listing:
    def cell(row: Row) -> str:
        if row["verdict"] == "untested":
            return "too few items"
        more = f", needs about {whole(row['more_items'])} more items" if row["more_items"] else ""
        answer = {"passes": "yes", "fails": "no", "open": "too little data"}[row["verdict"]]
        return f"{answer} ({percent(row['kept_winning_rate'])}){more}"

    tests = [own for name in names if (own := stored.rows(tables.REPLACEMENT_TESTS, labeller=name))]
    rows = (
        {"Labeller": own[0]["labeller"], "Wins or ties": percent(own[0]["kept_advantage_probability"])}
        | {f"Margin {row['epsilon']:g}: {MARGINS[row['epsilon']]}": cell(row) for row in own}
        for own in tests
    )
    warnings = filter(None, distinct(stored.rows(tables.REPLACEMENT_TESTS), "warning"))
    caption = (
        "Each annotator is left out in turn, and competes with the machine at matching the rest (the alternative "
        "annotator test of Calderon, Reichart and Dror 2025). The margin is the machine's allowance for being "
        "cheaper, so read the column for your kind of annotator. Brackets hold the share of annotators that it is "
        f"shown to match, and half is a pass. {' '.join(warnings)}"
    )
    return Listing("Can it replace an annotator?", caption, rows, folds=False)


def _estimators(stored: Stored) -> dict[str, str]:
    return ESTIMATORS | ({} if stored.has_gold else {"gold": "the majority labels"})


def _accuracy(stored: Stored, best: Row) -> Iterator[Block]:
    """The estimate that the ranking gives already is not given again."""
    overall = stored.rows(LABELLER_EVALUATIONS, label=None, metric="agreement")
    known, marks, remarks = [row for row in overall if row["value"] is not None], [], []
    for key, name in _estimators(stored).items():
        own = where(known, estimator=key, role="machine", labeller=best["labeller"])
        if own and key != best["reference"]:
            row, both = own[0], own + where(known, estimator=key, role="pooled")
            marks += [Mark.of(f"By {name}", each, form=percent, series=_name(each)) for each in both]
            assumes = f"What the estimate by {name} assumes:"
            remarks.append(sentences(assumes, row["assumption"], row["warning"]))
    if marks:
        chart = intervals(marks, "Accuracy", span=(0.5, 1))
        title = f"How often is {best['labeller']} truly right?"
        caption = "People make mistakes too, so each estimate stands in for the truth in another way."
        yield Figure(f"labeller-{best['labeller']}", title, caption, chart)
        yield from (Notice(each if stored.has_gold else each.replace("gold", "majority")) for each in remarks)


def _classes(stored: Stored, names: list[str]) -> Listing:
    """Each class by the most trustworthy estimator that can measure it."""
    rows, estimators = [], _estimators(stored)
    for name in names:
        own = stored.rows(LABELLER_EVALUATIONS, role="machine", labeller=name)
        known = (row for row in own if row["value"] is not None)
        found = {(row["estimator"], row["label"], row["metric"]): row for row in known}
        for label in stored.labels:
            if by := next((key for key in estimators if (key, label, "recall") in found), None):
                scores = {head: estimate(found.get((by, label, key))) for key, head in CLASS_METRICS.items()}
                rows.append({"Labeller": name, "Class": label, "By": estimators[by], **scores})
    caption = (
        "Recall is the share of a class's items that the machine finds, and precision the share of its labels for "
        "that class that are right. Only an audit and the latent class model allow for people's own mistakes."
    )
    return Listing("Scores by class", caption, rows)
