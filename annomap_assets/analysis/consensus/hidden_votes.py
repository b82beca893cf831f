"""The hidden-votes test: show a method a few votes on each item, and score it on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from scipy.optimize import minimize

from annomap_assets.analysis.bootstrap import Bootstrap, Row, interval, ratio
from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.dawid_skene import dawid_skene
from annomap_assets.analysis.votes import Flags, Floats, Integers, Votes, normalise, sample

FEWEST_SCORED = 30
# Dawid-Skene has a rate for each annotator and pair of classes. With more of them than this, it is left out.
MOST_RATES = 10_000_000
# AUROC is computed from this many quantiles of the suspicion, so that it can be resampled by sums.
SUSPICION_LEVELS = 1000

Scores = dict[str, Floats]  # by metric: the value, then its bootstrap resamples


@dataclass(frozen=True)
class Prediction:
    probabilities: Floats  # item, class
    suspicion: Floats  # item: higher where the visible majority is likelier to be contradicted


class HiddenVotes:
    """Scores predictions made from the visible votes."""

    def __init__(self, visible: Votes, hidden: Votes) -> None:
        self.visible, self.hidden = visible, hidden
        seen, self._unseen = visible.counts(), hidden.counts()
        self.majority: Integers = seen.argmax(axis=1)
        self.is_scored: Flags = hidden.per_item > 0
        self.is_ranked: Flags = self.is_scored & (2 * seen.max(axis=1) > visible.per_item)
        is_decided = 2 * self._unseen.max(axis=1) > hidden.per_item
        self.is_contradicted: Flags = is_decided & (self._unseen.argmax(axis=1) != self.majority)
        self._bootstrap = Bootstrap(np.flatnonzero(self.is_scored))

    def predict(self, consensus: Consensus, reviewers: int) -> Prediction:
        forecast = consensus.forecast(self.majority, np.full(self.visible.n_items, reviewers))
        return Prediction(forecast.probabilities, forecast.overturned)

    def baselines(self) -> dict[str, Prediction]:
        shares = self.visible.counts() / self.visible.per_item[:, None]
        found = {"vote_share": self.calibrate(shares)}
        if self.visible.n_annotators * self.visible.n_classes**2 <= MOST_RATES:
            found["dawid_skene"] = self.calibrate(dawid_skene(self.visible))
        return found

    def calibrate(self, probabilities: Floats) -> Prediction:
        """Flatters a baseline: fits it to the hidden votes themselves, and ranks by whichever is better."""
        rows = np.flatnonzero(self.is_scored)
        rows = rows[sample(len(rows), 50_000)]
        features = np.stack([probabilities, np.log(np.clip(probabilities, 1e-6, 1)) / 10], axis=2)
        some, counts = features[rows], self._unseen[rows]

        def loss(weights: Floats) -> tuple[float, Floats]:
            fitted = normalise(some @ weights[:2] + weights[2:])[0]
            error = (fitted * counts.sum(axis=1, keepdims=True) - counts) / counts.sum()
            gradient = np.concatenate([np.einsum("ik,ikf->f", error, some), error.sum(axis=0)])
            return float(-(counts * np.log(fitted + 1e-300)).sum() / counts.sum()), gradient

        weights = minimize(loss, np.zeros(2 + self.visible.n_classes), jac=True, method="L-BFGS-B").x
        calibrated = normalise(features @ weights[:2] + weights[2:])[0]
        doubts = (1 - each[np.arange(len(each)), self.majority] for each in (probabilities, calibrated))
        return Prediction(calibrated, max(doubts, key=lambda doubt: self._auroc(doubt[self.is_ranked])[0]))

    def score(self, prediction: Prediction) -> Scores:
        losses = -(self._unseen * np.log(np.maximum(prediction.probabilities, 1e-12))).sum(axis=1)
        total = self._bootstrap.total
        log_loss = ratio(total(losses[self.is_scored]), total(self.hidden.per_item[self.is_scored]))
        return {"log_loss": log_loss, "auroc": self._auroc(prediction.suspicion[self.is_ranked])}

    def _auroc(self, suspicion: Floats) -> Floats:
        levels = min(SUSPICION_LEVELS, len(suspicion) + 1)
        level = np.searchsorted(np.sort(suspicion), suspicion) * levels // max(len(suspicion), 1)
        is_hit, where = self.is_contradicted[self.is_ranked], self.is_ranked[self.is_scored]
        hits, misses = (
            self._bootstrap.totals(kind.astype(float), level, levels, where) for kind in (is_hit, ~is_hit)
        )
        wins = (hits * (misses.cumsum(axis=1) - misses / 2)).sum(axis=1)
        return ratio(wins, hits.sum(axis=1) * misses.sum(axis=1))

    def score_rows(self, predictions: dict[str, Prediction]) -> list[Row]:
        """Every method's scores, and their paired differences from the one named "consensus"."""
        scores = {method: self.score(prediction) for method, prediction in predictions.items()}
        counts = {"log_loss": int(self.is_scored.sum()), "auroc": int(self.is_ranked.sum())}
        rows = []
        for method, metric in product(scores, counts):
            value = scores[method][metric]
            row = {"method": method, "metric": metric, "n": counts[metric], **interval(value)}
            if method != "consensus":
                row |= interval(scores["consensus"][metric] - value, "difference", "difference_")
            if row["value"] is None:
                row["reason"] = "The hidden votes contradict none of the visible majorities, or all of them."
            rows.append(row | {"visible_votes": int(self.visible.per_item.max())})
        return rows

    def yield_rows(self, consensus: Consensus, ours: Prediction, budgets: Sequence[float]) -> list[Row]:
        """The queue's forecast for panels of the size of each item's hidden one, and what they did."""
        forecast = consensus.forecast(self.majority, np.clip(self.hidden.per_item, 1, 99)).overturned
        ranked = np.flatnonzero(self.is_ranked)
        queue = ranked[np.argsort(-ours.suspicion[ranked], kind="stable")]
        tops = {budget: queue[: int(np.ceil(round(budget * len(queue), 6)))] for budget in budgets}
        return [
            {
                "budget": budget,
                "items": len(top),
                "expected_changes": float(forecast[top].sum()),
                "observed_changes": int(self.is_contradicted[top].sum()),
            }
            for budget, top in tops.items()
        ]


def hide_votes(dealt: pl.DataFrame, codebook: Codebook) -> HiddenVotes:
    """Shows each item's first three votes by `turn`, or fewer where too few items have a fourth."""
    shown = next((count for count in (3, 2) if (dealt["turn"] == count + 1).sum() >= FEWEST_SCORED), 1)
    is_visible = pl.col("turn") <= shown
    return HiddenVotes(*(codebook.encode(dealt.lazy().filter(side)) for side in (is_visible, ~is_visible)))
