"""What the stored tables say, in plain sentences. Each gives its interval and what it is set against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import floor
from statistics import fmean

from annomap_assets.report import wording
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.wording import counted, decimal, listed, percent, points, side, whole
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS, CAMPS, REVIEW_QUEUE, REVIEW_YIELDS
from annomap_assets.store.tables.judging import LABELLER_COMPARISONS, LABELLER_EVALUATIONS
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.maps import CORRELATION_REPORTS
from annomap_assets.store.tables.paper import PAPER_FINDINGS

REVIEW_BUDGET = 0.05
# Krippendorff's bounds for firm and for tentative conclusions.
FIRM_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
SPAM_VERDICTS = ("random", "constant")
HEADLINE_CORRELATION = {"method": "pearson", "measure": "confidence", "against": "agreement"}
_LEAD = "95% interval "
_estimate = partial(wording.estimate, lead=_LEAD)


# A conclusion, and the figures behind it.
Claim = tuple[str, str]


@dataclass(frozen=True)
class Finding:
    topic: str
    conclusion: str
    evidence: str


def findings(stored: Stored, name: Callable[[str], str]) -> list[Finding]:
    """`name` gives what an annotator is called."""
    topics = {
        "agreement": _agreement(stored),
        "confidence": _confidence(stored),
        "perspectives": _perspectives(stored),
        "review": _review(stored),
        "annotators": chain(_annotators(stored, name), _camps(stored)),
        "labellers": _labellers(stored),
    }
    return [Finding(topic, *claim) for topic, claims in topics.items() for claim in claims]


def _agreement(stored: Stored) -> Iterator[Claim]:
    rows = {row["coefficient"]: row for row in stored.rows(AGREEMENT_COEFFICIENTS)}
    if not rows:
        return
    alpha = rows["alpha_nominal"]
    if "alpha_ordinal" in rows and rows["alpha_ordinal"]["value"] is not None:
        alpha = rows["alpha_ordinal"]
    if alpha["value"] is None:
        yield "Agreement beyond chance cannot be measured.", alpha["reason"]
        return
    yield (
        f"The annotators agree {_how_well(alpha)}.",
        f"{wording.COEFFICIENTS[alpha['coefficient']]} is {_estimate(alpha)}, where chance gives 0 and "
        f"{TENTATIVE_ALPHA} is the usual minimum. "
        f"Two votes on one item match {percent(rows['raw_agreement']['value'])} of the time.",
    )


def _how_well(alpha: Row) -> str:
    if side(alpha) < 0:
        return "less often than chance"
    if side(alpha) == 0 and (alpha["ci_low"] is not None or alpha["value"] <= 0):
        return "no better than chance, as far as these votes show"
    if alpha["value"] >= TENTATIVE_ALPHA:
        return "well" if alpha["value"] >= FIRM_ALPHA else "fairly well"
    return "only in part"


def _confidence(stored: Stored) -> Iterator[Claim]:
    for model in stored.models:
        row = stored.first(CORRELATION_REPORTS, model=model, **HEADLINE_CORRELATION)
        if row is None:
            continue
        if row["r"] is None:
            yield f"The confidence of model {model} cannot be set against agreement.", row["reason"]
            continue
        verb = {1: "rises with", 0: "does not clearly follow", -1: "falls with"}[side(row)]
        shuffled = row["r_shuffled_annotators"]
        control = "0 for no relation" if shuffled is None else f"{decimal(shuffled)} with annotators shuffled"
        if side(row) > 0 and shuffled is not None and shuffled >= row["ci_low"]:
            control += ", so the link does not depend on knowing who voted"
        yield (
            f"The confidence of model {model} {verb} agreement.",
            f"Pearson's r is {_estimate(row, 'r')}, against {control}.",
        )


def _perspectives(stored: Stored) -> Iterator[Claim]:
    for model in stored.models:
        rows = stored.rows(PAPER_FINDINGS, model=model, finding="figure_5")
        if not rows:
            continue
        controls = [row for row in rows if row["control_value"] is not None]
        against = [
            f"{percent(row['control_value'])} with {wording.CONTROLS[row['control']]}" for row in controls
        ]
        yield (
            _survival(model, controls),
            f"It learns more than one label on {_estimate(rows[0], form=percent)} of the items with "
            f"disagreement{', against ' + listed(against) if controls else ''}.",
        )


def _survival(model: str, controls: list[Row]) -> str:
    if not controls:
        return f"Model {model} has no control to show whether it learns annotators' perspectives."
    unbeaten = [row["control"] for row in controls if side(row, "difference_") <= 0]
    if not unbeaten:
        return f"Model {model} learns more of the annotators' perspectives than its controls explain."
    if unbeaten == ["base_rates"]:
        return f"Model {model} tells annotators apart, but their strictness alone could explain it."
    return f"Model {model} shows no sign of learning annotators' perspectives."


def _review(stored: Stored) -> Iterator[Claim]:
    if not (yields := stored.rows(REVIEW_YIELDS)):
        return
    row = min(yields, key=lambda row: abs(row["budget"] - REVIEW_BUDGET))
    verdicts = stored.counts(REVIEW_QUEUE, "verdict")
    form = whole if row["expected_changes"] >= 10 else partial(decimal, places=1)
    yield (
        f"Start with the top {counted(row['items'], 'item')} of the review queue.",
        f"About {form(row['expected_changes'])} of those labels should change"
        f"{wording.interval(row, form, lead=_LEAD)}, against {form(row['expected_changes_at_random'])} in a "
        "random pick. In all, the majority label is suspect on "
        f"{counted(verdicts.get('majority label suspect', 0), 'item')}, and the disagreement is honest on "
        f"{verdicts.get('honest disagreement', 0):,}.",
    )


def _annotators(stored: Stored, name: Callable[[str], str]) -> Iterator[Claim]:
    if not (rows := stored.rows(ANNOTATOR_REPORTS)):
        return
    judged = [row for row in rows if row["verdict"] != "too few votes"]
    spammers = [row for row in judged if row["verdict"] in SPAM_VERDICTS]
    others = [row for row in judged if row["verdict"] not in SPAM_VERDICTS]
    evidence = []
    if spammers:
        evidence.append(_against_the_rest(spammers, others, name))
    if len(judged) < len(rows):
        unjudged = whole(len(rows) - len(judged)) if judged else "any"
        evidence.append(f"The votes tell too little to judge {unjudged} of the {len(rows):,}.")
    if dissenters := len(where(rows, verdict="dissents")):
        evidence.append(
            f"{dissenters:,} read{'s' * (dissenters == 1)} the items but often dissent{'s' * (dissenters == 1)}."
        )
    if spammers:
        conclusion = f"{counted(len(spammers), 'annotator seems', 'annotators seem')} to ignore the items."
    else:
        conclusion = "No annotator seems to ignore the items." if judged else "No annotator can be judged."
    yield conclusion, " ".join(evidence) or f"All {len(rows):,} have enough votes to tell."


def _against_the_rest(spammers: list[Row], others: list[Row], name: Callable[[str], str]) -> str:
    def matching(rows: list[Row]) -> float:
        return fmean([row["agreement_with_others"] for row in rows], [row["votes"] for row in rows])

    ranked = sorted(spammers, key=lambda row: (-row["spam_probability"], -row["votes"]))
    least = min(floor(100 * ranked[-1]["spam_probability"]), 99)
    against = f", against {percent(matching(others))} for the rest" if others else ""
    if others and matching(spammers) >= matching(others):
        against += ", but choosing the commonest label can do that without reading"
    return (
        f"Look at {listed([name(row['annotator_id']) for row in ranked])} (probability at least {least}%). "
        f"Their votes match the crowd's {percent(matching(spammers))} of the time{against}."
    )


def _camps(stored: Stored) -> Iterator[Claim]:
    if camps := stored.rows(CAMPS):
        largest = camps[0]
        yield (
            f"The annotators form {counted(len(camps), 'camp')}, of "
            f"{listed([whole(camp['annotators']) for camp in camps])} people.",
            f"Members of the largest agree with each other {percent(largest['agreement_within'])} of the time, "
            f"against {percent(largest['agreement_between'])} with outsiders ({wording.p_value(largest['p_value'])}).",
        )


def best_estimate(rows: list[Row]) -> Row | None:
    """Among one labeller's rows, its accuracy by the most trustworthy estimator that the data supports."""
    known = {row["estimator"]: row for row in where(rows, label=None, metric="agreement")}
    found = (known.get(estimator) for estimator in wording.ESTIMATORS)
    return next((row for row in found if row and row["value"] is not None), None)


