"""Statistics of ranks, with resampled values that need no ranking again.

A rank is itself an average over the rows, so resampling with the ranks held fixed would give
the wrong spread. Each row's effect on the others' ranks is added to first order (Hoeffding's
projection), which is what DeLong's method does for the area under a ROC curve.
"""

import numpy as np
from scipy.special import ndtr

from annomap_assets.analysis.bootstrap import Array, Bootstrap


class Ranking:
    """One variable's order, with ties at their mid-rank."""

    def __init__(self, values: Array) -> None:
        _, codes, self.ties = np.unique(values, return_inverse=True, return_counts=True)
        self._codes = codes.astype(np.int32)

    def below(self, weights: Array) -> Array:
        """For each row, the weight of the rows under it, and half that of those level with it."""
        level = np.bincount(self._codes, weights)
        return np.asarray((level.cumsum() - level / 2)[self._codes])

    def centred(self) -> Array:
        """Ranks scaled to between -0.5 and 0.5."""
        rows = len(self._codes)
        return np.asarray(((self.ties.cumsum() - self.ties / 2) / rows - 0.5)[self._codes])


def rank_covariance(boot: Bootstrap, x: Ranking, y: Ranking) -> Array:
    u, v = x.centred(), y.centred()
    shifts = boot.mean((x.below(v) + y.below(u)) / len(u))
    return np.asarray(boot.mean(u * v) - (shifts - shifts[0]))


def mann_whitney(boot: Bootstrap, values: Array, first: Array, second: Array) -> tuple[float, float, Array]:
    """U, its two-sided p-value, and the rank-biserial correlation, of two masks of the rows."""
    either = first | second
    ranking, is_first = Ranking(values[either]), first[either]
    m, n = int(first.sum()), int(second.sum())
    wins = boot.mean(ranking.below(~is_first)[is_first] / n, first)
    losses = boot.mean(ranking.below(is_first)[~is_first] / m, second)
    effect = wins - losses + (wins - wins[0]) - (losses - losses[0])
    u = wins[0] * m * n
    rows, ties = m + n, ranking.ties.astype(float)
    variance = m * n / 12 * (rows + 1 - (ties**3 - ties).sum() / (rows * (rows - 1)))
    z = (abs(u - m * n / 2) - 0.5) / np.sqrt(variance) if len(ties) > 1 else 0
    return float(u), min(1.0, float(2 * ndtr(-z))), np.clip(effect, -1, 1)
