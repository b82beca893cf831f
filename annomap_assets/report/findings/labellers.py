"""Which machine labeller to use, and whether it can replace an annotator."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from annomap_assets.report.findings import machine_labels, trade_offs
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import (
    ESTIMATORS,
    Format,
    counted,
    decimal,
    listed,
    percent,
    points,
    side,
    spelled_out,
    whole,
)
from annomap_assets.store.tables import decisions
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS, LEFT_OUT_ANNOTATORS

# An interval for an accuracy that is wider than this says next to nothing.
WIDEST_USEFUL = 0.3
MANY_UNANSWERED = 0.02
REFERENCES = {"audit": "the audit's answer", "gold": "the gold label", "votes": "a person's label"}
MARGINS = {0.1: "crowd workers", 0.15: "trained annotators", 0.2: "experts"}
_finding = partial(Finding, "labellers")


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    yield from _copies(stored, name)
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
    on_a_class = [row for row in rows if row["label"] is not None]
    return sorted(
        on_a_class or where(rows, metric="mean_error") or where(rows, metric="agreement"),
        key=lambda row: row["rank"],
    )


def is_scale(stored: Stored) -> bool:
    return bool(stored.rows(decisions.LABELLER_RANKINGS, metric="mean_error"))


def form_of(row: Row) -> Format:
    return decimal if row["metric"] == "mean_error" else percent


def best_estimate(rows: list[Row]) -> Row | None:
    """Among one labeller's rows, its accuracy by the most trustworthy estimator that the data supports."""
    known = {row["estimator"]: row for row in where(rows, label=None, metric="agreement")}
    return next((row for name in ESTIMATORS if (row := known.get(name)) and row["value"] is not None), None)


def _names(rows: list[Row], column: str = "labeller") -> str:
    return listed([f'"{row[column]}"' for row in rows])


