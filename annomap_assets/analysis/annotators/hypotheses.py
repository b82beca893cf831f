"""Weighs explanations of one annotator's votes, given what everything else says about their items.

Someone who follows the items gives class k with probability proportional to
expected[k] ** slope * exp(lean * direction[k]). Slopes and leans are summed over on a grid.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp
from typing import Self

import numpy as np
from scipy.special import gammaln

from annomap_assets.analysis.votes import Floats, Integers, normalise, tally

PRIORS = {
    "follows": 0.82,
    "loose": 0.05,
    "topic": 0.04,
    "reversed": 0.01,
    "random": 0.03,
    "constant": 0.03,
    "quit": 0.02,
}
# The priors count for as much as this many annotators, beside what the dataset's own show.
PRIOR_ANNOTATORS = 20
# Someone who gave up has at least this many votes before that point, and as many after it.
FEWEST_ON_A_SIDE = 10
TURNING_POINTS = 20
# The share of those who follow the items whose use of the classes is more than a lean, such as round numbers only.
OWN_HABITS = 0.2
SLOPES = np.array([0.7, 1.0, 1.5, 2.2, -0.8, -1.5])
SLOPE_PRIOR = np.array([0.2, 0.35, 0.3, 0.15])
FORWARD, BACKWARD = slice(0, 4), slice(4, 6)
LEANS = np.linspace(-4, 4, 17)
LEAN_PRIOR = normalise(-0.5 * (LEANS / 1.2) ** 2)[0]
# In log odds: the lean that makes someone strict or lenient, and the change of lean that is dissent.
MARKED_LEAN = 1.0
TOPIC_SHIFT = 3.0
# The leans' prior holds for a direction that was chosen among at most this many.
FEW_DIRECTIONS = 10
SHIFTS = LEAN_PRIOR * (np.abs(LEANS[:, None] - LEANS) >= TOPIC_SHIFT)
SHIFTS /= SHIFTS.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class AnnotatorVotes:
    """One annotator's votes, in the order of their times if `is_timed`."""

    labels: Integers
    expected: Floats  # vote, class: the crowd's shares, judged without this vote
    topics: Integers  # vote; negative where there is none
    direction: Floats  # class: which way a positive lean goes
    is_timed: bool = False


@dataclass(frozen=True)
class Weighing:
    evidence: dict[str, float]  # by hypothesis: the log likelihood of their votes
    leaning: tuple[float, float]  # if they follow: the chance of a marked lean against and along `direction`
    topic: int  # where dissent on a topic is likeliest
    turning_point: int  # after how many votes they are likeliest to have given up

    def chances(self, priors: Mapping[str, float]) -> dict[str, float]:
        """By hypothesis, summing to one."""
        peak = max(self.evidence.values())
        odds = {name: prior * exp(self.evidence[name] - peak) for name, prior in priors.items()}
        total = sum(odds.values())
        return {name: each / total for name, each in odds.items()}

    def without_yardstick(self) -> Self:
        """Where nothing else is known of their items, no vote can tell these explanations apart."""
        alike = ("follows", "loose", "reversed", "random")
        best = max(self.evidence[name] for name in alike)
        return replace(self, evidence=self.evidence | dict.fromkeys(alike, best))


def learn_priors(weighings: Sequence[Weighing]) -> dict[str, float]:
    """How common each kind of annotator is in this dataset, by expectation-maximisation.

    With fixed priors, the many who have few votes would all look as suspect as a busy, careless one.
    """
    evidence = np.array([[each.evidence[name] for name in PRIORS] for each in weighings])
    first = shares = np.array(list(PRIORS.values()))
    for _ in range(30):
        counts = normalise(evidence + np.log(shares))[0].sum(axis=0) + PRIOR_ANNOTATORS * first
        shares = counts / counts.sum()
    return dict(zip(PRIORS, shares.tolist(), strict=True))


def weigh(records: Sequence[AnnotatorVotes], crowd_shares: Floats, directions: int) -> Iterator[Weighing]:
    """For annotators with equally many votes, side by side. Each one's direction is the best of `directions`."""
    labels, classes = np.stack([each.labels for each in records]), len(crowd_shares)
    expected = np.log(np.maximum(np.stack([each.expected for each in records]), 1e-4))
    slopes = SLOPES[:, None, None].astype(expected.dtype)
    tempered = np.exp(expected[:, None] * slopes)  # annotator, slope, vote, class
    given = np.take_along_axis(tempered, labels[:, None, :, None], axis=3)
    direction = np.stack([each.direction for each in records])
    leaning = np.exp(direction[:, :, None] * LEANS)  # annotator, class, lean
    own = np.take_along_axis(leaning, labels[:, :, None], axis=1)[:, None]
    # Anyone can slip, so no single vote is damning.
    chances = 0.99 * given * own / (tempered @ leaning[:, None]) + 0.01 / classes
    by_vote = np.log(chances)  # annotator, slope, vote, lean
    total = by_vote.sum(axis=2)
    follows, follows_evidence = normalise((total[:, FORWARD] + _FORWARD_PRIOR).reshape(len(records), -1))
    counts = tally(np.arange(len(labels)).repeat(labels.shape[1]), labels.ravel(), (len(labels), classes))
    if classes > 2:
        habits = _with_own_habits(tempered[:, FORWARD], labels, counts) + np.log(OWN_HABITS)
        follows_evidence = np.logaddexp(follows_evidence + np.log(1 - OWN_HABITS), habits)
    evidence = {
        "follows": follows_evidence,
        "loose": _log_mean(np.log(0.5 * chances[:, 1:3] + 0.5 / classes).sum(axis=2)),
        "reversed": _log_mean(total[:, BACKWARD]),
        "random": _random(counts, crowd_shares),
        "constant": _constant(counts),
    }
    leans = follows.reshape(len(records), -1, len(LEANS)).sum(axis=1)
    # A grid point on the threshold stands for values on both sides of it.
    marked = np.stack([leans @ np.heaviside(side * LEANS - MARKED_LEAN, 0.5) for side in (-1, 1)])
    # Among many classes, chance alone makes one look favoured. So the prior odds of a lean are shared out.
    share = min(1, FEW_DIRECTIONS / directions)
    against, along = (share * marked / (1 - (1 - share) * marked.sum(axis=0))).tolist()
    for at, (record, votes) in enumerate(zip(records, by_vote.swapaxes(1, 2), strict=True)):
        found = {name: float(values[at]) for name, values in evidence.items()}
        topic, found["topic"] = _topic_dissent(votes, record.topics)
        turning_point, found["quit"] = _giving_up(votes, record, crowd_shares)
        yield Weighing(found, (against[at], along[at]), topic, turning_point)