def _labellers(stored: Stored) -> Iterator[Claim]:
    machines = stored.rows(LABELLER_EVALUATIONS, role="machine")
    for labeller in distinct(machines, "labeller"):
        best = best_estimate(where(machines, labeller=labeller))
        if best is None:
            yield f'The labeller "{labeller}" cannot be scored.', "None of its labels has a reference."
            continue
        same = {key: best[key] for key in ("labeller", "estimator", "label", "metric")}
        evidence = [
            f"By {wording.ESTIMATORS[best['estimator']]} its accuracy is {_estimate(best, form=percent)}.",
            _against_humans(stored.first(LABELLER_COMPARISONS, **same)),
            f"The assumption: {best['assumption'][0].lower()}{best['assumption'][1:]}",
            best["warning"],
        ]
        yield (
            f'The labeller "{labeller}" is right about {percent(best["value"])} of the time.',
            " ".join(filter(None, evidence)),
        )


def _against_humans(row: Row | None) -> str | None:
    if row is None or row["difference"] is None:
        return None
    verdict = "not clearly different from" if row["verdict"] == "unclear" else f"{row['verdict']} than"
    return (
        f"That is {verdict} a typical annotator: the gap is {points(row['difference'])} points"
        f"{wording.interval(row, points)}."
    )
