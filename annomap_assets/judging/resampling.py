"""The Bayesian bootstrap (Rubin 1981) of a stratified sample of items.

Items are resampled, not votes: the votes on one item are not independent.
"""

from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.metrics import ConfusionMargins
from annomap_assets.judging.panel import MISSING, NO_ANSWER

DRAWS = 1000
# Past this many items, random blocks of them share a weight, which keeps the cost flat.
BLOCKS = 500


@dataclass(frozen=True)
class Resamples:
    """The weight of each item in the estimate (the first row) and in each draw."""

    block: Integers  # (items,), MISSING outside the sample
    weights: Floats  # (1 + DRAWS, blocks)

    def tally(
        self, item: Integers, said: Integers, truth: Integers, classes: int
    ) -> tuple[ConfusionMargins, int]:
        """Weighted confusion tables of the labels whose truth is known, and their number."""
        known = (truth != MISSING) & (self.block[item] != MISSING)
        block, said, truth = self.block[item[known]], said[known], truth[known]
        blocks, right = self.weights.shape[1], said == truth
        hits, saids, actual = (
            self.weights @ cross_count(rows, columns, blocks, classes)
            for rows, columns in [(block[right], said[right]), (block, said), (block, truth)]
        )
        return ConfusionMargins(hits, saids, actual), len(block)


def cross_count(rows: Integers, columns: Integers, height: int, width: int) -> Floats:
    """How often each pair of a row and a column occurs, as (height, width). NO_ANSWER has no column."""
    counts = np.bincount((rows * width + columns)[columns != NO_ANSWER], minlength=height * width)
    return counts.reshape(height, width).astype(np.float64)


def resample(stratum: Integers, rng: np.random.Generator) -> tuple[Resamples, Integers, Floats]:
    """Unscaled weights for the items with a stratum; each block's stratum; and its size."""
    block = np.full(len(stratum), MISSING)
    sampled = rng.permutation(np.flatnonzero(stratum != MISSING))
    sampled = sampled[np.argsort(stratum[sampled], kind="stable")]
    strata, starts, sizes = np.unique(stratum[sampled], return_index=True, return_counts=True)
    widths = np.minimum(sizes, max(BLOCKS // max(len(strata), 1), 100))
    place = np.arange(len(sampled)) - np.repeat(starts, sizes)
    block[sampled] = np.repeat(widths.cumsum() - widths, sizes) + place % np.repeat(widths, sizes)
    weights = rng.standard_exponential((1 + DRAWS, widths.sum()))
    weights[0] = 1.0
    block_sizes = np.bincount(block[sampled]).astype(np.float64)
    return Resamples(block, weights), np.repeat(strata, widths), block_sizes