def _copies(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    rows = stored.rows(LEFT_OUT_ANNOTATORS, reason="copy")
    for labeller in dict.fromkeys(row["labeller"] for row in rows):
        own = where(rows, labeller=labeller)
        yield _finding(
            f'"{labeller}" and {listed([name(row["annotator_id"]) for row in own])} give labels that are too alike to '
            "have been made apart.",
            f"They match on {percent(own[0]['agreement'])} of {whole(own[0]['n'])} items, far more than two people do "
            "here. Those votes would flatter it, so no machine is scored against them. Check whether its labels "
            "were shown as suggestions, or whether it learnt from these items.",
        )


def _choice(stored: Stored, ranked: list[Row]) -> Finding:
    best, name, among = ranked[0], _names(ranked[:1]), f"of {len(ranked)} machine labellers"
    pairs = stored.rows(decisions.LABELLER_PAIRS, labeller=best["labeller"])
    verdicts = {row["other"]: row["verdict"] for row in where(pairs, other_role="machine")}
    rivals = [row for row in ranked[1:] if verdicts.get(row["labeller"]) != "better"]
    ahead = [row for row in rivals if verdicts.get(row["labeller"]) == "worse"]
    costs = _costs(stored, best)
    among += f" at {trade_offs.skill(best)}" if best["label"] else ""
    if ahead:
        conclusion = (
            f"{name} ranks first on its own items, but is behind {_names(ahead)} on those that they share."
        )
    elif rivals:
        conclusion = f"{name} ranks first {among}, but the data cannot separate it from {_names(rivals)}."
    elif len(ranked) == 1:
        conclusion = f"The machine labeller {name} was checked on {whole(_overall(stored, best)['n'])} items."
    elif costs:
        conclusion = (
            f"{name} ranks first {among}, but {_names(costs[:1], 'other')} "
            f"{'is' if costs[0]['verdict'] == 'worse' else 'may be'} better at {trade_offs.skill(costs[0])}."
        )
    elif _better_order(stored, best):
        conclusion = f"{name} ranks first {among}, but another is better at telling the items apart."
    elif _unasked(stored, best):
        conclusion = f"{name} is clearly the best {among}, but only where it answers."
    else:
        conclusion = f"Use {name}: it is clearly the best {among}."
    evidence = [
        _score(best),
        _against_people(next(iter(where(pairs, other_role="pooled")), None)),
        _non_answers(best),
        _unasked(stored, best),
        _bias(stored, best),
        _better_order(stored, best),
        _trade_off(stored, best, costs[0]) if costs else _weak_spots(stored, best),
        _without_the_careless(stored),
    ]
    if costs and not best["label"]:
        evidence.append(
            "If one class matters most, name it as `important_class` under [judging] in annomap.toml."
        )
    elif rivals and not ahead:
        evidence.append("Choose among these by cost, or have people label more items.")
    return _finding(conclusion, " ".join(filter(None, evidence)))


def _score(best: Row) -> str:
    reference, value = REFERENCES[best["reference"]], spelled_out(best, form=form_of(best))
    label = f'"{best["label"]}"'
    return {
        "agreement": f"It matches {reference} on {value} of the items.",
        "mean_error": f"Its average distance from {reference}, in points of the scale, is {value}.",
        "recall": f"It finds {value} of the items that are {label} by {reference}.",
        "precision": f"When it says {label}, it matches {reference} {value} of the time.",
        "f1": f"Its F1 for {label}, which counts both misses and false alarms against {reference}, is {value}.",
    }[best["metric"]]


def _costs(stored: Stored, best: Row) -> list[Row]:
    """What another machine is better at. On a scale, near misses make exact matches of one step say little."""
    if best["metric"] == "mean_error":
        return []
    return trade_offs.gaps(stored, best["labeller"], "worse", other_role="machine")


def _trade_off(stored: Stored, best: Row, cost: Row) -> str:
    gains = trade_offs.gaps(stored, best["labeller"], "better", other=cost["other"], other_role="machine")
    gain = next(iter(where(gains, label=cost["label"]) or gains), None)
    return " ".join(trade_offs.figures(row) for row in (cost, gain) if row)


def _without_the_careless(stored: Stored) -> str | None:
    if not (count := len(stored.rows(LEFT_OUT_ANNOTATORS, reason="careless"))):
        return None
    who = counted(count, "annotator who seems", "annotators who seem")
    return f"Machines are judged without the votes of {who} to ignore the items."


def _overall(stored: Stored, best: Row) -> Row:
    return stored.rows(
        decisions.LABELLER_RANKINGS, labeller=best["labeller"], role="machine", metric="agreement"
    )[0]


def _non_answers(best: Row) -> str | None:
    if not best["non_answers"]:
        return None
    return (
        f"On {counted(best['non_answers'], 'item')} it gave none of the classes, which counts as wrong. If such an "
        "answer means a class, say so with `annomap add --map`."
    )


def _unasked(stored: Stored, best: Row) -> str | None:
    """An empty cell may be an item that the machine never saw, or a hard one on which it failed."""
    own = _overall(stored, best)
    checked = max(row["n"] for row in stored.rows(decisions.LABELLER_RANKINGS))
    voted = stored.first(decisions.PREVALENCES, estimator="humans", subgroup=None)
    if voted and best["reference"] == "votes":  # People have no score of their own on an item with one vote.
        checked = voted["n"]
    if (lacking := checked - own["n"]) < MANY_UNANSWERED * checked:
        return None
    return (
        f"Its score leaves out {whole(lacking)} of {whole(checked)} items, for which the files hold nothing from it. "
        f"If it failed on those, it matches about {percent(own['value'] * own['n'] / checked)}."
    )


def _against_people(pair: Row | None) -> str | None:
    if pair is None:
        return None
    form, unit = (decimal, "points") if pair["metric"] == "mean_error" else (points, "percentage points")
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
        passed = where(passed, epsilon=margin)
        lacks = {row["labeller"]: _lack(stored, row) for row in passed}
        first, *_ = passed = [row for row in passed if not lacks[row["labeller"]]] or passed[:1]
        gap = stored.first(decisions.LABELLER_PAIRS, labeller=first["labeller"], other_role="pooled")
        despite = "It passes despite scoring below people. " if gap and gap["verdict"] == "worse" else ""
        lack = lacks[first["labeller"]]
        yield _finding(
            f"{_names(passed)} passes the test for replacing an annotator, but {lack}."
            if lack
            else f"{_names(passed)} can replace an annotator, at a margin of {margin:g}.",
            f"{_names([first])} was shown to match {percent(first['kept_winning_rate'])} of the "
            f"{first['kept_annotators']} annotators tested, and half is enough. The margin lets a machine lose "
            f"{percent(margin)} more of the items than it wins, for being cheaper. It is the usual one for replacing "
            f"{MARGINS[margin]}{'' if margin == min(MARGINS) else ', and no machine passed a stricter one'}. "
            f"{despite}{first['warning'] or ''}".strip(),
        )
    elif undecided := where(rows, epsilon=max(MARGINS), verdict="open"):
        row = max(undecided, key=lambda row: row["kept_advantage_probability"])
        gap = stored.first(decisions.LABELLER_PAIRS, labeller=row["labeller"], other_role="pooled")
        rests = " It scores below people, so a pass would rest on the margin that it gets for being cheaper."
        yield _finding(
            "No machine is yet shown to be able to replace an annotator.",
            f"Take {_names([row])}. {row['conclusion']}{rests if gap and gap['verdict'] == 'worse' else ''}",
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


def _lack(stored: Stored, test: Row) -> str | None:
    """The test counts every item alike, so a machine can pass it and still miss a rare class."""
    rows = stored.rows(
        decisions.LABELLER_TRADE_OFFS,
        labeller=test["labeller"],
        other_role="pooled",
        metric="recall",
        verdict="worse",
    )
    row = min(rows, key=lambda row: row["lead"], default=None)
    if row and row["lead"] < -test["epsilon"] and not is_scale(stored):
        return (
            f'it finds only {percent(row["value"])} of the items that are "{row["label"]}", where a person finds '
            f"{percent(row['other_value'])}"
        )
    return "so would always giving the commonest label" if test["blind_passes"] else None


def _accuracy(stored: Stored, labeller: str) -> Iterator[Finding]:
    """Only the latent class model adds to the ranking here, and exact matches say little about a scale."""
    row = best_estimate(stored.rows(LABELLER_EVALUATIONS, role="machine", labeller=labeller))
    if row is None or row["estimator"] != "latent_class" or is_scale(stored):
        return
    if row["warning"]:
        yield _finding(
            f'Only an audit can say how often "{labeller}" is truly right.',
            "The labellers here make their mistakes on the same items, so their agreement would overstate it. Start "
            "with `annomap audit plan`.",
            is_main=False,
        )
        return
    right = f"is right about {percent(row['value'])} of the time"
    conclusion = f'Once people\'s own mistakes are allowed for, "{labeller}" {right}.'
    if row["ci_high"] - row["ci_low"] > WIDEST_USEFUL:
        conclusion = f'There is too little data to say how often "{labeller}" is truly right.'
    yield _finding(
        conclusion,
        f"A model of everyone's labels gives {spelled_out(row, form=percent)}. That assumes that labellers make "
        "their mistakes on different items. To check, start with `annomap audit plan`.",
        is_main=False,
    )
