"""Weighs explanations of one annotator's votes, given what everything else says about their items.

Someone who follows the items gives class k with probability proportional to
expected[k] ** slope * exp(lean * direction[k]). Slopes and leans are summed over on a grid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from annomap_assets.analysis.consensus.item_response import normalise
from annomap_assets.analysis.votes import Floats, Integers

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
        joint = np.array([self.evidence[name] + np.log(prior) for name, prior in priors.items()])
        return dict(zip(priors, normalise(joint)[0].tolist(), strict=True))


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


def weigh(record: AnnotatorVotes, crowd_shares: Floats) -> Weighing:
    chances = _label_chances(record)  # vote, slope, lean
    by_vote = np.log(chances)
    total = by_vote.sum(axis=0)
    follows, follows_evidence = normalise((total[FORWARD] + _FORWARD_PRIOR).ravel())
    half_random = np.log(0.5 * chances[:, 1:3] + 0.5 / len(crowd_shares)).sum(axis=0)
    topic, topic_evidence = _topic_dissent(by_vote, record.topics)
    counts = np.bincount(record.labels, minlength=len(crowd_shares))
    turning_point, quit_evidence = _giving_up(by_vote, record, crowd_shares)
    evidence = {
        "follows": _with_any_habits(record, counts, float(follows_evidence)),
        "loose": _log_mean(half_random),
        "topic": topic_evidence,
        "reversed": _log_mean(total[BACKWARD]),
        "random": _random(counts, crowd_shares),
        "constant": _constant(counts),
        "quit": quit_evidence,
    }
    leans = follows.reshape(-1, len(LEANS)).sum(axis=0)
    # A grid point on the threshold stands for values on both sides of it.
    against, along = (float(leans @ np.heaviside(side * LEANS - MARKED_LEAN, 0.5)) for side in (-1, 1))
    return Weighing(evidence, (against, along), topic, turning_point)


_FORWARD_PRIOR = np.log(np.outer(SLOPE_PRIOR, LEAN_PRIOR))


def _label_chances(record: AnnotatorVotes) -> Floats:
    tempered = np.maximum(record.expected, 1e-4)[:, None, :] ** SLOPES[:, None]  # vote, slope, class
    leaning = np.exp(np.outer(record.direction, LEANS))  # class, lean
    given = tempered[np.arange(len(tempered)), :, record.labels][:, :, None] * leaning[record.labels][:, None]
    normalisers = (tempered.reshape(-1, len(leaning)) @ leaning).reshape(given.shape)
    # Anyone can slip, so no single vote is damning.
    return np.asarray(0.99 * given / normalisers + 0.01 / len(leaning))


def _with_any_habits(record: AnnotatorVotes, counts: Integers, leaning: float) -> float:
    """The evidence for following the items, with a lean or with odds of one's own.

    Such odds cost here what they cost someone who votes at random, so an odd habit is never evidence of that.
    """
    if len(counts) == 2:
        return leaning
    used = np.flatnonzero(counts)
    tempered = np.maximum(record.expected[:, used], 1e-4) ** SLOPES[FORWARD, None, None]  # slope, vote, class
    chances = tempered / tempered.sum(axis=2, keepdims=True)
    for _ in range(10):  # Until each class is expected as often as they chose it.
        chances *= counts[used] / chances.sum(axis=1, keepdims=True)
        chances /= chances.sum(axis=2, keepdims=True)
    given = chances[:, np.arange(len(record.labels)), np.searchsorted(used, record.labels)]
    gains = np.log(0.99 * given * counts.sum() / counts[record.labels] + 0.01).sum(axis=1)
    own = _own_odds(counts) + normalise(gains + np.log(SLOPE_PRIOR))[1]
    return float(np.logaddexp(leaning + np.log(1 - OWN_HABITS), own + np.log(OWN_HABITS)))


def _log_mean(grid: Floats) -> float:
    """Averages likelihoods by slope and lean: evenly over the slopes, by the prior over the leans."""
    return float(normalise((grid + np.log(LEAN_PRIOR / len(grid))).ravel())[1])


def _topic_dissent(by_vote: Floats, topics: Integers) -> tuple[int, float]:
    """They follow the crowd except on one topic, where they reverse it or lean quite differently."""
    order = np.argsort(topics, kind="stable")
    names, starts = np.unique(topics[order], return_index=True)
    if len(names) < 2:
        return -1, -np.inf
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
    rest = (np.bincount(record.labels[point:], minlength=len(crowd_shares)) for point in points)
    after = [np.logaddexp(_random(counts, crowd_shares), _constant(counts)) for counts in rest]
    by_point, evidence = normalise(normalise(before.reshape(len(points), -1))[1] + after)
    return int(points[by_point.argmax()]), float(evidence - np.log(2 * len(points)))


def _random(counts: Integers, crowd_shares: Floats) -> float:
    """They ignore the item, and draw labels evenly, or as the crowd does, or by odds of their own."""
    ways = np.array([-counts.sum() * np.log(len(counts)), counts @ np.log(crowd_shares), _own_odds(counts)])
    return float(normalise(ways + np.log([0.5, 0.25, 0.25]))[1])


def _own_odds(counts: Integers) -> float:
    return float(
        gammaln(2 * len(counts)) - gammaln(2 * len(counts) + counts.sum()) + gammaln(2 + counts).sum()
    )


def _constant(counts: Integers) -> float:
    """They ignore the item, and give one label with hardly a slip."""
    slips, classes = np.array([[0.001], [0.02]]), len(counts)
    ways = counts * np.log(1 - slips) + (counts.sum() - counts) * np.log(slips / (classes - 1))
    return float(normalise((ways + np.log([[0.8], [0.2]]) - np.log(classes)).ravel())[1])