_FORWARD_PRIOR = np.log(np.outer(SLOPE_PRIOR, LEAN_PRIOR))


def _with_own_habits(tempered: Floats, labels: Integers, counts: Floats) -> Floats:
    """By annotator, the evidence for following the items with odds of their own for the classes.

    Such odds cost here what they cost someone who votes at random, so an odd habit is never evidence of that.
    """
    tempered, wanted = tempered.astype(float), counts[:, None, :, None]
    odds = np.sign(wanted)
    for _ in range(10):  # Until each class is expected as often as they chose it.
        odds = wanted / (tempered.mT @ (1 / (tempered @ odds)))
    given = np.take_along_axis(tempered, labels[:, None, :, None], axis=3) / (tempered @ odds)
    given *= np.take_along_axis(odds / wanted.clip(1), labels[:, None, :, None], axis=2)
    gains = np.log(0.99 * given * labels.shape[1] + 0.01).sum(axis=(2, 3))
    return _own_odds(counts) + normalise(gains + np.log(SLOPE_PRIOR))[1]


def _log_mean(grids: Floats) -> Floats:
    """Averages each annotator's likelihoods: evenly over the slopes, by the prior over the leans."""
    return normalise((grids + np.log(LEAN_PRIOR / grids.shape[1])).reshape(len(grids), -1))[1]


def _topic_dissent(by_vote: Floats, topics: Integers) -> tuple[int, float]:
    """They follow the crowd except on one topic, where they reverse it or lean quite differently."""
    if topics.min() == topics.max():
        return -1, -np.inf
    order = np.argsort(topics, kind="stable")
    names, starts = np.unique(topics[order], return_index=True)
    within = np.add.reduceat(by_vote[order], starts)[names >= 0]  # topic, slope, lean
    rest = (by_vote.sum(axis=0) - within)[:, FORWARD] + _FORWARD_PRIOR
    peak = within.max(axis=(1, 2), keepdims=True)
    likelihood = np.exp(within - peak)
    backward = (likelihood[:, BACKWARD] @ LEAN_PRIOR).mean(axis=1)[:, None, None]
    own_way = np.log((backward + likelihood[:, FORWARD] @ SHIFTS.T) / 2 + 1e-300) + peak
    by_topic, evidence = normalise(normalise((rest + own_way).reshape(len(rest), -1))[1])
    return int(names[names >= 0][by_topic.argmax()]), float(evidence - np.log(len(rest)))


def _giving_up(by_vote: Floats, record: AnnotatorVotes, crowd_shares: Floats) -> tuple[int, float]:
    """They follow the items up to some vote, and ignore them from then on."""
    last = len(by_vote) - FEWEST_ON_A_SIDE
    if not record.is_timed or last < FEWEST_ON_A_SIDE:
        return 0, -np.inf
    points = np.unique(np.linspace(FEWEST_ON_A_SIDE, last, TURNING_POINTS).astype(int))
    before = by_vote[:, FORWARD].cumsum(axis=0)[points - 1] + _FORWARD_PRIOR
    rest = np.array(
        [np.bincount(record.labels[point:], minlength=len(crowd_shares)) for point in points], float
    )
    after = np.logaddexp(_random(rest, crowd_shares), _constant(rest))
    by_point, evidence = normalise(normalise(before.reshape(len(points), -1))[1] + after)
    return int(points[by_point.argmax()]), float(evidence - np.log(2 * len(points)))


def _random(counts: Floats, crowd_shares: Floats) -> Floats:
    """By row of label counts: they ignore the item, and draw labels evenly, as the crowd does, or by their own odds."""
    ways = -counts.sum(axis=1) * np.log(len(crowd_shares)), counts @ np.log(crowd_shares), _own_odds(counts)
    return normalise(np.column_stack(ways) + np.log([0.5, 0.25, 0.25]))[1]


def _own_odds(counts: Floats) -> Floats:
    prior = 2 * counts.shape[1]
    return np.asarray(gammaln(prior) - gammaln(prior + counts.sum(axis=1)) + gammaln(2 + counts).sum(axis=1))


def _constant(counts: Floats) -> Floats:
    """By row of label counts: they ignore the item, and give one label with hardly a slip."""
    slips, classes, counts = np.array([[0.001], [0.02]]), counts.shape[1], counts[:, None]
    others = counts.sum(axis=2, keepdims=True) - counts
    ways = counts * np.log(1 - slips) + others * np.log(slips / (classes - 1))
    return normalise((ways + np.log([[0.8], [0.2]]) - np.log(classes)).reshape(len(counts), -1))[1]
