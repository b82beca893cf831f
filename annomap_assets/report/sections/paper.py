"""Figures 2 to 6 and Tables 4 and 6 of Anand et al. 2024, each beside its controls."""

from collections.abc import Iterator
from itertools import product

from annomap_assets.report.blocks import Block, Figure, Listing, Notice
from annomap_assets.report.charts import style
from annomap_assets.report.charts.boxes import SOURCES, box_plot
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import (
    CONTROLS,
    NONE,
    Format,
    capital,
    counted,
    decimal,
    estimate,
    percent,
    side,
    spelled_out,
    whole,
)
from annomap_assets.store.tables.paper import (
    CONFIDENCE_BOXES,
    CONFIDENCE_TESTS,
    LABELS_LEARNT,
    PAPER_FINDINGS,
)

EXAMPLES = 25
_BY_LEVEL = "Confidence by agreement", "Agreement on the item"
_SIDE, _BOX = "Side that the vote took", "A box holds the middle half, and stars mark clear gaps."
# Each one's title, axis and caption.
PANELS = {
    "figure_2": (*_BY_LEVEL, f"One label per item. {_BOX}"),
    "figure_3": ("Majority and minority votes", _SIDE, "All untied training items."),
    "figure_4": ("The same on hard items", _SIDE, "{single_gt_model} has a confidence under 0.5 on them."),
    "figure_6": (*_BY_LEVEL, f"One label per vote. {_BOX}"),
}
RELATIONS = {
    1: "is less sure where people disagree, so a hard item need not be wrong",
    0: "is not clearly less sure where people disagree",
    -1: "is surer where people disagree, which is unusual: check the texts and the training",
}
HEADLINE_CORRELATION = {"method": "pearson", "measure": "confidence", "against": "agreement"}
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


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    if not (figures := [*box_figures(stored, "figure_3", "figure_4"), *_labels_learnt(stored)]):
        if stored.rows(CONFIDENCE_BOXES) and len(set(stored.is_multi_gt.values())) == 1:
            both = stored.typed("run", "--model", "quick", "--model", "disco")
            yield Notice(f"The paper's other figures need a model of single votes too. Run {both}.")
        return
    yield Notice(
        "These repeat Anand et al. 2024, Don't Blame the Data, Blame the Model, under the paper's numbers. Stars "
        "mark boxes that differ (two-sided Mann-Whitney tests: one to four for p up to 0.05, 0.01, 0.001 and "
        "0.0001, and ns above that). They treat votes as independent, so trust the intervals first. Only a gap "
        "from both grey controls shows that a model learnt annotators' views."
    )
    yield from figures
    yield _claims(stored)
    kinds = stored.is_multi_gt
    for suspect, model, other in product(SUSPECTS, kinds, kinds):
        if kinds[model] and not kinds[other]:
            yield _examples(view, {"suspect": suspect, "model": model, "single_gt_model": other})


def relation(model: str, row: Row) -> str:
    """From the correlation of a model's confidence with agreement."""
    if row["r"] is None:
        return f"The confidence of model {model} cannot be set against agreement. {row.get('reason') or ''}"
    words = f"Model {model} {RELATIONS[side(row)]}."
    words += f" The correlation is {spelled_out(row, 'r')}, where 0 is none."
    if (shuffled := row.get("r_shuffled_annotators")) is None:
        return words
    so = ", so the link does not depend on knowing who voted" * (side(row) > 0 and shuffled >= row["ci_low"])
    return f"{words} With annotators shuffled it is {decimal(shuffled)}{so}."


def _perspectives(rows: list[Row]) -> str:
    """From a model's rows of paper_findings on Figure 5."""
    if not (controls := [row for row in rows if row["control_value"] is not None]):
        return "To see whether it learns annotators' own views, set `controls = true` for it."
    if not (unbeaten := [row["control"] for row in controls if side(row, "difference_") <= 0]):
        return "It learns annotators' own views, beyond their habits, so keep every vote when you train."
    if unbeaten == ["base_rates"]:
        return "It tells annotators apart, but their favourite labels could explain that."
    return "It shows no sign of learning annotators' own views."


def box_figures(stored: Stored, *figures: str) -> Iterator[Figure]:
    keys = ("figure", "model", "single_gt_model")
    own = [row for figure in figures for row in stored.rows(CONFIDENCE_BOXES, figure=figure, control=None)]
    for figure, model, other in dict.fromkeys(tuple(row[key] for key in keys) for row in own):
        panel = dict(zip(keys, (figure, model, other), strict=True))
        title, axis, caption = PANELS[figure]
        yield Figure(
            "-".join(filter(None, (figure.replace("_", "-"), model, other))),
            f"{title}: {model}",
            f"{caption.format(**panel)} After {figure.replace('_', ' ').capitalize()} of Anand et al. 2024.",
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
            caption = (
                "The paper's Figure 5. A label counts as learnt if a vote for it has a confidence above 0.5. "
            )
            caption += _perspectives(stored.rows(PAPER_FINDINGS, model=model, finding="figure_5"))
            yield Figure(f"figure-5-{model}", f"Labels learnt: {model}", caption, chart)


def _claims(stored: Stored) -> Listing:
    rows = []
    for finding, (claim, form) in CLAIMS.items():
        found = stored.rows(PAPER_FINDINGS, finding=finding)
        for model, other in dict.fromkeys((row["model"], row["single_gt_model"]) for row in found):
            same = where(found, model=model, single_gt_model=other)
            value = estimate(same[0], form=form)
            if finding in ("table_2", "table_3"):  # Its interval stands once, beside the map.
                value = form(same[0]["value"])
            row = {"Claim": claim, "Model": f"{model}, with {other}" if other else model, "Value": value}
            for control, name in CONTROLS.items():
                row[capital(name)] = _control(where(same, control=control), form)
            rows.append(row)
    caption = "The model is above or below a control where the 95% interval of their paired difference excludes zero."
    return Listing("Each claim against its controls", caption, rows)


def _control(rows: list[Row], form: Format) -> str:
    if not rows or rows[0]["control_value"] is None:
        return NONE
    verdict = {1: "model above", 0: "no clear gap", -1: "model below"}[side(rows[0], "difference_")]
    return f"{form(rows[0]['control_value'])}: {verdict}"


def _examples(view: View, which: dict[str, str]) -> Listing:
    title, rule = SUSPECTS[which["suspect"]]
    found = view.stored.query("report/suspects", **which)
    rows = (
        {
            "Item": row["link"],
            "Majority label": row["majority_label"],
            f"Confidence of {which['single_gt_model']}": decimal(row["single_gt_confidence"]),
            "Minority vote": row["label"],
            f"Confidence of {which['model']}": decimal(row["confidence"]),
            "With annotators shuffled": decimal(row["confidence_shuffled_annotators"]),
        }
        for row in view.held(found.lazy(), EXAMPLES)
    )
    caption = f"On {counted(found.height, 'item')}, model {rule.format(**which)} To fix labels, go by the review queue."
    return Listing(title, caption, rows)
