"""What machines' labels show of the whole corpus, and on which items to trust them."""

from collections.abc import Iterator
from functools import partial

from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import Format, counted, decimal, listed, percent, spelled_out, whole
from annomap_assets.store.tables.decisions import PREVALENCES, ROUTING_THRESHOLDS

MOST_CLASSES = 4
_finding = partial(Finding, "labellers")


def findings(stored: Stored) -> Iterator[Finding]:
    rows = stored.rows(PREVALENCES, subgroup=None)
    if combined := [row for row in where(rows, estimator="combined") if row["n"] < row["items"]]:
        yield _prevalence(combined, {row["label"]: row for row in where(rows, estimator="machine")})
    if thresholds := stored.rows(ROUTING_THRESHOLDS):
        yield _routing(thresholds)


def _prevalence(rows: list[Row], raw: dict[str | None, Row]) -> Finding:
    if rows[0]["value"] is None:
        return _finding("There is too little data to say how common each class is.", "", rows[0]["reason"])
    form: Format
    if means := where(rows, label=None):
        row, form, subject = means[0], decimal, "The estimate"
        claim = f"the mean rating is about {decimal(row['value'])}"
    else:
        shown = sorted(rows, key=lambda row: -row["value"])[:MOST_CLASSES]
        claim = "about " + listed([f'{percent(row["value"])} are "{row["label"]}"' for row in shown])
        row = max(reversed(shown), key=lambda row: round(abs(row["value"] - raw[row["label"]]["value"]), 6))
        form, subject = percent, f'The share of "{row["label"]}"'
    machine = raw[row["label"]]
    sign = (machine["value"] > row["ci_high"]) - (machine["value"] < row["ci_low"])
    place = {1: "too high", 0: "within that", -1: "too low"}[sign]
    evidence = f"{subject} is {spelled_out(row, form=form)}. "
    evidence += f'"{machine["labeller"]}" alone says {form(machine["value"])}, which is {place}.'
    if row["is_audited"]:
        evidence += f" This rests on the audit's {whole(row['n'])} answers, weighted by how they were drawn."
    elif round(row["worth"]) > row["n"]:
        evidence += (
            f" The machines make people's {whole(row['n'])} labelled items worth {whole(row['worth'])}."
        )
    else:
        evidence += f" The machines add nothing to people's {whole(row['n'])} labelled items."
    start = "If people's items were typical, then of" if row["warning"] else "Of"
    advice = row["warning"] or "Report this estimate, and not a machine's own count."
    return _finding(f"{start} all {whole(row['items'])} items, {claim}.", evidence, advice)


def rule(row: Row, rows: list[Row]) -> str:
    """Which items pass one of the thresholds, as the end of "items on which …"."""
    most, count = rows[0]["agreeing"], row["agreeing"]
    if row["confidence"] is None:
        if count == 1:
            return "a machine gave a label"
        return f"{count}{'' if count == most else ' or more'} machines agree"
    sure = f"a confidence of {row['confidence']:.3g} or more"
    if most == 1:
        return f"the machine has {sure}"
    if count == most:
        return f"{count} machines agree with {sure}"
    more = f"{count + 1}{'' if count + 1 == most else ' or more'} machines agree"
    return f"{more}, or {count} {'has' if count == 1 else 'agree with'} {sure}"


def _routing(rows: list[Row]) -> Finding:
    target, warning = f"{100 * rows[0]['target']:g}%", rows[0]["warning"]
    if chosen := where(rows, is_chosen=True):
        row, start = chosen[0], "If people's items were typical, " if warning else ""
        return _finding(
            f"{start}{percent(row['share'])} of the items can be left "
            f"to machines, at an error rate of at most {target}.",
            f"They are those on which {rule(row, rows)}. People checked {whole(row['n'])} of them, and "
            f"{percent(row['error_rate'])} were wrong.",
            "Have people check a random sample first: theirs does not look like one."
            if warning
            else "Send the rest to people, as the table routed_items says.",
        )
    conclusion = f"No items can yet be left to machines at an error rate of at most {target}."
    row = min(rows, key=lambda row: row["ci_high"])
    if row["error_rate"] is None:
        return _finding(conclusion, "", "Have people label a random sample of the machines' items.")
    if row["ci_high"] <= row["target"]:  # It would pass alone, but several thresholds were tried.
        why = "The best threshold is too close to that rate."
        return _finding(conclusion, why, "Have people label more items.")
    remedy = "Have people label more items" if row["error_rate"] < row["target"] else "Improve the machines"
    if len(rows) == 1:
        remedy += ", add a second machine or a confidence column"
    return _finding(
        conclusion,
        f"Where {rule(row, rows)}, {percent(row['error_rate'])} of {counted(row['n'], 'checked item')} were wrong, "
        f"and the true rate may be as high as {percent(row['ci_high'])}.",
        f"{remedy}, or raise `error_rate` under [judging] in annomap.toml.",
    )
