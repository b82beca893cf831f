"""The chance that each annotator gives each class in each state, and the sums of it that the crowd model needs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annomap_assets.analysis.votes import Floats, Integers, normalise, summing


@dataclass(frozen=True)
class Choices:
    """All the chances, held in full."""

    chances: Floats  # class, annotator, state
    log_normalisers: Floats  # annotator, state
    mean_signal: Floats  # annotator, state

    @classmethod
    def of(cls, signal: Floats, slopes: Floats, bias: Floats) -> Self:
        signal, slopes, bias = (np.ascontiguousarray(each.T, np.float32) for each in (signal, slopes, bias))
        logits = signal[:, None, :] * slopes[:, None]
        logits += bias[:, :, None]
        chances, log_normalisers = normalise(logits, axis=0)
        return cls(chances, log_normalisers, np.einsum("kjg,kg->jg", chances, signal))

    def by_state(self, weights: Floats) -> Floats:
        """By state and class, the sum over annotators. `weights` go by annotator and state."""
        return np.asarray(np.einsum("kjg,jg->gk", self.chances, weights.astype(np.float32)), float)

    def by_annotator(self, weights: Floats, annotators: Integers | slice = slice(None)) -> Floats:
        """By annotator and class, the sum over states. The annotators may repeat."""
        chances = self.chances.transpose(1, 0, 2)[annotators]
        return np.asarray(chances @ weights.astype(np.float32, copy=False)[:, :, None], float)[:, :, 0]


@dataclass(frozen=True)
class SparseChoices:
    """The same sums, exactly, where a state moves the odds of only a few classes from the annotator's usual ones."""

    usual: Floats  # annotator, class
    extra: Floats  # annotator, cell: what a state adds to a class's odds
    totals: Floats  # annotator, state: the sum of the odds
    cells: tuple[Integers, Integers]  # each cell's state and class
    log_normalisers: Floats
    mean_signal: Floats

    @classmethod
    def of(cls, lifts: Any, intercepts: Floats, slopes: Floats, bias: Floats) -> Self:
        """`lifts` is the signal less its intercepts, as a sparse matrix."""
        lifts = lifts.tocoo()
        usual, log_usual = normalise(np.outer(slopes, intercepts) + bias)
        before = usual[:, lifts.col]
        extra = before * np.expm1(np.outer(slopes, lifts.data).clip(-30, 60))
        by_state = summing(lifts.row, lifts.shape[0])
        totals = 1 + extra @ by_state
        signal = (extra * (intercepts[lifts.col] + lifts.data) + before * lifts.data) @ by_state
        signal += (usual @ intercepts)[:, None]
        log_normalisers = np.ascontiguousarray(np.log(totals) + log_usual[:, None], np.float32)
        return cls(usual, extra, totals, lifts.coords, log_normalisers, signal / totals)

    def by_state(self, weights: Floats) -> Floats:
        weights = weights / self.totals
        sums = weights.T @ self.usual
        sums[self.cells] += np.einsum("jc,jc->c", weights[:, self.cells[0]], self.extra)
        return sums

    def by_annotator(self, weights: Floats, annotators: Integers | slice = slice(None)) -> Floats:
        weights, (states, classes) = weights / self.totals[annotators], self.cells
        extra = (weights[:, states] * self.extra[annotators]) @ summing(classes, self.usual.shape[1])
        return np.asarray(weights.sum(axis=1, keepdims=True) * self.usual[annotators] + extra)
