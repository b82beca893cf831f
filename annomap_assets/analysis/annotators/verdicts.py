"""Turns the weighed explanations of an annotator's votes into a verdict, in words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.annotators.hypotheses import PRIORS, AnnotatorVotes, Weighing
from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS

FEWEST_VOTES = 10
# How sure a verdict must be. One that can cost someone their work must be surer.
SURE = 0.9
SURE_OF_SPAM = 0.95
# From here on, someone is worth a look, and no more. Amid camps, whose members look alike, it takes SURE.
SUSPECT = 0.6
# Nobody is called reliable whose chance of ignoring the items is higher.
UNCLEARED = 0.15
VOTES_TO_CHECK = 10
# The share of loose annotators who are careless, and do not hold a view of their own. Only a camp can tell
# which, so it is higher where there is none.
CARELESS_AMID_CAMPS, CARELESS = 0.5, 0.9
SUSPECTING = ("probably random", "probably careless")
DOUBTING = ACCUSING_VERDICTS + SUSPECTING


@dataclass(frozen=True)
class Setting:
    """What all of a dataset's annotators are judged in."""

    labels: list[str]
    topics: list[str]
    priors: Mapping[str, float]
    has_camps: bool


@dataclass(frozen=True)
class Case:
    """All that is known of one annotator."""

    record: AnnotatorVotes
    weighing: Weighing
    is_strict_along: bool  # whether a lean along the record's direction is strict, not lenient
    is_partisan: bool  # whether their camp's departures clearly predict their own
    is_in_camp: bool
    shared_votes: int  # on items that someone else labelled too


def judge(case: Case, setting: Setting) -> Row:
    record, chances = case.record, case.weighing.chances(setting.priors)
    careless = chances["loose"] * (CARELESS_AMID_CAMPS if setting.has_camps else CARELESS)
    if case.is_partisan:
        chances["loose"], chances["random"], careless = chances["loose"] + chances["random"], 0.0, 0.0
    spam = min(1.0, chances["random"] + chances["constant"] + chances["quit"] + careless)
    verdict, probability = _verdict(case, chances, spam, setting)
    shares = np.bincount(record.labels, minlength=len(setting.labels)) / len(record.labels)
    crowd = record.expected.mean(axis=0, dtype=float)
    favourite = int(np.argmax(shares if verdict == "constant" else shares - crowd))
    favoured = record.expected.argmax(axis=1)
    matches = favoured == record.labels
    agreement = float(np.count_nonzero(matches) / len(matches))
    on_topic = verdict == "dissents" and chances["topic"] > chances["loose"] + chances["reversed"]
    topic = setting.topics[case.weighing.topic] if on_topic else None
    by_chance = shares @ np.bincount(favoured, minlength=len(shares)) / len(matches)
    sentences = [
        _on_topic(case, setting, matches) if on_topic else _finding(verdict, chances, case, matches),
        f"{agreement:.0%} of their votes match what the other evidence favours; "
        f"voting blind with the same habits would match {by_chance:.0%}.",
        f'They chose "{setting.labels[favourite]}" {shares[favourite]:.0%} of the time, '
        f"where the crowd would {crowd[favourite]:.0%}.",
    ]
    if case.is_partisan and spam < 0.5:
        sentences.append("Others depart from the crowd on the same items, which points to a shared view.")
    sentences.append(f"The chance that they ignore the items is {_percent(spam)}.")
    if verdict in DOUBTING:
        sentences.append(f"Check their {VOTES_TO_CHECK} least likely votes first.")
    return {
        "verdict": verdict,
        "verdict_probability": None if probability is None else min(1.0, probability),
        "spam_probability": spam,
        "agreement_with_others": agreement,
        "lean": max(0.0, float(shares[favourite] - crowd[favourite])),
        "leans_to": setting.labels[favourite],
        "topic": topic,
        "evidence": " ".join(sentences),
    }


