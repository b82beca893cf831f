"""Camps: annotators whose departures from the crowd model go together.

Given an item's state, the model holds its votes to be independent. So with a state drawn from
the posterior, two annotators' residuals are uncorrelated unless they share something more.
"""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.special import ndtr

from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.consensus.states import has_one_axis
from annomap_assets.analysis.votes import Flags, Floats, Integers, Votes, normalise, row_dots, sample

DRAWS = 4
SPLITS = 3
MIXTURES = 16
MOST_RESIDUALS = 8_000_000
MOST_DIVIDES = 3
FEWEST_SHARED_VOTES = 20
SIGNIFICANCE = 0.01
HOPELESS = 0.5  # Splits share their items, so after a score this low the rest seldom reach significance.
NO_CAMP = -1


@dataclass(frozen=True)
class Camps:
    membership: Integers  # annotator: a camp from 0, the largest first, or NO_CAMP
    is_partisan: Flags  # annotator: whether their camp's departures clearly predict their own
    p_value: float


@dataclass(frozen=True)
class _Residuals:
    votes: Votes
    values: Floats  # vote, then draw and class

    @cached_property
    def squares(self) -> Floats:
        return row_dots(self.values, self.values)

    def on_items(self, keep: Flags) -> "_Residuals":
        return _Residuals(self.votes.on_items(keep), self.values[keep[self.votes.item]])

    def by_annotator(self, of_votes: Floats) -> Floats:
        return np.asarray(np.bincount(self.votes.annotator, of_votes, self.votes.n_annotators), float)

    def summed(self, sides: Floats) -> Floats:
        """By item, with a weight for each annotator."""
        weights = sides.astype(np.float32).take(self.votes.annotator)
        return np.asarray(self.votes.by_item(np.arange(len(weights)), len(weights), weights) @ self.values)

    def with_others(self, sides: Floats) -> Floats:
        """For each vote, its residuals times the weighted sum of the others' on its item."""
        products = row_dots(self.values, self.summed(sides).take(self.votes.item, axis=0))
        return np.asarray(products - self.squares * sides.take(self.votes.annotator))

    def score(self, sides: Floats) -> float:
        """In standard errors, how far those on one side depart together."""
        pairs = np.bincount(self.votes.item, self.with_others(sides) * sides.take(self.votes.annotator))
        return float(pairs.sum() / (np.linalg.norm(pairs) + 1e-9))


def find_camps(consensus: Consensus) -> Camps:
    """Spectral clustering along those divides which hold on items that were not used to find them."""
    votes = consensus.votes
    membership, is_partisan = np.full(votes.n_annotators, NO_CAMP), np.zeros(votes.n_annotators, bool)
    shared = np.bincount(votes.annotator, votes.per_item[votes.item] > 1, votes.n_annotators)
    busy = np.flatnonzero(shared >= FEWEST_SHARED_VOTES)
    if len(busy) < 4:
        return Camps(membership, is_partisan, 1.0)
    residuals = _residuals(consensus, busy)
    p_values = _test_divides(residuals)
    count = int(np.cumprod(p_values < SIGNIFICANCE).sum())
    if count:
        leanings, errors = _leanings(residuals, _divides(residuals)[:, :count])
        membership[busy] = _cluster(leanings, errors)
        is_partisan[busy] = (np.abs(leanings) > 4 * errors).any(axis=1) & (membership[busy] != NO_CAMP)
    return Camps(membership, is_partisan, float(p_values[0]))


def siding_together(consensus: Consensus, suspects: Integers) -> Integers:
    """Those of the suspects who depart from the crowd on the same items, as careless people would not.

    A small camp in a large crowd is too faint for `find_camps`, and each member alone looks careless.
    """
    if len(suspects) < 2:
        return suspects[:0]
    residuals = _residuals(consensus, suspects)
    if ndtr(-residuals.score(np.ones(len(suspects)))) > SIGNIFICANCE:
        return suspects[:0]
    leanings, errors = _leanings(residuals, np.ones((len(suspects), 1)))
    return suspects[(leanings > errors)[:, 0]]


