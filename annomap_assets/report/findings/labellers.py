"""Which machine labeller to use, and whether it can replace an annotator."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from annomap_assets.report.findings import machine_labels
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import (
    ESTIMATORS,
    Format,
    decimal,
    listed,
    percent,
    points,
    side,
    spelled_out,
    whole,
)
from annomap_assets.store.tables import decisions
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS

# An interval for an accuracy that is wider than this says next to nothing.
WIDEST_USEFUL = 0.3
MANY_UNANSWERED = 0.02
REFERENCES = {"audit": "the audit's answer", "gold": "the gold label", "votes": "a person's label"}
MARGINS = {0.1: "crowd workers", 0.15: "trained annotators", 0.2: "experts"}
_finding = partial(Finding, "labellers")


def findings(stored: Stored) -> Iterator[Finding]:
    if not (ranked := ranking(stored)):
        return
    yield _choice(stored, ranked)
    rest = [*_replacement(stored, ranked), *machine_labels.findings(stored)]
    yield from (each if is_the_job(stored) else replace(each, is_main=False) for each in rest)
    yield from _accuracy(stored, ranked[0]["labeller"])


def is_the_job(stored: Stored) -> bool:
    """Whether the dataset is evidently about its machines: it compares some, or they labelled more than people."""
    sizes = stored.first(decisions.PREVALENCES, estimator="humans", subgroup=None)
    return len(ranking(stored)) > 1 or bool(sizes and sizes["n"] < sizes["items"])


def ranking(stored: Stored) -> list[Row]:
    """Each machine's row for the score that it is ranked by, the best first."""
    rows = stored.rows(decisions.LABELLER_RANKINGS, role="machine")
    return sorted(
        where(rows, metric="mean_error") or where(rows, metric="agreement"), key=lambda row: row["rank"]
    )


def form_of(row: Row) -> Format:
    return percent if row["metric"] == "agreement" else decimal


def best_estimate(rows: list[Row]) -> Row | None:
    """Among one labeller's rows, its accuracy by the most trustworthy estimator that the data supports."""
    known = {row["estimator"]: row for row in where(rows, label=None, metric="agreement")}
    return next((row for name in ESTIMATORS if (row := known.get(name)) and row["value"] is not None), None)


def _names(rows: list[Row], column: str = "labeller") -> str:
    return listed([f'"{row[column]}"' for row in rows])


def _choice(stored: Stored, ranked: list[Row]) -> Finding:
    best, name = ranked[0], _names(ranked[:1])
    pairs = stored.rows(decisions.LABELLER_PAIRS, labeller=best["labeller"])
    verdicts = {row["other"]: row["verdict"] for row in where(pairs, other_role="machine")}
    rivals = [row for row in ranked[1:] if verdicts.get(row["labeller"]) != "better"]
    reference, value = REFERENCES[best["reference"]], spelled_out(best, form=form_of(best))
    is_share = best["metric"] == "agreement"
    score = (
        f"It matches {reference} on {value} of the items."
        if is_share
        else f"Its average distance from {reference}, in points of the scale, is {value}."
    )
    people = next(iter(where(pairs, other_role="pooled")), None)
    if ahead := [row for row in rivals if verdicts.get(row["labeller"]) == "worse"]:
        conclusion = (
            f"{name} ranks first on its own items, but is behind {_names(ahead)} on those that they share."
        )
    elif rivals:
        close = f"the data cannot separate it from {_names(rivals)}"
        conclusion = f"{name} ranks first of {len(ranked)} machine labellers, but {close}."
    elif len(ranked) > 1 and _unanswered(stored, best):
        conclusion = (
            f"{name} is clearly the best of {len(ranked)} machine labellers, but only where it answers."
        )
    elif len(ranked) > 1:
        conclusion = f"Use {name}: it is clearly the best of {len(ranked)} machine labellers."
    else:
        conclusion = f"The machine labeller {name} was checked on {whole(best['n'])} items."
    evidence = [
        score,
        _against_people(people),
        _unanswered(stored, best),
        _bias(stored, best),
        _better_order(stored, best),
        _weak_spots(stored, best),
    ]
    if rivals and not ahead:
        evidence.append("Choose among these by cost, or have people label more items.")
    return _finding(conclusion, " ".join(filter(None, evidence)))


def _unanswered(stored: Stored, best: Row) -> str | None:
    """A machine that refuses the hard items, or puts them in a class of its own, scores well on the rest."""
    checked = max(row["n"] for row in stored.rows(decisions.LABELLER_RANKINGS))
    voted = stored.first(decisions.PREVALENCES, estimator="humans", subgroup=None)
    if voted and best["reference"] == "votes":  # People have no score of their own on an item with one vote.
        checked = voted["n"]
    if (lacking := checked - best["n"]) < MANY_UNANSWERED * checked:
        return None
    return (
        f"Its score leaves out {whole(lacking)} of {whole(checked)} items, for which it gave no answer or one that no "
        f"person used{_if_wrong(best, checked)}."
    )


def _if_wrong(row: Row, checked: int) -> str:
    if row["metric"] != "agreement":
        return ""
    return f". If those count as mistakes, it matches about {percent(row['value'] * row['n'] / checked)}"


