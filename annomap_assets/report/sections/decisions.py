"""The blocks that rank the machine labellers, and say what to do with their labels."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Notice
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings import trade_offs
from annomap_assets.report.findings.labellers import (
    MARGINS,
    REFERENCES,
    form_of,
    is_scale,
    ranking,
    weak_spots,
)
from annomap_assets.report.findings.machine_labels import rule
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.view import View, link_to
from annomap_assets.report.wording import NONE, capital, counted, decimal, estimate, percent, whole
from annomap_assets.store.tables import decisions as tables

MOST_DRAWN_CLASSES, MOST_DOUBTS = 8, 50
METRICS = {
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "mean_error": "Mean error",
    "agreement": "Exact matches",
    "weighted_kappa": "Weighted kappa",
    "bias": "Bias",
    "rank_correlation": "Rank correlation",
}
PEOPLE = "A typical annotator"


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    if not (ranked := ranking(stored)):
        return
    rows = [*ranked, *stored.rows(tables.LABELLER_RANKINGS, role="pooled", metric=ranked[0]["metric"])]
    yield Figures([_ranking_figure(rows), *_prevalence_figure(stored)])
    yield _ranking(stored, rows)
    yield _trade_offs(stored, ranked[0])
    yield _weaknesses(stored, ranked)
    yield _replacement(stored, ranked)
    if (first := stored.first(tables.PREVALENCES)) and first["warning"]:
        yield Notice(first["warning"])
    yield from (_prevalences(stored), _routing(stored), _doubts(view))


def _name(row: Row) -> str:
    return str(row["labeller"]) if row["role"] == "machine" else PEOPLE


def _heading(row: Row) -> str:
    return METRICS[row["metric"]] + (f' on "{row["label"]}"' if row["label"] else "")


def _ranking_figure(rows: list[Row]) -> Figure:
    is_share = rows[0]["metric"] != "mean_error"
    ordered = sorted(rows, key=lambda row: row["value"], reverse=is_share)
    marks = [
        Mark(_name(row), row["value"], decimal(row["value"]), row["ci_low"], row["ci_high"], kind)
        for row in ordered
        for kind in ["machine" if row["role"] == "machine" else "people"]
    ]
    titles = {"agreement": "Share of exact matches", "mean_error": "Mean error (lower is better)"}
    title = titles.get(rows[0]["metric"]) or _heading(rows[0])
    chart = intervals(marks, title, span=(marks[0].value, marks[0].value), series=["machine", "people"])
    caption = f"Against {REFERENCES[rows[0]['reference']]}. Lines are 95% intervals."
    return Figure("labeller-ranking", "The labellers, best first", caption, chart, tables.LABELLER_RANKINGS)


def _ranking(stored: Stored, rows: list[Row]) -> Listing:
    metrics = {
        metric: row for metric in METRICS if (row := stored.first(tables.LABELLER_RANKINGS, metric=metric))
    }
    words = {"better": "clearly better", "worse": "clearly worse", "unclear": "too little data"}
    best = rows[0]["labeller"]

    def cells(row: Row) -> Iterator[str]:
        for metric in metrics:
            own = stored.first(
                tables.LABELLER_RANKINGS, labeller=row["labeller"], role=row["role"], metric=metric
            )
            yield estimate(
                own, form=percent if metric == "agreement" or metrics[metric]["label"] else decimal
            )
        for other in ({"other": best, "other_role": "machine"}, {"other_role": "pooled"}):
            pair = row["role"] == "machine" and stored.first(
                tables.LABELLER_PAIRS, labeller=row["labeller"], **other
            )
            yield words[pair["verdict"]] if pair else NONE

    on_a_scale = (
        " Mean error is the distance in points of the scale, and bias is above 0 for ratings that run high. For "
        "weighted kappa and rank correlation, 1 is perfect."
    )
    return Listing(
        "Which labeller is best?",
        f"Each label is compared with {REFERENCES[rows[0]['reference']]} for the same item. The last two columns are "
        f"paired tests, corrected for their number. A machine that mostly errs on the same items as another is "
        f"easier to tell from it, so a small gap can be clear where a larger one is not."
        f"{on_a_scale * ('mean_error' in metrics)}",
        [
            "Rank",
            "Labeller",
            "Items scored",
            *map(_heading, metrics.values()),
            "Against the first",
            "Against people",
        ],
        [[whole(row["rank"]), _name(row), whole(row["n"]), *cells(row)] for row in rows],
        folds=False,
    )


def _trade_offs(stored: Stored, best: Row) -> Listing:
    return Listing(
        f"What is {best['labeller']} better and worse at?",
        "A score over all the items hides what happens on a rare class. These are its clear gaps on single classes, "
        "and those in finding a class that are large but rest on few items.",
        ["Against", "It is", "At", "Its score", "Theirs", "Items"],
        [
            [
                row["other"] if row["other_role"] == "machine" else PEOPLE,
                verdict if row["verdict"] == verdict else f"perhaps {verdict}",
                trade_offs.skill(row),
                percent(row["value"]),
                percent(row["other_value"]),
                whole(row["n"]),
            ]
            for verdict in ("worse", "better")
            for row in trade_offs.gaps(stored, best["labeller"], verdict)
        ],
    )


def _weaknesses(stored: Stored, ranked: list[Row]) -> Listing:
    score = "mean error" if is_scale(stored) else "exact matches"
    return Listing(
        "Where is each one weak?",
        "The classes and topics on which a machine is clearly worse than elsewhere, by "
        f"{score}. Where people are weak too, look at the guidelines before the prompt.",
        ["Labeller", "Weak on", "There", "Elsewhere", "People there", "Usually says instead"],
        [
            [
                row["labeller"],
                f'{row["grouping"]} "{row["subgroup"]}"',
                estimate(row, form=form_of(row)),
                *(form_of(row)(row[column]) for column in ("elsewhere", "human_value")),
                row["usual_mistake"] or NONE,
            ]
            for each in ranked
            for row in weak_spots(stored, each["labeller"])
        ],
    )


def _replacement(stored: Stored, ranked: list[Row]) -> Block:
    def cell(row: Row) -> str:
        if row["verdict"] == "untested":
            return "too few items"
        more = f", needs about {whole(row['more_items'])} more items" if row["more_items"] else ""
        answer = {"passes": "yes", "fails": "no", "open": "too little data"}[row["verdict"]]
        return f"{answer} ({percent(row['kept_winning_rate'])}){more}"

    tests = [
        rows for each in ranked if (rows := stored.rows(tables.REPLACEMENT_TESTS, labeller=each["labeller"]))
    ]
    margins = [f"Margin {margin:g}: {whom}" for margin, whom in MARGINS.items()]
    warnings = dict.fromkeys(row["warning"] for rows in tests for row in rows if row["warning"])
    return Listing(
        "Can it replace an annotator?",
        "Each annotator is left out in turn, and competes with the machine at matching the rest (the alternative "
        "annotator test of Calderon, Reichart and Dror 2025). The margin is the machine's allowance for being "
        "cheaper, so read the column for your kind of annotator. Brackets hold the share of annotators that it is "
        f"shown to match, and half is a pass. {' '.join(warnings)}",
        ["Labeller", "Wins or ties", *margins],
        [
            [rows[0]["labeller"], percent(rows[0]["kept_advantage_probability"]), *map(cell, rows)]
            for rows in tests
        ],
        folds=False,
    )


def _prevalence_figure(stored: Stored) -> Iterator[Figure]:
    rows = [row for row in stored.rows(tables.PREVALENCES, subgroup=None) if row["value"] is not None]
    combined = [row for row in where(rows, estimator="combined") if row["label"] and row["n"] < row["items"]]
    common = [row["label"] for row in sorted(combined, key=lambda row: -row["value"])[:MOST_DRAWN_CLASSES]]
    series = {
        "combined": "people and machines",
        "humans": "people alone",
        "machine": "the best machine alone",
    }
    marks = [
        Mark(label, row["value"], percent(row["value"]), row["ci_low"], row["ci_high"], name)
        for label in stored.labels
        for estimator, name in series.items()
        for row in where(rows, label=label, estimator=estimator)
        if label in common
    ]
    if marks:
        chart = intervals(marks, "Share of all the items", span=(0, 0))
        yield Figure(
            "prevalences", "How common is each class?", "Lines are 95% intervals.", chart, tables.PREVALENCES
        )


def _prevalences(stored: Stored) -> Listing:
    cells = {
        (row["estimator"], row["subgroup"], row["label"]): row for row in stored.rows(tables.PREVALENCES)
    }
    groups = sorted({subgroup for _, subgroup, _ in cells}, key=lambda name: (name is not None, name))
    rows = []
    for subgroup, label in ((subgroup, label) for subgroup in groups for label in (None, *stored.labels)):
        if row := cells.get(("combined", subgroup, label)):
            form = percent if label else decimal
            figures = [cells[estimator, subgroup, label] for estimator in ("combined", "humans", "machine")]
            shown = [
                estimate(each, form=form) if each["n"] < each["items"] else form(each["value"])
                for each in figures
            ]
            checked = f"{row['n']:,} of {row['items']:,}"
            rows.append([subgroup or "All", label or "Mean rating", *shown, checked, whole(row["worth"])])
    machine = next((row["labeller"] for row in cells.values() if row["labeller"]), "")
    return Listing(
        "What do the labels show about the whole corpus?",
        "The estimate corrects the machines' labels by people's, so it holds however poor the machines are, provided "
        "that people labelled a random sample. Worth is how many items people alone would need for the same "
        "interval. A dash means that people labelled too few of the items, or under Worth, all of them.",
        ["Items", "Class", "Estimate", "People alone", f"{machine} alone", "Labelled by people", "Worth"],
        rows,
    )


def _routing(stored: Stored) -> Listing:
    rows = stored.rows(tables.ROUTING_THRESHOLDS)
    return Listing(
        "Which items can be left to machines?",
        "Each row takes the label that most machines gave, on some of the items. The chosen row is the loosest that "
        f"is shown to keep the error rate at or under {percent(rows[0]['target'] if rows else None)}, "
        "after allowing for the number of rows tried. Change it with `error_rate` under [judging] in annomap.toml.",
        ["Items on which", "Work saved", "Checked by people", "Wrong", "At most", "Chosen"],
        [
            [
                capital(rule(row, rows)),
                percent(row["share"]),
                whole(row["n"]),
                percent(row["error_rate"]),
                percent(row["ci_high"]),
                "yes" if row["is_chosen"] else "no",
            ]
            for row in rows
        ],
        folds=False,
    )


def _doubts(view: View) -> Listing:
    doubts = view.stored.scan(tables.GOLD_DOUBTS).collect()
    shown = doubts.join(view.items.select(pl.col("item_id", "item", "name", "text")), on="item_id").sort(
        "rank"
    )
    return Listing(
        "Where might the gold label be wrong?",
        f"This lists {min(shown.height, MOST_DOUBTS)} of {counted(doubts.height, 'item')} on which the evidence "
        "favours the machines' label. Correcting only these would flatter the machines, so measure them by an audit.",
        ["Item", "Gold label", "Machines' label", "People who gave it", "Chance that it is right"],
        [
            [
                link_to(row),
                row["gold_label"],
                row["machine_label"],
                f"{row['votes_for_machine']} of {row['votes']}",
                percent(None if row["probability"] is None else min(row["probability"], 0.99)),
            ]
            for row in shown.head(MOST_DOUBTS).to_dicts()
        ],
        prose=["Item"],
    )
