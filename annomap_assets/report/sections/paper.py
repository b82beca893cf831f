"""Figures 2 to 6 and Tables 4 and 6 of Anand et al. 2024, each beside its controls."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.report import wording
from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Notice, Section, missing
from annomap_assets.report.charts import style
from annomap_assets.report.charts.boxes import SOURCES, box_plot
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View, link_to
from annomap_assets.report.wording import NONE, counted, decimal, estimate, percent, whole
from annomap_assets.store.tables.paper import (
    CONFIDENCE_BOXES,
    CONFIDENCE_TESTS,
    LABELS_LEARNT,
    PAPER_FINDINGS,
    SUSPECT_LABELS,
)

EXAMPLES = 25
_LEVEL, _SIDE = "Agreement on the item", "Side that the vote took"
PANELS = {
    "figure_2": ("Confidence by agreement", _LEVEL, "One label per item."),
    "figure_3": ("Majority and minority votes", _SIDE, "All untied training items."),
    "figure_4": (
        "The same on hard items",
        _SIDE,
        "Items on which {single_gt_model} has a confidence under 0.5.",
    ),
    "figure_6": ("Confidence by agreement", _LEVEL, "One row per vote."),
}
CLAIMS = {
    "table_2": ("Table 2: r of confidence with agreement", decimal),
    "table_3": ("Table 3: r of confidence with agreement", decimal),
    "figure_3": ("Figure 3: confidence, majority less minority", decimal),
    "figure_4": ("Figure 4: on hard items, minority less majority", decimal),
    "figure_5": ("Figure 5: items with two labels or more learnt", percent),
    "table_4": ("Table 4: minority votes that both models favour", percent),
    "table_6": ("Table 6: minority votes that both models reject", percent),
}
SUSPECTS = {
    "majority_label": (
        "The paper's Table 4. Two models favour a minority vote",
        "{single_gt_model} has a confidence under 0.5 in the majority label, and {model} over 0.9 in a minority vote.",
    ),
    "minority_vote": (
        "The paper's Table 6. Two models reject a minority vote",
        "{single_gt_model} has a confidence over 0.5 in the majority label, and {model} under 0.1 in a minority vote.",
    ),
}


def section(view: View) -> Section:
    stored = view.stored
    figures = sorted([*_box_figures(stored), *_labels_learnt(stored)], key=lambda figure: figure.title)
    blocks: list[Block] = [Figures(figures), _claims(stored), *_suspects(view)]
    if not figures:
        blocks = [_why_no_figures(stored)]
    elif len(set(stored.is_multi_gt.values())) == 1:
        both = stored.command("--model", "quick", "--model", "disco")
        blocks.append(Notice("The rest needs a model of majority labels and one of single votes. Run:", both))
    return Section(
        "confidence",
        "Confidence and disagreement",
        "Does a model struggle where people disagree? These figures repeat those of Anand et al. 2024, Don't Blame "
        "the Data, Blame the Model, under the paper's numbers. Each box holds the middle half of the model's "
        "confidences. Stars mark boxes that differ (two-sided Mann-Whitney tests: one to four for p up to 0.05, "
        "0.01, 0.001 and 0.0001, and ns above that). They treat votes as independent, so trust the intervals first."
        + (
            " Grey shows two controls: the same model with the annotators' names shuffled within each item, and a "
            "guess from each annotator's label habits alone. Only a gap from both shows that it learnt their views."
        )
        * any(row["control"] for row in stored.rows(CONFIDENCE_BOXES)),
        blocks,
    )


def _why_no_figures(stored: Stored) -> Notice:
    if not stored.models:
        return Notice("This section needs a trained model. The first section says how to get one.")
    if stored.files(CONFIDENCE_BOXES) and not stored.why_empty(CONFIDENCE_BOXES):
        return Notice("This section needs training items with two votes or more, and there are none.")
    return missing(stored, CONFIDENCE_BOXES, "These figures")


def _box_figures(stored: Stored) -> Iterator[Figure]:
    keys = ("figure", "model", "single_gt_model")
    own = stored.rows(CONFIDENCE_BOXES, control=None)
    for figure, model, other in dict.fromkeys(tuple(row[key] for key in keys) for row in own):
        panel = dict(zip(keys, (figure, model, other), strict=True))
        title, axis, caption = PANELS[figure]
        yield Figure(
            "-".join(filter(None, (figure.replace("_", "-"), model, other))),
            f"{figure.replace('_', ' ').capitalize()}. {title}: {model}",
            caption.format(**panel),
            box_plot(stored.rows(CONFIDENCE_BOXES, **panel), stored.rows(CONFIDENCE_TESTS, **panel), axis),
            CONFIDENCE_BOXES,
        )


def _labels_learnt(stored: Stored) -> Iterator[Figure]:
    for model in distinct(stored.rows(LABELS_LEARNT), "model"):
        rows = stored.rows(LABELS_LEARNT, model=model)
        found = [row["labels"] for row in rows if row["items"]]
        marks = [
            Mark(f"{counted(labels, 'label')} learnt", row["items"], whole(row["items"]), series=source)
            for labels in range(min(found, default=0), max(found, default=-1) + 1)
            for control, source in SOURCES.items()
            for row in where(rows, labels=labels, control=control)
        ]
        if marks:
            chart = bars(marks, "Items with disagreement", style.CONTROL_COLOURS)
            caption = "A label counts as learnt if a vote for it has a confidence above 0.5."
            yield Figure(
                f"figure-5-{model}", f"Figure 5. Labels learnt: {model}", caption, chart, LABELS_LEARNT
            )


def _claims(stored: Stored) -> Listing:
    rows = []
    for finding, (claim, form) in CLAIMS.items():
        found = stored.rows(PAPER_FINDINGS, finding=finding)
        for model, other in dict.fromkeys((row["model"], row["single_gt_model"]) for row in found):
            same = where(found, model=model, single_gt_model=other)
            controls = [_control(where(same, control=control), form) for control in wording.CONTROLS]
            models = f"{model}, with {other}" if other else model
            rows.append([claim, models, estimate(same[0], form=form), *controls])
    return Listing(
        "Each claim against its controls",
        "The model is above or below a control where the 95% interval of their paired difference excludes zero.",
        ["Claim", "Model", "Value", *map(wording.capital, wording.CONTROLS.values())],
        rows,
        prose=["Claim"],
    )


def _control(rows: list[Row], form: wording.Format) -> str:
    if not rows or rows[0]["control_value"] is None:
        return NONE
    verdict = {1: "model above", 0: "no clear gap", -1: "model below"}[wording.side(rows[0], "difference_")]
    return f"{form(rows[0]['control_value'])}: {verdict}"


def _suspects(view: View) -> Iterator[Block]:
    kinds = view.stored.is_multi_gt
    pairs = [(model, other) for model in kinds for other in kinds if kinds[model] and not kinds[other]]
    if pairs and not view.stored.files(SUSPECT_LABELS):
        yield missing(view.stored, SUSPECT_LABELS, "Tables 4 and 6")
        return
    for suspect in SUSPECTS:
        for model, other in pairs:
            yield _examples(view, {"suspect": suspect, "model": model, "single_gt_model": other})


def _examples(view: View, which: dict[str, str]) -> Block:
    title, rule = SUSPECTS[which["suspect"]]
    rule = f"model {rule.format(**which)}"
    found = view.stored.query("report/suspects", shown_items=None, **which)
    if found.is_empty():
        return Notice(f"{title}: there is no item on which {rule}")
    shown = found.join(view.items.select(pl.exclude("label")), on="item_id", maintain_order="left").head(
        EXAMPLES
    )
    return Listing(
        title,
        f"On {counted(found.height, 'item')}, {rule}{' The clearest on this page come first.' * (found.height > 1)}",
        [
            "Item",
            "Majority label",
            f"Confidence of {which['single_gt_model']}",
            "Minority vote",
            f"Confidence of {which['model']}",
            "With annotators shuffled",
        ],
        [
            [
                link_to(row),
                row["majority_label"],
                decimal(row["single_gt_confidence"]),
                row["label"],
                decimal(row["confidence"]),
                decimal(row["confidence_shuffled_annotators"]),
            ]
            for row in shown.to_dicts()
        ],
        prose=["Item"],
    )
