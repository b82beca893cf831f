"""Each item's score on an interval scale: a vote is the item's score, plus its annotator's bias, plus noise.

Scores and biases are crossed random effects, fitted by variational EM. Annotators who follow the items count
equally, because weighting them by their noise took the scores further from experts' on real data.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.stats import norm
from scipy.stats import t as student

from annomap_assets.analysis.votes import Floats, Integers

TOLERANCE = 0.1  # of the votes' range
OUTLYING = 3  # standard deviations
_ROUNDS, _SETTLED = 200, 1e-5
# Items differ in how far they divide people, so an item's own spread is mixed with this many votes' worth of the usual.
_PRIOR_VOTES = 4


@dataclass(frozen=True)
class Ratings:
    """The votes, sorted by item and annotator, beside their numbers in those orders."""

    frame: pl.DataFrame
    item: Integers
    annotator: Integers
    value: Floats

    @classmethod
    def of(cls, votes: pl.DataFrame) -> Self:
        """From rows of item_id, rater and value."""
        frame = votes.sort("item_id", "rater")
        item, annotator = (
            frame[name].rank("dense").cast(pl.Int32).to_numpy() - 1 for name in ("item_id", "rater")
        )
        return cls(frame, item, annotator, frame["value"].to_numpy())

    def without(self, raters: pl.Series) -> Self:
        """An item that nobody else has rated keeps their votes."""
        if raters.is_empty():
            return self
        is_theirs = pl.col("rater").is_in(raters.implode())
        return self.of(self.frame.filter(~is_theirs | is_theirs.all().over("item_id")))

    @cached_property
    def per_item(self) -> Integers:
        return np.bincount(self.item)

    def item_means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.item, values) / self.per_item, float)

    def of_the_others(self, values: Floats) -> Floats:
        """For each vote, the mean over the item's other votes, or NaN."""
        others = self.per_item[self.item] - 1
        totals = np.bincount(self.item, values)[self.item] - values
        return np.asarray(totals / np.where(others, others, np.nan))


@dataclass(frozen=True)
class Fit:
    scores: Floats
    biases: Floats
    noise: float
    """The variance of a vote."""
    spread: float
    """The variance of the scores."""
    bias_variances: Floats


def fit(ratings: Ratings) -> Fit:
    item, annotator, per_item = ratings.item, ratings.annotator, ratings.per_item
    workloads, total = np.bincount(annotator), float(ratings.value.var())
    scores, biases = ratings.item_means(ratings.value), np.zeros(len(workloads))
    if per_item.max() == 1 or not total:
        return Fit(scores, biases, 0, total, biases)
    least = 1e-9 * total
    noise, spread, bias_spread, centre = total / 2, total / 2, total / 10, float(scores.mean())
    for _ in range(_ROUNDS):
        before, variances = scores, 1 / (per_item / noise + 1 / spread)
        scores = centre + np.bincount(item, ratings.value - biases[annotator] - centre) * variances / noise
        bias_variances = 1 / (workloads / noise + 1 / bias_spread)
        biases = np.bincount(annotator, ratings.value - scores[item]) * bias_variances / noise
        # The crowd as a whole has no bias: the scores are on its scale.
        shift = biases.mean()
        scores, biases = scores + shift, biases - shift
        centre, residuals = float(scores.mean()), ratings.value - scores[item] - biases[annotator]
        noise = max(least, float((residuals**2 + variances[item] + bias_variances[annotator]).mean()))
        spread = max(least, float(((scores - centre) ** 2 + variances).mean()))
        bias_spread = max(least, float((biases**2 + bias_variances).mean()))
        if np.abs(scores - before).max() < _SETTLED * total**0.5:
            break
    return Fit(scores, biases, noise, spread, bias_variances)


