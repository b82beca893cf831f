"""Recall, precision, F1, kappa, raw agreement and the metrics of a scale, for many confusion tables at once."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from annomap_assets.analysis import bootstrap
from annomap_assets.analysis.votes import Floats, Integers

JEFFREYS = 0.5
ratio = partial(bootstrap.ratio, least=1e-9)  # Sums of weights that should cancel leave rounding error.


@dataclass(frozen=True)
class ConfusionMargins:
    """The diagonal and margins of confusion tables, which are all that the metrics need.

    Each array is (tables, classes). An estimator's first table is its estimate, and the others
    are draws from its uncertainty. An answer that is no class counts in `actual` alone.
    """

    hits: Floats
    said: Floats
    actual: Floats

    @classmethod
    def of(
        cls, boot: bootstrap.Bootstrap, item: Integers, said: Integers, truth: Integers, classes: int
    ) -> Self:
        """In each resample, of the labels that were given to these items."""
        hits, saids, actual = (
            boot.totals(np.ones(rows.sum()), labels[rows], classes, item[rows])
            for labels, rows in [(said, said == truth), (said, said >= 0), (truth, truth >= 0)]
        )
        return cls(hits, saids, actual)

    def cells(self) -> Floats:
        """True and false positives, then false and true negatives, of each class."""
        total = self.actual.sum(axis=1, keepdims=True)
        rest = total - self.said - self.actual + self.hits
        cells = np.stack([self.hits, self.said - self.hits, self.actual - self.hits, rest])
        return np.maximum(cells, 0.0)  # (4, tables, classes)


def class_metrics(cells: Floats) -> dict[str, Floats]:
    """Each class against the rest, from the four cells of its table on the first axis."""
    tp, fp, fn, tn = cells
    return {
        "recall": ratio(tp, tp + fn),
        "precision": ratio(tp, tp + fp),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "kappa": ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "agreement": ratio(tp + tn, tp + fp + fn + tn),
    }


def scale_metrics(tables: Floats, values: Floats) -> dict[str, Floats]:
    """Quadratically weighted kappa, the mean of said less true, and Spearman's r, from (tables, said, true)."""
    shares = ratio(tables, tables.sum(axis=(1, 2), keepdims=True))
    said, true = shares.sum(axis=2), shares.sum(axis=1)
    squares = (values[:, None] - values) ** 2
    by_chance = ((said @ squares) * true).sum(axis=1)
    # Tied ratings share their middle rank.
    said_rank, true_rank = (margin.cumsum(axis=1) - margin / 2 - 0.5 for margin in (said, true))
    spreads = (said * said_rank**2).sum(axis=1) * (true * true_rank**2).sum(axis=1)
    covariance = np.einsum("ts,tsr,tr->t", said_rank, shares, true_rank)
    return {
        "weighted_kappa": 1 - ratio((shares * squares).sum(axis=(1, 2)), by_chance),
        "bias": (said - true) @ values,
        "rank_correlation": ratio(covariance, np.sqrt(spreads)),
    }


def score(tally: ConfusionMargins, rng: np.random.Generator) -> dict[str, Floats]:
    """Every metric as (tables, classes + 1); the last column is over all the classes."""
    cells = tally.cells()
    overall = _overall_metrics(tally, rng)
    undefined = np.full(len(tally.hits), np.nan)
    return {
        metric: np.column_stack([values, overall.get(metric, undefined)])
        for metric, values in class_metrics(_with_prior(cells, rng)).items()
    }


def interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The estimate in the first row, and the 95% interval of the draws below it."""
    estimate = values[0]
    # Weibull's rule covers 95% however few the draws are.
    low, high = np.quantile(values[1:], [0.025, 0.975], axis=0, method="weibull")
    return estimate, np.minimum(low, estimate), np.maximum(high, estimate)


def _with_prior(counts: Floats, rng: np.random.Generator) -> Floats:
    """Jeffreys' prior on the draws: resampling alone would call ten out of ten a certainty."""
    prior = rng.gamma(JEFFREYS, size=counts.shape)
    prior[:, 0] = 0.0
    return counts + prior


def _overall_metrics(tally: ConfusionMargins, rng: np.random.Generator) -> dict[str, Floats]:
    hits, total = tally.hits.sum(axis=1), tally.actual.sum(axis=1)
    right, wrong = _with_prior(np.stack([hits, np.maximum(total - hits, 0.0)]), rng)
    agreement = ratio(right, right + wrong)
    chance = ratio((tally.said * tally.actual).sum(axis=1), total**2)
    return {"agreement": agreement, "kappa": ratio(agreement - chance, 1 - chance)}
