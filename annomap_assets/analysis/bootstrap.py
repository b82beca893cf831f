"""Percentile intervals that resample whole items, since the votes on one are not independent.

Every statistic here is a function of sums over items. An estimate is therefore an array: its
value on the data first, then its value in each resample. Arithmetic on such arrays gives the
estimate of a ratio or a difference, correctly paired, and `interval` summarises one.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
Where = Array | slice
Row = dict[str, object]

ALL = slice(None)
RESAMPLES = 2000
# Beyond this many items, they are dealt at random into blocks that are resampled whole. That has
# the same expected variance, and costs one pass over the rows whatever the number of resamples.
BLOCKS = 2000
COLUMNS_AT_ONCE = 1000


class Bootstrap:
    """Resamples of some rows. `units` holds a hash of each row's item."""

    def __init__(self, units: Array) -> None:
        distinct, codes = np.unique(units, return_inverse=True)
        self.units = len(distinct)
        self._blocks = (codes % BLOCKS).astype(np.int16)
        self._weights = _weights(min(self.units, BLOCKS))

    def total(self, values: Array, where: Where = ALL) -> Array:
        """The sum of `values`, which has one entry for each row that `where` selects."""
        sums = np.bincount(self._blocks[where], values, minlength=self._weights.shape[1])
        return np.asarray(self._weights @ sums)

    def mean(self, values: Array, where: Where = ALL) -> Array:
        return ratio(self.total(values, where), self.total(np.ones(len(values)), where))

    def totals(self, values: Array, columns: Array, width: int, where: Where = ALL) -> Array:
        """The sum of `values` in each of `width` columns: (1 + resamples, width)."""
        cells = (self._blocks[where], columns)
        sums = sparse.csc_array((values, cells), shape=(self._weights.shape[1], width))
        return np.asarray(self._weights @ sums)

    def ratios(self, above: Array, below: Array, columns: Array, name: str) -> list[Row]:
        """The interval of sum(above) / sum(below) in each column, however many there are."""
        tops, bottoms = (sparse.csc_array((values, (self._blocks, columns))) for values in (above, below))
        found = []
        for start in range(0, tops.shape[1], COLUMNS_AT_ONCE):
            part = slice(start, start + COLUMNS_AT_ONCE)
            estimates = ratio(self._weights @ tops[:, part], self._weights @ bottoms[:, part])
            found += [interval(estimate, name) for estimate in estimates.T]
        return found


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


def ratio(above: Array, below: Array) -> Array:
    """NaN, without a warning, where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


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
