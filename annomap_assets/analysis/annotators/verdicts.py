"""Turns the weighed explanations of an annotator's votes into a verdict, in words."""

from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.annotators.hypotheses import PRIORS, AnnotatorVotes, Weighing
from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags

FEWEST_VOTES = 10
# How sure a verdict must be. One that can cost someone their work must be surer.
SURE = 0.9
SURE_OF_SPAM = 0.95
# To be cleared, the votes must cut the prior chance of ignoring the items to a third.
CLEARED = (PRIORS["random"] + PRIORS["constant"]) / 3


@dataclass(frozen=True)
class Wording:
    labels: list[str]
    topics: list[str]


@dataclass(frozen=True)
class Case:
    """All that is known of one annotator."""

    record: AnnotatorVotes
    weighing: Weighing
    is_strict_along: bool  # whether a lean along the record's direction is strict, not lenient
    is_partisan: bool


def judge(case: Case, wording: Wording) -> Row:
    record, chances = case.record, dict(case.weighing.chances)
    # Loose votes are careless or come from a view of one's own, and only a camp can tell which.
    careless = chances["loose"] / 2
    if case.is_partisan:
        chances["loose"], chances["random"], careless = chances["loose"] + chances["random"], 0.0, 0.0
    verdict, probability = _verdict(case, chances)
    shares = np.bincount(record.labels, minlength=len(wording.labels)) / len(record.labels)
    crowd = record.expected.mean(axis=0, dtype=float)
    favourite = int(np.argmax(shares if verdict == "constant" else shares - crowd))
    matches = record.expected.argmax(axis=1) == record.labels
    on_topic = verdict == "dissents" and chances["topic"] > chances["loose"] + chances["reversed"]
    topic = wording.topics[case.weighing.topic] if on_topic else None
    spam = min(1.0, chances["random"] + chances["constant"] + careless)
    by_chance = shares @ np.bincount(record.expected.argmax(axis=1), minlength=len(shares)) / len(matches)
    sentences = [
        _on_topic(case, wording, matches) if on_topic else _finding(verdict, chances, case),
        f"{matches.mean():.0%} of their votes match what the other evidence favours; "
        f"voting blind with the same habits would match {by_chance:.0%}.",
        f'They chose "{wording.labels[favourite]}" {shares[favourite]:.0%} of the time, '
        f"where the crowd would {crowd[favourite]:.0%}.",
        *(
            ["Their camp departs from the crowd on the same items."]
            if case.is_partisan and spam < 0.5
            else []
        ),
        f"The chance that they ignore the items is {_percent(spam)}.",
    ]
    return {
        "verdict": verdict,
        "verdict_probability": None if probability is None else min(1.0, probability),
        "spam_probability": spam,
        "agreement_with_others": float(matches.mean()),
        "lean": max(0.0, float(shares[favourite] - crowd[favourite])),
        "leans_to": wording.labels[favourite],
        "topic": topic,
        "evidence": " ".join(sentences),
    }


def _verdict(case: Case, chances: dict[str, float]) -> tuple[str, float | None]:
    ignores = chances["random"] + chances["constant"]
    dissents = chances["topic"] + chances["reversed"] + chances["loose"]
    if len(case.record.labels) < FEWEST_VOTES:
        return "too few votes", None
    if ignores >= SURE_OF_SPAM:
        is_constant = np.bincount(case.record.labels).max() >= 0.9 * len(case.record.labels)
        return "constant" if is_constant else "random", ignores
    if dissents >= SURE:
        return "dissents", dissents
    if ignores > CLEARED or chances["follows"] < 0.5:
        return "too few votes", None
    lenient, strict = case.weighing.leaning[:: 1 if case.is_strict_along else -1]
    chance, verdict = max((1 - strict - lenient, "reliable"), (strict, "strict"), (lenient, "lenient"))
    return verdict, chance * chances["follows"]


def _on_topic(case: Case, wording: Wording, matches: Flags) -> str:
    record, topic = case.record, wording.topics[case.weighing.topic]
    inside = record.topics == case.weighing.topic
    if matches[inside].mean() < matches[~inside].mean():
        return (
            f'They part from the crowd on "{topic}": {matches[inside].mean():.0%} of {inside.sum():,} votes '
            f"match there, and {matches[~inside].mean():.0%} elsewhere."
        )
    # Their lean changes with the topic, which need not lower their share of matches there.
    chosen = np.eye(len(wording.labels))[record.labels]
    excess = chosen - record.expected
    label = int(np.argmax(excess[inside].mean(axis=0) - excess[~inside].mean(axis=0)))
    there, elsewhere = (
        f"{chosen[part, label].mean():.0%} of {part.sum():,} votes "
        f"(the crowd: {record.expected[part, label].mean():.0%})"
        for part in (inside, ~inside)
    )
    return (
        f'They hold "{topic}" to another standard than the rest. They chose "{wording.labels[label]}" '
        f"in {there} there, and in {elsewhere} elsewhere."
    )


def _finding(verdict: str, chances: dict[str, float], case: Case) -> str:
    if verdict != "dissents":
        return _FINDINGS[verdict]
    if chances["reversed"] > chances["loose"]:
        return "They track the items but reverse the crowd. Check that they read the labels the same way."
    if case.is_partisan:
        return "They often part from the crowd, and not at random."
    return "They follow the items only loosely. The votes cannot tell carelessness from a view of their own."


_LEANS = "They follow the items, but choose one class more readily than the others do."
_FINDINGS = {
    "reliable": "They follow the items, with no clear lean.",
    "strict": _LEANS,
    "lenient": _LEANS,
    "random": "Their votes do not depend on the item.",
    "constant": "They give one label whatever the item.",
    "too few votes": "Their votes are too few, or tell too little, to single out one explanation.",
}


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