def _against_people(pair: Row | None) -> str | None:
    if pair is None:
        return None
    form, unit = (points, "percentage points") if pair["metric"] == "agreement" else (decimal, "points")
    if pair["verdict"] == "unclear":
        return (
            "There is too little data to say whether that is better or worse than a typical annotator: it may be "
            f"anything from {form(-pair['ci_low'])} {unit} worse to {form(pair['ci_high'])} better."
        )
    caveat = f" {pair['warning']}" if pair["warning"] and pair["verdict"] == "worse" else ""
    return f"That is {pair['verdict']} than a typical annotator, by {form(abs(pair['lead']))} {unit}.{caveat}"


def _bias(stored: Stored, best: Row) -> str | None:
    row = stored.first(decisions.LABELLER_RANKINGS, labeller=best["labeller"], role="machine", metric="bias")
    if row is None or not side(row):
        return None
    return f"Its ratings run {decimal(abs(row['value']))} points too {'high' if side(row) > 0 else 'low'}."


def _better_order(stored: Stored, best: Row) -> str | None:
    """A machine that always gives the commonest rating can have the least error, and tell no items apart."""
    rows = stored.rows(decisions.LABELLER_RANKINGS, role="machine", metric="rank_correlation")
    own = next(iter(where(rows, labeller=best["labeller"])), None)
    top = max(rows, key=lambda row: row["value"], default=None)
    if top is None or top["ci_low"] <= (own["ci_high"] if own else 0):
        return None
    return (
        f"But {_names([top])} is better at putting items in order: its rank correlation is "
        f"{decimal(top['value'])}, against {decimal(own['value'] if own else 0)}."
    )


def weak_spots(stored: Stored, labeller: str) -> list[Row]:
    """The weakest first."""
    rows = stored.rows(decisions.LABELLER_WEAKNESSES, labeller=labeller, is_weak=True)
    return sorted(rows, key=lambda row: -abs(row["value"] - row["elsewhere"]))


def _weak_spots(stored: Stored, best: Row) -> str | None:
    rows = weak_spots(stored, best["labeller"])[:2]
    spots = [f'the {row["grouping"]} "{row["subgroup"]}" ({form_of(row)(row["value"])})' for row in rows]
    return f"It is weakest on {listed(spots)}." if spots else None


def _replacement(stored: Stored, ranked: list[Row]) -> Iterator[Finding]:
    rows = [
        row for each in ranked for row in stored.rows(decisions.REPLACEMENT_TESTS, labeller=each["labeller"])
    ]
    if passed := where(rows, verdict="passes"):
        margin = min(row["epsilon"] for row in passed)
        first, *_ = passed = where(passed, epsilon=margin)
        gap = stored.first(decisions.LABELLER_PAIRS, labeller=first["labeller"], other_role="pooled")
        despite = "It passes despite scoring below people. " if gap and gap["verdict"] == "worse" else ""
        yield _finding(
            f"{_names(passed)} can replace an annotator, at a margin of {margin:g}.",
            f"{_names([first])} was shown to match {percent(first['winning_rate'])} of the {first['annotators']} "
            "annotators tested, and half is enough. The margin lets a machine lose "
            f"{percent(margin)} more of the items than it wins, for being cheaper. It is the usual one for replacing "
            f"{MARGINS[margin]}{'' if margin == min(MARGINS) else ', and no machine passed a stricter one'}. "
            f"{despite}{first['warning'] or ''}".strip(),
        )
    elif undecided := where(rows, epsilon=max(MARGINS), verdict="open"):
        row = max(undecided, key=lambda row: row["advantage_probability"])
        yield _finding(
            "No machine is yet shown to be able to replace an annotator.",
            f"Take {_names([row])}. {row['conclusion']}",
        )
    elif failed := where(rows, epsilon=max(MARGINS), verdict="fails"):
        who = "No machine can" if len(failed) == len(ranked) > 1 else f"{_names(failed)} cannot"
        yield _finding(
            f"{who} replace an annotator.",
            "Most annotators are clearly closer to each other than a machine is to them, even at the most generous "
            f"margin ({max(MARGINS):g}). Keep people on this task, or improve the prompt and test again.",
        )
    elif rows:
        yield _finding(
            "Whether a machine can replace an annotator cannot be tested yet.", rows[0]["conclusion"]
        )


def _accuracy(stored: Stored, labeller: str) -> Iterator[Finding]:
    """Only the latent class model adds to the ranking here, and exact matches say little about a scale."""
    row = best_estimate(stored.rows(LABELLER_EVALUATIONS, role="machine", labeller=labeller))
    if row is None or row["estimator"] != "latent_class" or ranking(stored)[0]["metric"] != "agreement":
        return
    right = f"is right about {percent(row['value'])} of the time"
    conclusion = f'Once people\'s own mistakes are allowed for, "{labeller}" {right}.'
    if row["ci_high"] - row["ci_low"] > WIDEST_USEFUL:
        conclusion = f'There is too little data to say how often "{labeller}" is truly right.'
    doubt = "assumes" if row["warning"] is None else "is doubtful here, since it assumes"
    yield _finding(
        conclusion,
        f"A model of everyone's labels gives {spelled_out(row, form=percent)}. That {doubt} that labellers make "
        "their mistakes on different items. To check, start with `annomap audit plan`.",
        is_main=False,
    )
