"""What the trained models show."""

from collections.abc import Iterator

from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import CONTROLS, decimal, listed, percent, side, spelled_out
from annomap_assets.store.tables.maps import CORRELATION_REPORTS
from annomap_assets.store.tables.paper import PAPER_FINDINGS

HEADLINE_CORRELATION = {"method": "pearson", "measure": "confidence", "against": "agreement"}
_RELATIONS = {
    1: ("is less sure of the items that people disagree on", "Suspect disagreement before you call a hard item wrong."),
    0: ("is not clearly less sure where people disagree", "Do not read its doubts as a sign of disagreement."),
    -1: ("is surer of the items that people disagree on", "That is unusual: check the texts and the training."),
}  # fmt: skip


def findings(stored: Stored) -> Iterator[Finding]:
    for model in stored.models:
        if row := stored.first(CORRELATION_REPORTS, model=model, **HEADLINE_CORRELATION):
            yield Finding("confidence", *_confidence(model, row), is_main=model == stored.models[0])
    for model in stored.models:
        if rows := stored.rows(PAPER_FINDINGS, model=model, finding="figure_5"):
            controls = [row for row in rows if row["control_value"] is not None]
            against = [f"{percent(row['control_value'])} with {CONTROLS[row['control']]}" for row in controls]
            conclusion, advice = _perspectives(controls)
            evidence = (
                f"It learns more than one label on {spelled_out(rows[0], form=percent)} of the items that people "
                f"disagree on{', against ' + listed(against) if controls else ''}. {advice}"
            )
            yield Finding("perspectives", f"Model {model} {conclusion}.", evidence, is_main=False)


def _confidence(model: str, row: Row) -> tuple[str, str]:
    if row["r"] is None:
        return f"The confidence of model {model} cannot be set against agreement.", row["reason"]
    (relation, advice), shuffled = _RELATIONS[side(row)], row["r_shuffled_annotators"]
    control = "" if shuffled is None else f" With annotators shuffled it is {decimal(shuffled)}"
    if side(row) > 0 and shuffled is not None and shuffled >= row["ci_low"]:
        control += ", so the link does not depend on knowing who voted"
    return (
        f"Model {model}, which was trained on these labels, {relation}.",
        f"The correlation of its confidence with their agreement is {spelled_out(row, 'r')}, where 0 means no "
        f"link.{control}{'.' * bool(control)} {advice}",
    )


def _perspectives(controls: list[Row]) -> tuple[str, str]:
    if not controls:
        return "may or may not learn annotators' own views", "Set `controls = true` for it to find out."
    unbeaten = [row["control"] for row in controls if side(row, "difference_") <= 0]
    if not unbeaten:
        return (
            "learns annotators' own views, beyond their habits",
            "Keep every vote when you train on this data.",
        )
    if unbeaten == ["base_rates"]:
        return (
            "tells annotators apart, but their favourite labels could explain that",
            "Claim no more than that.",
        )
    return "shows no sign of learning annotators' own views", "Knowing who voted adds little here."
