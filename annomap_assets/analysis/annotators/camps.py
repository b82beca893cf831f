"""Camps: annotators whose departures from the crowd model go together.

Given an item's state, the model holds its votes to be independent. So with a state drawn from
the posterior, two annotators' residuals are uncorrelated unless they share something more.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.special import ndtr

from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.consensus.states import has_one_axis
from annomap_assets.analysis.votes import Flags, Floats, Integers, normalise, sample

DRAWS = 4
SPLITS = 3
MIXTURES = 16
MOST_RESIDUALS = 8_000_000
MOST_DIVIDES = 3
FEWEST_SHARED_VOTES = 20
SIGNIFICANCE = 0.01
NO_CAMP = -1


@dataclass(frozen=True)
class Camps:
    membership: Integers  # annotator: a camp from 0, the largest first, or NO_CAMP
    is_partisan: Flags  # annotator: whether their camp's departures clearly predict their own
    p_value: float


@dataclass(frozen=True)
class _Residuals:
    matrix: Any  # a column for each annotator, and `depth` rows for each item
    depth: int

    @property
    def n_items(self) -> int:
        return int(self.matrix.shape[0] // self.depth)

    def on_items(self, keep: Flags) -> "_Residuals":
        return _Residuals(self.matrix[np.repeat(keep, self.depth)], self.depth)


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
    pairs = residuals.matrix.sum(axis=1) ** 2 - (residuals.matrix * residuals.matrix).sum(axis=1)
    by_item = pairs.reshape(-1, residuals.depth).sum(axis=1)
    if ndtr(-by_item.sum() / (np.linalg.norm(by_item) + 1e-9)) > SIGNIFICANCE:
        return suspects[:0]
    leanings, errors = _leanings(residuals, np.ones((len(suspects), 1)))
    return suspects[(leanings > errors)[:, 0]]


def _residuals(consensus: Consensus, annotators: Integers) -> _Residuals:
    crowd, classes = consensus.crowd, consensus.votes.n_classes
    scores = np.linspace(-1, 1, classes)[:, None] if has_one_axis(consensus.votes) else np.eye(classes)
    if consensus.votes.has_many_classes:
        # A few random mixtures of the classes keep the residuals' products, on average.
        scores = np.random.default_rng(0).choice([-1, 1], (classes, MIXTURES)) / np.sqrt(MIXTURES)
    depth = DRAWS * scores.shape[1]
    keep = sample(
        consensus.votes.n_items, consensus.votes.n_items * MOST_RESIDUALS // (depth * len(consensus.votes))
    )
    votes, covariates = consensus.votes.on_items(keep), consensus.covariates[keep]
    rng, parts = np.random.default_rng(0), []
    for rows, block in votes.blocks(len(crowd.signal) * DRAWS):
        quantiles = (np.arange(DRAWS) + rng.random((block.n_items, 1))) / DRAWS
        below = crowd.posterior(block, covariates[rows]).cumsum(axis=1)[:, None, :-1]
        states = (below < quantiles[:, :, None]).sum(axis=2)[block.item]  # vote, draw
        slopes = crowd.parameters.slopes[block.annotator, None, None]
        expected = normalise(slopes * crowd.signal[states] + crowd.bias[block.annotator, None])[0]
        values = scores[block.label, None] - expected @ scores
        cells = (block.item[:, None] * depth + np.arange(depth)).ravel(), np.repeat(block.annotator, depth)
        shape = block.n_items * depth, votes.n_annotators
        parts.append(sparse.csr_array((values.ravel(), cells), shape)[:, annotators])
    return _Residuals(sparse.vstack(parts, format="csr"), depth)


def _divides(residuals: _Residuals) -> Floats:
    """The leading eigenvectors of the annotators' residual correlations, which are never formed."""
    matrix = residuals.matrix
    count = matrix.shape[1]
    energy = (matrix * matrix).sum(axis=0)
    scale = (energy + 10 * residuals.depth * energy.sum() / (matrix.nnz + 1) + 1e-9) ** -0.5
    # What everybody shares is no divide, so that direction is taken out.
    common = 1 / scale / np.linalg.norm(1 / scale)

    def multiply(vector: Floats) -> Floats:
        sides = scale * (vector - common * (common @ vector))
        image = scale * (matrix.T @ (matrix @ sides) - energy * sides)
        return np.asarray(image - common * (common @ image) + vector)  # The shift keeps it from being zero.

    operator = LinearOperator((count, count), multiply, dtype=float)
    start = np.random.default_rng(0).normal(size=count)
    vectors = eigsh(operator, min(MOST_DIVIDES, count // 2 - 1), which="LA", v0=start, tol=1e-2)[1]
    return np.asarray(vectors[:, ::-1] * scale[:, None])


def _test_divides(residuals: _Residuals) -> Floats:
    """One-sided p-values that, on the other half of the items, those on one side depart together."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(SPLITS):
        half = rng.random(residuals.n_items) < 0.5
        halves = residuals.on_items(half), residuals.on_items(~half)
        for found_on, tested_on in (halves, halves[::-1]):
            sides, matrix = _divides(found_on), tested_on.matrix
            pairs = (matrix @ sides) ** 2 - (matrix * matrix) @ sides**2
            by_item = pairs.reshape(-1, residuals.depth, sides.shape[1]).sum(axis=1)
            scores.append(by_item.sum(axis=0) / (np.linalg.norm(by_item, axis=0) + 1e-9))
    # The scores overlap, so their mean is held to the spread of a single one.
    return np.asarray(ndtr(-np.mean(scores, axis=0)))


def _leanings(residuals: _Residuals, divides: Floats) -> tuple[Floats, Floats]:
    """The regression of each annotator's residuals on the others' along each divide, with standard errors."""
    cells, count = residuals.matrix.tocoo(), len(divides)
    leanings, errors = np.empty_like(divides), np.empty_like(divides)
    for number, sides in enumerate(divides.T):
        others = (residuals.matrix @ sides)[cells.row] - cells.data * sides[cells.col]
        others /= others.std()
        exposure = np.bincount(cells.col, others**2, count) + residuals.depth
        shape = residuals.n_items, count
        by_vote = sparse.csr_array((cells.data * others, (cells.row // residuals.depth, cells.col)), shape)
        leanings[:, number] = by_vote.sum(axis=0) / exposure
        errors[:, number] = np.sqrt((by_vote * by_vote).sum(axis=0) + residuals.depth) / exposure
    return leanings, errors


def _cluster(leanings: Floats, errors: Floats) -> Integers:
    """One more camp than there are divides. Whoever could well belong to two belongs to none."""
    from sklearn.cluster import KMeans

    variances = errors**2 + np.median(errors) ** 2 / 4
    clusters = KMeans(leanings.shape[1] + 1, n_init=10, random_state=0)
    clusters.fit(leanings, sample_weight=1 / variances.mean(axis=1))
    distances = ((leanings[:, None] - clusters.cluster_centers_) ** 2 / variances[:, None]).sum(axis=2)
    chances = normalise(-distances / 2)[0]
    nearest, is_clear = chances.argmax(axis=1), chances.max(axis=1) > 0.9
    sizes = np.bincount(nearest[is_clear], minlength=chances.shape[1])
    first_members = [np.argmax(is_clear & (nearest == camp)) for camp in range(len(sizes))]
    numbers = np.argsort(np.lexsort((first_members, -sizes)))
    return np.where(is_clear & (sizes[nearest] > 1) & ((sizes > 1).sum() > 1), numbers[nearest], NO_CAMP)