@dataclass(frozen=True)
class Uncertainty:
    """How far each item's score may be off, given some number of votes."""

    noise: Floats
    """The variance of a vote on the item."""
    freedom: Integers
    """The degrees of freedom of that estimate."""
    spread: float
    width: float

    @classmethod
    def of(cls, ratings: Ratings, found: Fit, unvoted: int = 0) -> Self:
        """So many items with no vote come last."""
        values = ratings.value - found.biases[ratings.annotator]
        squares = np.bincount(ratings.item, (values - ratings.item_means(values)[ratings.item]) ** 2)
        freedom = ratings.per_item - 1 + _PRIOR_VOTES
        # The prior's scale is such that its mean is the usual noise.
        noise = (squares + (_PRIOR_VOTES - 2) * found.noise) / freedom
        noise += ratings.item_means(found.bias_variances[ratings.annotator])
        return cls(
            np.pad(noise, (0, unvoted), "mean"),
            np.pad(freedom, (0, unvoted), constant_values=_PRIOR_VOTES),
            found.spread,
            float(np.ptp(ratings.value)),
        )

    def variance(self, votes: Integers) -> Floats:
        total = np.maximum(votes * self.spread + self.noise, np.finfo(float).tiny)
        return np.asarray(self.noise * self.spread / total)

    def chance_off(self, votes: Integers, moved: Floats | float = 0) -> Floats:
        """For a score that has been moved so far from the estimate."""
        error = np.maximum(np.sqrt(self.variance(votes)), 1e-100)
        tails = (
            student.sf((TOLERANCE * self.width + side * moved) / error, self.freedom) for side in (-1, 1)
        )
        return np.asarray(sum(tails) * (self.width > 0)).clip(0, 1)


def score_frame(every: Ratings, ratings: Ratings, trusted: pl.DataFrame) -> pl.DataFrame:
    """The rows of `item_scores`, from the `ratings` that count. `trusted` has item_id and value."""
    found = fit(ratings)
    n, uncertainty = ratings.per_item, Uncertainty.of(ratings, found)
    low, high = float(ratings.value.min()), float(ratings.value.max())
    error = np.sqrt(uncertainty.variance(n))
    margin = student.ppf(0.975, uncertainty.freedom) * error if n.max() > 1 else np.full(len(n), np.nan)
    estimates = {"score": found.scores, "ci_low": found.scores - margin, "ci_high": found.scores + margin}
    # The final label is the score, kept within the range of the item's votes.
    ends = (each.reduceat(ratings.value, n.cumsum() - n) for each in (np.minimum, np.maximum))
    labels = found.scores.clip(*ends)
    # With no second vote anywhere, nothing is known of the noise.
    off = uncertainty.chance_off(n, labels - found.scores) if n.max() > 1 else np.full(len(n), 0.5)
    value, given = pl.col("value"), pl.col("value").is_not_null()
    return (
        ratings.frame.group_by("item_id", maintain_order=True)
        .agg(spread=value.std())
        .with_columns(mean=every.item_means(every.value), votes=every.per_item)
        .with_columns(
            *(pl.Series(name, each.clip(low, high)).fill_nan(None) for name, each in estimates.items()),
            probability_off=pl.Series(off),
        )
        .join(trusted.select("item_id", "value"), on="item_id", how="left")
        .with_columns(
            *(value.fill_null(pl.col(name)).alias(name) for name in estimates),
            probability_off=pl.when(given).then(0).otherwise("probability_off"),
            is_trusted=given,
        )
    )


def outlier_frame(ratings: Ratings, found: Fit) -> pl.DataFrame:
    """The rows of `outlying_votes`. It takes two other votes to tell which one is the odd one."""
    values = ratings.value - found.biases[ratings.annotator]
    others, means = ratings.per_item[ratings.item] - 1, ratings.of_the_others(values)
    squares = (others * (ratings.of_the_others(values**2) - means**2)).clip(0)
    # The usual noise is taken from the median gap, which the outliers themselves do not widen.
    gaps = np.abs(values - means) / np.sqrt(1 + 1 / np.maximum(others, 1))
    typical = (np.nanmedian(gaps) / norm.ppf(0.75)) ** 2 if others.any() else 0
    usual = max(typical, found.noise / 2)
    deviations = gaps / np.sqrt((squares + _PRIOR_VOTES * usual) / (others + _PRIOR_VOTES - 1) + 1e-100)
    is_far = np.abs(values - means) > 2 * TOLERANCE * np.ptp(ratings.value)
    rows = ratings.frame.with_columns(others=means, deviations=deviations).rename({"rater": "annotator_id"})
    return rows.filter((others >= 2) & is_far & (deviations >= OUTLYING))
