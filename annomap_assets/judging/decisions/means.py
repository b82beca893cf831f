"""Weighted means over items, with the linearised variance that lets two of them be compared in pairs."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from annomap_assets.analysis.votes import Floats

LEVEL = 0.05


@dataclass(frozen=True)
class Mean:
    value: float
    influence: Floats  # (items,), what each item adds to the error
    n: int
    unit: float
    """The least that one label can be off by. One such surprise is allowed for, so ten of ten is no certainty."""

    @classmethod
    def of(cls, totals: Floats, weights: Floats, unit: float) -> "Mean | None":
        """From each item's weighted total and its weight. None with fewer than two items."""
        if (n := int(np.count_nonzero(weights))) < 2:
            return None
        value = float(totals.sum() / weights.sum())
        return cls(value, (totals - value * weights) / weights.sum(), n, unit)

    def __sub__(self, other: "Mean") -> "Mean":
        value, influence = self.value - other.value, self.influence - other.influence
        return Mean(value, influence, min(self.n, other.n), self.unit)

    @property
    def error(self) -> float:
        variance = self.influence @ self.influence * self.n / (self.n - 1)
        return float(np.sqrt(variance + (self.unit / self.n) ** 2))

    def interval(self, tests: int = 1) -> tuple[float, float]:
        """All of `tests` such intervals hold together 95% of the time (Bonferroni)."""
        reach = float(stats.t.isf(LEVEL / 2 / tests, self.n - 1)) * self.error
        return self.value - reach, self.value + reach

    def p_value(self, tests: int) -> float:
        """Against zero, two-sided, and corrected as the interval is."""
        return min(1.0, 2 * tests * float(stats.t.sf(abs(self.value) / self.error, self.n - 1)))
