"""The alternative annotator test (Calderon, Reichart and Dror 2025).

Each annotator is left out in turn. On each of their items, they and the machine are scored against the
remaining people, and whoever is at least as close wins the item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.panel import MISSING, NO_ANSWER
from annomap_assets.judging.references import has_tie_breaks

EPSILONS = (0.1, 0.15, 0.2)
FEWEST_ITEMS, FEWEST_ADVISED_ANNOTATORS = 30, 3
FALSE_DISCOVERIES = 0.05
# How many times as many items are tried, in search of enough to settle an open case.
GROWTHS = np.geomspace(1.05, 50, 60)


@dataclass(frozen=True)
class _Contests:
    """For each annotator with enough items: how they and the machine fared."""

    sizes: Floats
    gaps: Floats  # The share of items that the annotator won, less the machine's share.
    spreads: Floats  # The gap's standard deviation over items.
    machine_wins: Floats
    items: int

    def rate(self, epsilon: float, growth: float = 1, side: int = 1) -> float:
        """The share of annotators whose gap is shown to be under epsilon, or with side -1 over it."""
        sizes = self.sizes * growth
        t = side * (self.gaps - epsilon) * np.sqrt(sizes) / np.maximum(self.spreads, 1e-12)
        adjusted = stats.false_discovery_control(stats.t.cdf(t, sizes - 1), method="by")
        return float(np.mean(adjusted <= FALSE_DISCOVERIES))

    def verdict(self, epsilon: float, growth: float = 1) -> str:
        if self.rate(epsilon, growth) >= 0.5:
            return "passes"
        return "fails" if self.rate(epsilon, growth, side=-1) > 0.5 else "open"


def replacement_tests(corpus: LabelledCorpus, everyone: LabelledCorpus | None = None) -> Iterator[Row]:
    """The verdict goes by `corpus`. The paper's figures count `everyone`, with the annotators who were left out."""
    commonest, is_tie_broken = np.bincount(corpus.panel.votes.label).argmax(), has_tie_breaks(corpus.panel)
    for machine, said in corpus.panel.machines.items():
        contests = _contests(corpus, said)
        whole = _contests(everyone, everyone.panel.machines[machine]) if everyone else contests
        blind = _contests(corpus, np.where(said == MISSING, MISSING, commonest))
        for epsilon in EPSILONS:
            row: Row = {
                "labeller": machine,
                "epsilon": epsilon,
                "annotators": len(whole.sizes),
                "kept_annotators": len(contests.sizes),
                "n": contests.items,
            }
            if len(whole.sizes):
                row["winning_rate"] = whole.rate(epsilon)
                row["advantage_probability"] = float(whole.machine_wins.mean())
            if not len(contests.sizes):
                reason = (
                    f"The test needs an annotator with {FEWEST_ITEMS} items that the machine and another person "
                    "labelled too. Have three people label the same 50 to 100 items."
                )
                yield row | {"verdict": "untested", "conclusion": reason}
                continue
            verdict = contests.verdict(epsilon)
            growths = (each for each in GROWTHS if contests.verdict(epsilon, each) != "open")
            growth = next(growths, None) if verdict == "open" else None
            more = growth and int(np.ceil((growth - 1) * contests.items))
            outlook = growth and contests.verdict(epsilon, growth)
            needs_no_reading = verdict == blind.verdict(epsilon) == "passes"
            yield row | {
                "kept_winning_rate": contests.rate(epsilon),
                "kept_advantage_probability": float(contests.machine_wins.mean()),
                "passed": verdict == "passes",
                "verdict": verdict,
                "more_items": more,
                "conclusion": _conclusion(verdict, epsilon, more, outlook),
                "warning": _warning(contests, needs_no_reading, is_tie_broken),
                "blind_passes": needs_no_reading,
            }


def _contests(corpus: LabelledCorpus, said: Integers) -> _Contests:
    votes = corpus.panel.votes
    usable = (said[votes.item] != MISSING) & (votes.per_item[votes.item] > 1)
    usable &= np.bincount(votes.annotator, usable)[votes.annotator] >= FEWEST_ITEMS
    item, own = votes.item[usable], votes.label[usable]
    human, machine = (_closeness(corpus, item, own, labels) for labels in (own, said[item]))
    _, coder, sizes = np.unique(votes.annotator[usable], return_inverse=True, return_counts=True)
    gap = np.sign(human - machine)
    gaps, squares, wins = (np.bincount(coder, each) / sizes for each in (gap, gap**2, gap <= 0))
    spreads = np.sqrt((squares - gaps**2).clip(0) * sizes / (sizes - 1))
    return _Contests(sizes.astype(np.float64), gaps, spreads, wins, len(np.unique(item)))


def _closeness(corpus: LabelledCorpus, item: Integers, own: Integers, labels: Integers) -> Floats:
    """Orders labels as the test's score does, against an item's votes without the one that is `own`."""
    votes = corpus.panel.votes
    if (scale := corpus.scale) is not None:
        # The squared distance from the other votes grows with the distance from their mean.
        totals = np.bincount(votes.item, scale[votes.label])[item] - scale[own]
        distances = abs(scale[labels.clip(0)] * (votes.per_item[item] - 1) - totals).round(9)
        return np.where(labels == NO_ANSWER, -np.inf, -distances)
    matches = votes.sparse_counts[item, labels.clip(0)] if len(item) else 0
    return np.where(labels == NO_ANSWER, 0.0, matches - (labels == own))


def _conclusion(verdict: str, epsilon: float, more: float | None, outlook: object) -> str:
    if verdict != "open":
        return f"It {'can' if verdict == 'passes' else 'cannot'} replace an annotator, at a margin of {epsilon:g}."
    start = (
        f"There is too little data to say whether it can replace an annotator, at a margin of {epsilon:g}."
    )
    if not more:
        return f"{start} It is so close to that margin that more items are unlikely to settle it."
    return (
        f"{start} About {more:,} more items, labelled by the same people, should settle it, "
        f"probably as a {'pass' if outlook == 'passes' else 'failure'}."
    )


def _warning(contests: _Contests, blind_passes: bool, is_tie_broken: bool) -> str | None:
    if blind_passes:
        return "Always giving the commonest label would pass too, so check its recall of the rarer classes."
    if is_tie_broken:
        return "Some people voted only where others disagreed, which the test does not allow for."
    if len(contests.sizes) < FEWEST_ADVISED_ANNOTATORS:
        return "The test's authors advise three annotators or more, and fewer had enough items."
    return None
