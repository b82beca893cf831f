"""Which machine labeller to use, and whether it can replace an annotator."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from annomap_assets.report.findings import machine_labels
from annomap_assets.report.findings.agreement import usual_distance
from annomap_assets.report.findings.annotators import raters
from annomap_assets.report.findings.finding import Finding, Urgency, sentences
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.wording import (
    Format,
    counted,
    decimal,
    listed,
    percent,
    points,
    quoted,
    rating,
    side,
    spelled_out,
    whole,
)
from annomap_assets.store.tables import decisions
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS, LEFT_OUT_ANNOTATORS
from annomap_assets.store.tables.spans import SPAN_COMPARISONS

# An interval for an accuracy that is wider than this says next to nothing.
WIDEST_USEFUL = 0.3
MANY_UNANSWERED = 0.02
# A rare class has too few items to prove a gap in recall, and one of this size still matters.
NOTABLE, FEWEST_ITEMS = 0.05, 5
SKILLS = {"recall": "finding {}", "precision": "avoiding false alarms on {}", "f1": "the class {}"}
REFERENCES = {"audit": "the audit's answer", "gold": "the gold label", "votes": "a person's label"}
MARGINS = {0.1: "crowd workers", 0.15: "trained annotators", 0.2: "experts"}
_finding = partial(Finding, "labellers")


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    yield from _copies(stored, name)
    yield from _on_spans(stored) if stored.kind == "spans" else _on_a_slider(stored)
    if not (ranked := ranking(stored)):
        return
    choice, rest = _choice(stored, ranked), list(machine_labels.findings(stored))
    replacement = _replacement(stored, ranked)
    if replacement and len(ranked) == 1:  # With nothing to choose, that is the answer.
        choice = replace(replacement, evidence=sentences(choice.evidence, replacement.evidence))
    elif replacement:
        # Given a sample, what the whole corpus holds is the first question.
        rest.insert(_is_sample(stored), replacement)
    yield choice
    yield from (each if is_the_job(stored) else replace(each, urgency=Urgency.BACKGROUND) for each in rest)
    yield from _accuracy(stored, ranked[0]["labeller"])


def is_the_job(stored: Stored) -> bool:
    """Whether the dataset is evidently about its machines: it compares some, or they labelled more than people."""
    return len(ranking(stored)) > 1 or _is_sample(stored)


def _is_sample(stored: Stored) -> bool:
    sizes = stored.first(decisions.PREVALENCES, estimator="humans", subgroup=None)
    return bool(sizes and sizes["n"] < sizes["items"])


def ranking(stored: Stored) -> list[Row]:
    """Each machine's row for the score that it is ranked by, the best first."""
    rows = stored.rows(decisions.LABELLER_RANKINGS, role="machine")
    on_a_class = [row for row in rows if row["label"] is not None]
    ranked_by = on_a_class or where(rows, metric="mean_error") or where(rows, metric="agreement")
    return sorted(ranked_by, key=lambda row: row["rank"])


def form_of(row: Row) -> Format:
    return decimal if row["metric"] == "mean_error" else percent


def _names(rows: list[Row], column: str = "labeller") -> str:
    return quoted([row[column] for row in rows])


