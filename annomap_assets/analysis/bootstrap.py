"""Percentile intervals that resample whole items, since the votes on one are not independent.

Every statistic here is a function of sums over items. An estimate is therefore an array: its
value on the data first, then its value in each resample. Arithmetic on such arrays gives the
estimate of a ratio or a difference, correctly paired, and `interval` summarises one.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Where = Array | slice
Row = dict[str, object]

ALL = slice(None)
RESAMPLES = 2000
# Beyond this many items, they are dealt at random into blocks that are resampled whole. That has
# the same expected variance, and costs one pass over the rows whatever the number of resamples.
BLOCKS = 1000
COLUMNS_AT_ONCE = 1000
BAYESIAN_DRAWS, BAYESIAN_BLOCKS = 1000, 500
OUTSIDE = -1
UNDEFINED = np.array([np.nan])


class Bootstrap:
    """Resamples of some rows. `units` holds a hash of each row's item."""

    def __init__(self, units: Array) -> None:
        distinct, codes = np.unique(units, return_inverse=True)
        self.units = len(distinct)
        self.blocks: Array = (codes % BLOCKS).astype(np.int16)
        self.weights = _weights(min(self.units, BLOCKS))

    def total(self, values: Array, where: Where = ALL) -> Array:
        """The sum of `values`, which has one entry for each row that `where` selects."""
        sums = np.bincount(self.blocks[where], values, minlength=self.weights.shape[1])
        return np.asarray(self.weights @ sums)

    def mean(self, values: Array, where: Where = ALL) -> Array:
        return ratio(self.total(values, where), self.total(np.ones(len(values)), where))

    def totals(self, values: Array, columns: Array, width: int, where: Where = ALL) -> Array:
        """The sum of `values` in each of `width` columns: (1 + resamples, width)."""
        return np.asarray(self.weights @ self._by_block(values, columns, width, where))

    def ratios(self, above: Array, below: Array, columns: Array, name: str) -> list[Row]:
        """The interval of sum(above) / sum(below) in each column, however many there are."""
        width = int(columns.max()) + 1
        tops, bottoms = self._by_block(above, columns, width), self._by_block(below, columns, width)
        found = []
        for start in range(0, width, COLUMNS_AT_ONCE):
            part = slice(start, start + COLUMNS_AT_ONCE)
            estimates = ratio(self.weights @ tops[:, part], self.weights @ bottoms[:, part])
            found += [interval(estimate, name) for estimate in estimates.T]
        return found

    def _by_block(self, values: Array, columns: Array, width: int, where: Where = ALL) -> Any:
        from scipy import sparse  # A command that builds nothing starts without it.

        return sparse.csc_array((values, (self.blocks[where], columns)), shape=(self.weights.shape[1], width))


class BayesianBootstrap(Bootstrap):
    """With the weights of Rubin (1981). They leave no item out, so a stratum with a single answer keeps it."""

    def __init__(self, stratum: Array, rng: np.random.Generator) -> None:
        """A row is an item, whose stratum may be OUTSIDE the sample. No block holds items of two strata."""
        sampled = rng.permutation(np.flatnonzero(stratum != OUTSIDE))
        sampled = sampled[np.argsort(stratum[sampled], kind="stable")]
        strata, starts, sizes = np.unique(stratum[sampled], return_index=True, return_counts=True)
        widths = np.minimum(sizes, max(BAYESIAN_BLOCKS // max(len(strata), 1), 100))
        place = np.arange(len(sampled)) - np.repeat(starts, sizes)
        self.units, self.blocks = len(sampled), np.full(len(stratum), OUTSIDE)
        self.blocks[sampled] = np.repeat(widths.cumsum() - widths, sizes) + place % np.repeat(widths, sizes)
        self.block_strata = np.repeat(strata, widths)
        self.weights = np.asfortranarray(rng.standard_exponential((1 + BAYESIAN_DRAWS, widths.sum())))
        self.weights[0] = 1


@lru_cache(maxsize=2)
def _weights(blocks: int) -> Array:
    """How often each block is drawn: (1 + resamples, blocks), the first row all ones."""
    if blocks < 2:
        return np.ones((1, blocks))
    random, counts = np.random.default_rng(0), np.ones((1 + RESAMPLES, blocks), np.uint8)
    for rows in np.array_split(counts[1:], 50):  # All at once would spend longer getting the memory.
        cells = random.integers(blocks, size=rows.shape) + blocks * np.arange(len(rows))[:, None]
        rows[:] = np.bincount(cells.ravel(), minlength=rows.size).reshape(rows.shape)
    # Column-major, which is the layout that a product with a sparse matrix would copy it to.
    return counts.astype(float, order="F")


def ratio(above: Array, below: Array, least: float = 0) -> Array:
    """NaN, without a warning, where there is no more than `least` to divide by."""
    return np.asarray(above / np.where(below > least, below, np.nan))


def point(estimate: Array) -> float | None:
    return float(estimate[0]) if np.isfinite(estimate[0]) else None


def interval(estimate: Array, name: str = "value", prefix: str = "") -> Row:
    """An estimate's value and 95% interval as table columns, null where undefined."""
    resampled = estimate[1:][np.isfinite(estimate[1:])]
    value = point(estimate)
    low = high = None
    if value is not None and len(resampled):
        low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return {name: value, f"{prefix}ci_low": low, f"{prefix}ci_high": high}