def _verdict(
    case: Case, chances: dict[str, float], spam: float, setting: Setting
) -> tuple[str, float | None]:
    ignores = chances["random"] + chances["constant"]
    dissents = chances["topic"] + chances["reversed"] + chances["loose"]
    if len(case.record.labels) < FEWEST_VOTES:
        return "too few votes", None
    # An accusation must hold under the fixed priors too, or a few spammers would make others look guilty.
    fixed = case.weighing.chances(PRIORS)
    if min(ignores, fixed["random"] + fixed["constant"]) >= SURE_OF_SPAM:
        is_constant = np.bincount(case.record.labels).max() >= 0.9 * len(case.record.labels)
        return "constant" if is_constant else "random", ignores
    if chances["quit"] >= SURE_OF_SPAM:
        return "gave up", chances["quit"]
    if spam >= (SURE if setting.has_camps else SUSPECT) and not case.is_in_camp:
        return "probably random" if ignores > spam / 2 else "probably careless", spam
    if dissents >= SURE:
        return "dissents", dissents
    # To be cleared, the votes must cut the prior chance of ignoring the items to a third.
    is_doubted = ignores > (setting.priors["random"] + setting.priors["constant"]) / 3 or spam > UNCLEARED
    if is_doubted or chances["follows"] < 0.5 or case.shared_votes < FEWEST_VOTES:
        return "too few votes", None
    lenient, strict = case.weighing.leaning[:: 1 if case.is_strict_along else -1]
    chance, verdict = max((1 - strict - lenient, "reliable"), (strict, "strict"), (lenient, "lenient"))
    return verdict, chance * chances["follows"]


def _on_topic(case: Case, setting: Setting, matches: Flags) -> str:
    record, topic = case.record, setting.topics[case.weighing.topic]
    inside = record.topics == case.weighing.topic
    if matches[inside].mean() < matches[~inside].mean():
        return (
            f'They part from the crowd on "{topic}": {matches[inside].mean():.0%} of {inside.sum():,} votes '
            f"match there, and {matches[~inside].mean():.0%} elsewhere."
        )
    # Their lean changes with the topic, which need not lower their share of matches there.
    chosen = record.labels[:, None] == np.arange(len(setting.labels))
    excess = chosen - record.expected
    label = int(np.argmax(excess[inside].mean(axis=0) - excess[~inside].mean(axis=0)))
    there, elsewhere = (
        f"{chosen[part, label].mean():.0%} of {part.sum():,} votes "
        f"(the crowd: {record.expected[part, label].mean():.0%})"
        for part in (inside, ~inside)
    )
    return (
        f'They hold "{topic}" to another standard than the rest. They chose "{setting.labels[label]}" '
        f"in {there} there, and in {elsewhere} elsewhere."
    )


def _finding(verdict: str, chances: dict[str, float], case: Case, matches: Flags) -> str:
    if verdict == "gave up":
        point = case.weighing.turning_point
        return (
            f"They followed the items for about their first {point:,} votes, of which {matches[:point].mean():.0%} "
            f"match the other evidence, and then stopped: {matches[point:].mean():.0%} of the rest match."
        )
    if verdict != "dissents":
        return FINDINGS[verdict]
    if chances["reversed"] > chances["loose"]:
        return "They track the items but reverse the crowd. Check that they read the labels the same way."
    if case.is_partisan:
        return "They often part from the crowd, and not at random."
    return "They follow the items only loosely. The votes cannot tell carelessness from a view of their own."


_LEANS = "They follow the items, but choose one class more readily than the others do."
FINDINGS = {
    "reliable": "They follow the items, with no clear lean.",
    "strict": _LEANS,
    "lenient": _LEANS,
    "random": "Their votes do not depend on the item.",
    "constant": "They give one label whatever the item.",
    "gave up": "They followed the items at first, and then stopped.",
    "probably random": "Their votes probably do not depend on the item, but that is not certain.",
    "probably careless": "They probably skip reading some of the items, though they may hold a view of their own.",
    "too few votes": "Their votes are too few, or tell too little, to single out one explanation.",
}


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"