def _copies(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    rows = stored.rows(LEFT_OUT_ANNOTATORS, reason="copy")
    for labeller in distinct(rows, "labeller"):
        own = where(rows, labeller=labeller)
        yield _finding(
            f'"{labeller}" and {listed([name(row["annotator_id"]) for row in own])} give labels that are too alike to '
            "have been made apart.",
            f"They match on {percent(own[0]['agreement'])} of {whole(own[0]['n'])} items, far more than two people do "
            "here. Those votes would flatter it, so no machine is scored against them.",
            "Check whether its labels were shown as suggestions, or whether it learnt from these items.",
        )


def _on_a_slider(stored: Stored) -> Iterator[Finding]:
    machines, usual = [row for row in raters(stored, "machine") if row["votes"]], usual_distance(stored)
    if machines and usual is not None:
        best = min(machines, key=lambda row: row["distance"])
        among = f", the nearest of {len(machines)}" * (len(machines) > 1)
        yield _finding(
            f'The machine labeller "{best["rater"]}" rates {rating(best["distance"])} away from the people{among}.',
            f"An annotator is usually {rating(usual)} away from the others. The machine is {rating(abs(best['bias']))} "
            f"too {'high' if best['bias'] > 0 else 'low'} on average.",
            "Correct its numbers by that much before you use them.",
        )


def _on_spans(stored: Stored) -> Iterator[Finding]:
    for row in sorted(raters(stored, "machine"), key=lambda row: -(row["f1"] or 0)):
        beside = stored.rows(SPAN_COMPARISONS, labeller=row["rater"])
        sides = [side(each, "difference_") for each in beside if each["difference"] is not None]
        evidence = "It marks nothing."
        if row["spans"]:
            evidence = f"Of its spans, {percent(row['precision'])} are final."
        action = "To set it beside an annotator, have some texts marked by two."
        if sides:
            evidence += (
                f" Set beside each of {counted(len(sides), 'annotator')}, and scored against the rest, it is clearly "
                f"better than {sides.count(1):,} and clearly worse than {sides.count(-1):,}."
            )
            is_worse = sum(sides) < 0
            action = "Keep people on this task." if is_worse else "Try it beside people, and check its work."
        conclusion = f'"{row["rater"]}" finds {percent(row["recall"])} of the final spans.'
        yield _finding(conclusion, evidence, action)


def _choice(stored: Stored, ranked: list[Row]) -> Finding:
    best, name, among = ranked[0], _names(ranked[:1]), f"of {len(ranked)} machine labellers"
    pairs = stored.rows(decisions.LABELLER_PAIRS, labeller=best["labeller"])
    verdicts = {row["other"]: row["verdict"] for row in where(pairs, other_role="machine")}
    rivals = [row for row in ranked[1:] if verdicts.get(row["labeller"]) != "better"]
    ahead = [row for row in rivals if verdicts.get(row["labeller"]) == "worse"]
    costs = _costs(stored, best)
    among += f" at {_skill(best)}" if best["label"] else ""
    action = "Compare their mistakes in the report before you choose."
    if ahead:
        conclusion = (
            f"{name} ranks first on its own items, but is behind {_names(ahead)} on those that they share."
        )
    elif rivals:
        conclusion = f"{name} ranks first {among}, but the data cannot separate it from {_names(rivals)}."
        action = "Choose among these by cost."
    elif len(ranked) == 1:
        checked = _scores(stored, "agreement")[best["labeller"]]["n"]
        conclusion = f"The machine labeller {name} was checked on {whole(checked)} items."
        action = "Read its mistakes in the report before you use it."
    elif costs:
        conclusion = (
            f"{name} ranks first {among}, but {_names(costs[:1], 'other')} "
            f"{'is' if costs[0]['verdict'] == 'worse' else 'may be'} better at {_skill(costs[0])}."
        )
    elif _better_order(stored, best):
        conclusion = f"{name} ranks first {among}, but another is better at telling the items apart."
    elif _unasked(stored, best):
        conclusion = f"{name} is clearly the best {among}, but only where it answers."
    else:
        conclusion, action = f"{name} is clearly the best {among}.", f"If you use one, use {name}."
    if costs and not best["label"]:
        action = "If one class matters most, name it as `important_class` under [judging] in annomap.toml."
    evidence = sentences(
        _score(best),
        *(_against_people(stored, pair) for pair in where(pairs, other_role="pooled")),
        _non_answers(best),
        _unasked(stored, best),
        _bias(stored, best),
        _better_order(stored, best),
        *(_trade_off(stored, best, costs[0]) if costs else ()),
    )
    return _finding(conclusion, evidence, action)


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
    return [] if best["metric"] == "mean_error" else _gaps(stored, best, "worse")


def _gaps(stored: Stored, best: Row, verdict: str) -> list[Row]:
    """Against the other machines: recall before precision, clear gaps before likely ones, the widest first."""
    sign = 1 if verdict == "better" else -1
    rows = [
        row
        for row in stored.rows(decisions.LABELLER_TRADE_OFFS, labeller=best["labeller"], other_role="machine")
        if row["verdict"] == verdict
        or (row["metric"] == "recall" and row["n"] >= FEWEST_ITEMS and sign * row["lead"] >= NOTABLE)
    ]
    return sorted(
        rows, key=lambda row: (row["metric"] != "recall", row["verdict"] != verdict, -abs(row["lead"]))
    )


def _skill(row: Row) -> str:
    return SKILLS[row["metric"]].format(f'"{row["label"]}"')


def _trade_off(stored: Stored, best: Row, cost: Row) -> Iterator[str]:
    gains = where(_gaps(stored, best, "better"), other=cost["other"])
    for row in (cost, *(where(gains, label=cost["label"]) or gains)[:1]):
        ours, theirs = percent(row["value"]), f'against {percent(row["other_value"])} for "{row["other"]}"'
        doubt = ", though so few items cannot prove the gap" * (row["verdict"] == "unclear")
        if row["metric"] == "recall":
            yield f'It finds {ours} of the items that are "{row["label"]}", {theirs}{doubt}.'
        else:
            yield f'When it says "{row["label"]}" it is right {ours} of the time, {theirs}.'


def _scores(stored: Stored, metric: str) -> dict[str, Row]:
    rows = stored.rows(decisions.LABELLER_RANKINGS, role="machine", metric=metric)
    return {row["labeller"]: row for row in rows}


def _non_answers(best: Row) -> str | None:
    if not best["non_answers"]:
        return None
    return (
        f"On {counted(best['non_answers'], 'item')} it gave none of the classes, which counts as wrong. If such an "
        "answer means a class, say so with `annomap add --map`."
    )


def _unasked(stored: Stored, best: Row) -> str | None:
    """An empty cell may be an item that the machine never saw, or a hard one on which it failed."""
    own = _scores(stored, "agreement")[best["labeller"]]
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


def _against_people(stored: Stored, pair: Row) -> str:
    # Without the careless, people score higher than the agreement of all the votes would suggest.
    who = f"a typical {'careful ' * bool(stored.rows(LEFT_OUT_ANNOTATORS, reason='careless'))}annotator"
    form, unit = (decimal, "points") if pair["metric"] == "mean_error" else (points, "percentage points")
    if pair["verdict"] == "unclear":
        return (
            f"Against {who}, that may be anything "
            f"from {form(-pair['ci_low'])} {unit} worse to {form(pair['ci_high'])} better."
        )
    caveat = f" {pair['warning']}" if pair["warning"] and pair["verdict"] == "worse" else ""
    return f"That is {pair['verdict']} than {who}, by {form(abs(pair['lead']))} {unit}.{caveat}"


def _bias(stored: Stored, best: Row) -> str | None:
    row = _scores(stored, "bias").get(best["labeller"])
    if row is None or not side(row):
        return None
    return f"Its ratings run {decimal(abs(row['value']))} points too {'high' if side(row) > 0 else 'low'}."


def _better_order(stored: Stored, best: Row) -> str | None:
    """A machine that always gives the commonest rating can have the least error, and tell no items apart."""
    scores = _scores(stored, "rank_correlation")
    own = scores.get(best["labeller"], {"value": 0, "ci_high": 0})
    top = max(scores.values(), key=lambda row: row["value"], default=None)
    if top is None or top["ci_low"] <= own["ci_high"]:
        return None
    return (
        f"But {_names([top])} is better at putting items in order: its rank correlation is "
        f"{decimal(top['value'])}, against {decimal(own['value'])}."
    )


def _replacement(stored: Stored, ranked: list[Row]) -> Finding | None:
    tests = stored.rows(decisions.REPLACEMENT_TESTS)
    rows = [row for each in ranked for row in where(tests, labeller=each["labeller"])]
    keep = "Keep people on this task, and test again once the prompt is better."
    if passed := where(rows, verdict="passes"):
        margin = min(row["epsilon"] for row in passed)
        passed = where(passed, epsilon=margin)
        lacks = {row["labeller"]: _lack(stored, row) for row in passed}
        first, *_ = passed = [row for row in passed if not lacks[row["labeller"]]] or passed[:1]
        if lack := lacks[first["labeller"]]:
            conclusion = f"{_names(passed)} passes the test for replacing an annotator, but {lack}."
            return _finding(conclusion, first["warning"] or "", keep)
        evidence = sentences(
            f"{_names([first])} passes a test that lets a machine lose {percent(margin)} more of the items than it "
            "wins, for being cheaper.",
            first["warning"],
        )
        whom = "" if margin == min(MARGINS) else f" if yours are {MARGINS[margin]}"
        gap = stored.first(decisions.LABELLER_PAIRS, labeller=first["labeller"], other_role="pooled")
        whom += ", at some cost in quality" if gap and gap["verdict"] == "worse" else ""
        action = "Let it stand in for one annotator, and keep checking a sample."
        return _finding(f"{_names(passed)} can replace an annotator{whom}.", evidence, action)
    if undecided := where(rows, epsilon=max(MARGINS), verdict="open"):
        row = max(undecided, key=lambda row: row["kept_advantage_probability"])
        evidence = sentences(f"Take {_names([row])}." * (len(ranked) > 1), row["conclusion"])
        action = "Keep people on this task for now."
        return _finding("No machine is yet shown to be able to replace an annotator.", evidence, action)
    if failed := where(rows, epsilon=max(MARGINS), verdict="fails"):
        who = "No machine can" if len(failed) == len(ranked) > 1 else f"{_names(failed)} cannot"
        evidence = "Most annotators are clearly closer to each other than a machine is to them."
        return _finding(f"{who} replace an annotator.", evidence, keep)
    untested = "Whether a machine can replace an annotator cannot be tested yet."
    return _finding(untested, "", rows[0]["conclusion"]) if rows else None


def _lack(stored: Stored, test: Row) -> str | None:
    """The test counts every item alike, so a machine can pass it and still miss a rare class."""
    gaps = stored.rows(decisions.LABELLER_TRADE_OFFS, labeller=test["labeller"], other_role="pooled")
    row = min(where(gaps, metric="recall", verdict="worse"), key=lambda row: row["lead"], default=None)
    if row and row["lead"] < -test["epsilon"] and not stored.is_scale:
        return (
            f'it finds only {percent(row["value"])} of the items that are "{row["label"]}", where a person finds '
            f"{percent(row['other_value'])}"
        )
    return "so would always giving the commonest label" if test["blind_passes"] else None


def _accuracy(stored: Stored, labeller: str) -> Iterator[Finding]:
    """Only the latent class model adds to the ranking here, and exact matches say little about a scale."""
    own = stored.rows(LABELLER_EVALUATIONS, role="machine", labeller=labeller)
    rows = where(own, label=None, metric="agreement")
    known = {row["estimator"]: row for row in rows if row["value"] is not None}
    if not (row := known.get("latent_class")) or "audit" in known or stored.is_scale:
        return
    right = f"is right about {percent(row['value'])} of the time"
    conclusion = f'Once people\'s own mistakes are allowed for, "{labeller}" {right}.'
    evidence = (
        f"A model of everyone's labels gives {spelled_out(row, form=percent)}. That assumes that labellers make "
        "their mistakes on different items."
    )
    if row["warning"]:
        conclusion = f'Only an audit can say how often "{labeller}" is truly right.'
        evidence = (
            "The labellers here make their mistakes on the same items, so their agreement would overstate it."
        )
    elif row["ci_high"] - row["ci_low"] > WIDEST_USEFUL:
        conclusion = f'There is too little data to say how often "{labeller}" is truly right.'
    action = "To find out for sure, run `annomap audit plan`."
    yield _finding(conclusion, evidence, action, Urgency.BACKGROUND)