def _residuals(consensus: Consensus, annotators: Integers) -> _Residuals:
    crowd, every = consensus.crowd, consensus.votes
    classes = every.n_classes
    scores = np.linspace(-1, 1, classes)[:, None] if has_one_axis(every) else np.eye(classes)
    if every.has_many_classes:
        # A few random mixtures of the classes keep the residuals' products, on average.
        scores = np.random.default_rng(0).choice([-1, 1], (classes, MIXTURES)) / np.sqrt(MIXTURES)
    depth = DRAWS * scores.shape[1]
    keep = sample(every.n_items, every.n_items * MOST_RESIDUALS // (depth * len(every)))
    votes, covariates = every.on_items(keep), consensus.covariates[keep]
    is_chosen, rng, parts = np.isin(np.arange(votes.n_annotators), annotators), np.random.default_rng(0), []
    slopes, signal, bias, mixed = (
        each.astype(np.float32) for each in (crowd.parameters.slopes, crowd.signal, crowd.bias, scores)
    )
    for rows, block in votes.blocks(len(signal) * DRAWS):
        quantiles = (np.arange(DRAWS) + rng.random((block.n_items, 1))) / DRAWS
        below = crowd.posterior(block, covariates[rows]).cumsum(axis=1)[:, None, :-1]
        own = block.where(is_chosen[block.annotator])
        states = (below < quantiles[:, :, None]).sum(axis=2)[own.item]  # vote, draw
        logits = slopes[own.annotator, None, None] * signal[states] + bias[own.annotator, None]
        expected = normalise(logits.reshape(-1, classes))[0] @ mixed
        parts.append(np.tile(mixed[own.label], DRAWS) - expected.reshape(-1, depth))
    votes = votes.where(is_chosen[votes.annotator])
    numbers = np.searchsorted(annotators, votes.annotator)
    return _Residuals(replace(votes, annotator=numbers, n_annotators=len(annotators)), np.vstack(parts))


def _divides(residuals: _Residuals) -> Floats:
    """The leading eigenvectors of the annotators' residual correlations, which are never formed."""
    count, energy = residuals.votes.n_annotators, residuals.by_annotator(residuals.squares)
    scale = (energy + 10 * energy.sum() / max(len(residuals.votes), 1) + 1e-9) ** -0.5
    # What everybody shares is no divide, so that direction is taken out.
    common = 1 / scale / np.linalg.norm(1 / scale)

    def multiply(vector: Floats) -> Floats:
        sides = scale * (vector - common * (common @ vector))
        image = scale * residuals.by_annotator(residuals.with_others(sides))
        return np.asarray(image - common * (common @ image) + vector)  # The shift keeps it from being zero.

    operator = LinearOperator((count, count), multiply, dtype=float)
    start = np.random.default_rng(0).normal(size=count)
    vectors = eigsh(operator, min(MOST_DIVIDES, count // 2 - 1), which="LA", v0=start, tol=1e-2)[1]
    return np.asarray(vectors[:, ::-1] * scale[:, None])


def _test_divides(residuals: _Residuals) -> Floats:
    """One-sided p-values that, on the other half of the items, those on one side depart together."""
    # Synthetic data is often made with the seed 0, and its disputed items would then all be in one half.
    rng, scores = np.random.default_rng([0, len(residuals.votes)]), []
    for _ in range(SPLITS):
        half = rng.random(residuals.votes.n_items) < 0.5
        halves = residuals.on_items(half), residuals.on_items(~half)
        for found_on, tested_on in (halves, halves[::-1]):
            scores.append([tested_on.score(sides) for sides in _divides(found_on).T])
        if np.mean(scores, axis=0)[0] < HOPELESS:
            break
    # The scores overlap, so their mean is held to the spread of a single one.
    return np.asarray(ndtr(-np.mean(scores, axis=0)))


def _leanings(residuals: _Residuals, divides: Floats) -> tuple[Floats, Floats]:
    """The regression of each annotator's residuals on the others' along each divide, with standard errors."""
    votes, depth = residuals.votes, residuals.values.shape[1]
    leanings, errors = np.empty_like(divides), np.empty_like(divides)
    for number, sides in enumerate(divides.T):
        others = residuals.summed(sides)[votes.item] - residuals.values * sides[votes.annotator, None]
        others /= others.std()
        exposure = residuals.by_annotator(row_dots(others, others)) + depth
        by_vote = row_dots(residuals.values, others)
        leanings[:, number] = residuals.by_annotator(by_vote) / exposure
        errors[:, number] = np.sqrt(residuals.by_annotator(by_vote**2) + depth) / exposure
    return leanings, errors


def _cluster(leanings: Floats, errors: Floats) -> Integers:
    """One more camp than there are divides. Whoever could well belong to two belongs to none."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    variances = errors**2 + np.median(errors) ** 2 / 4
    clusters = KMeans(leanings.shape[1] + 1, n_init=10, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # All may lean alike.
        clusters.fit(leanings, sample_weight=1 / variances.mean(axis=1))
    distances = ((leanings[:, None] - clusters.cluster_centers_) ** 2 / variances[:, None]).sum(axis=2)
    chances = normalise(-distances / 2)[0]
    nearest, is_clear = chances.argmax(axis=1), chances.max(axis=1) > 0.9
    sizes = np.bincount(nearest[is_clear], minlength=chances.shape[1])
    first_members = [np.argmax(is_clear & (nearest == camp)) for camp in range(len(sizes))]
    numbers = np.argsort(np.lexsort((first_members, -sizes)))
    return np.where(is_clear & (sizes[nearest] > 1) & ((sizes > 1).sum() > 1), numbers[nearest], NO_CAMP)
