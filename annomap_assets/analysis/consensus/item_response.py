"""The crowd model: a multinomial item response model (Bock 1972) with predictors of the item.

An item is in one of a grid of states, with a prior that its covariates tilt. In state g, annotator j
gives class k with probability proportional to exp(slope[j] * signal[g, k] + bias[j, k]).
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from annomap_assets.analysis.consensus.states import States
from annomap_assets.analysis.votes import Floats, Integers, Votes, slices


class Parameters(NamedTuple):
    """What is fitted. Gradients, prior means and variances have the same layout."""

    slopes: Floats  # annotator
    biases: Floats  # annotator, contrast
    intercepts: Floats  # class
    loadings: Floats  # axis, class
    shape_weights: Floats  # shape
    covariate_weights: Floats  # covariate


@cache
def contrasts(n_classes: int) -> Floats:
    """Orthonormal rows that sum to zero. On a scale the first is a lean, the second a spread."""
    return np.asarray(dct(np.eye(n_classes), axis=0, norm="ortho")[1:])


def normalise(logits: Floats, axis: int = -1) -> tuple[Floats, Floats]:
    """The softmax, computed in place, and the log of its normaliser."""
    # Along a short last axis, numpy's maximum and sum are several times slower than these ways to them.
    is_rows = logits.ndim == 2 and axis == -1
    if is_rows:
        peak = logits[np.arange(len(logits)), logits.argmax(axis=1)][:, None]
    else:
        peak = logits.max(axis=axis, keepdims=True)
    logits -= peak
    np.exp(logits, out=logits)
    total = (
        logits @ np.ones((logits.shape[1], 1), logits.dtype)
        if is_rows
        else logits.sum(axis=axis, keepdims=True)
    )
    logits /= total
    return logits, (np.log(total) + peak).squeeze(axis)


@dataclass(frozen=True)
class Crowd:
    """The model at one value of its parameters. Covariates have the axes item, covariate and state axis."""

    states: States
    parameters: Parameters

    @cached_property
    def signal(self) -> Floats:
        # The intercepts are inside the slope's reach. Outside it, the fit could move every state
        # far from zero, and use the slopes as a second set of biases.
        return self.states.positions @ self.parameters.loadings + self.parameters.intercepts  # state, class

    @cached_property
    def bias(self) -> Floats:
        return self.parameters.biases @ contrasts(self.signal.shape[1])  # annotator, class

    def care(self, enough: float) -> Floats:
        """By annotator, from nearly 0 for one who ignores the items to 1 for any whose slope is `enough`."""
        return np.asarray((self.parameters.slopes / enough).clip(1e-3, 1) ** 2)

    @cached_property
    def log_normalisers(self) -> Floats:
        return np.vstack([self.choices(rows)[1] for rows in self.annotator_blocks()])

    def annotator_blocks(self) -> list[slice]:
        return list(slices(len(self.bias), self.signal.size))

    def choices(self, annotators: slice | Integers) -> tuple[Floats, Floats]:
        """Label probabilities by class, annotator and state, and their log normalisers."""
        slopes = self.parameters.slopes[annotators]
        logits = np.multiply(self.signal.T[:, None, :], slopes[:, None], order="C")
        logits += self.bias[annotators].T[:, :, None]
        return normalise(logits, axis=0)

    def prior(self, covariates: Floats) -> Floats:
        """Unnormalised log probabilities of each item's states, before its votes are seen."""
        return self._logits(covariates, np.empty((len(covariates), 0)))

    def _logits(self, covariates: Floats, counts: Floats) -> Floats:
        """The prior, and what the counts of labels add to it, from a single product."""
        base = self.states.log_prior + self.states.shapes @ self.parameters.shape_weights
        tilt = np.einsum("iha,h->ia", covariates, self.parameters.covariate_weights)
        weights = np.vstack([base, self.states.positions.T, self.signal.T[: counts.shape[1]]])
        return np.asarray(np.hstack([np.ones((len(tilt), 1)), tilt, counts]) @ weights)

    def posterior(self, votes: Votes, covariates: Floats) -> tuple[Floats, Floats]:
        """Each item's state probabilities, and their log normaliser less the votes' biases."""
        return self._posterior(votes, covariates, votes.counts(self.parameters.slopes[votes.annotator]))

    def _posterior(self, votes: Votes, covariates: Floats, counts: Floats) -> tuple[Floats, Floats]:
        joint = self._logits(covariates, counts)
        joint -= votes.voters @ self.log_normalisers
        return normalise(joint)

    def without_each_vote(self, votes: Votes, posterior: Floats) -> Floats:
        """For each vote, its item's state probabilities had that vote not been cast."""
        own = self.parameters.slopes[votes.annotator, None] * self.signal.T[votes.label]
        own -= self.log_normalisers[votes.annotator]
        return normalise(np.log(posterior + 1e-300)[votes.item] - own)[0]

    def shares(self, weights: Floats) -> Floats:
        """By state and class, the share of the vote in a crowd with these annotator weights."""
        total = sum(
            np.einsum("kjg,j->gk", self.choices(rows)[0], weights[rows]) for rows in self.annotator_blocks()
        )
        return np.asarray(total / weights.sum())

    def likelihood(self, votes: Votes, covariates: Floats) -> tuple[float, Parameters]:
        """The log likelihood with the states summed out, and its gradient."""
        blocks = votes.kept_blocks(len(self.signal))
        value = float((votes.by_annotator * self.bias).sum())
        slopes, bias = np.zeros(votes.n_annotators), votes.by_annotator.copy()
        signal, exposure = np.zeros_like(self.signal), np.zeros_like(self.log_normalisers)
        states, covariate_weights = np.zeros(len(signal)), np.zeros(covariates.shape[1])
        for rows, block in blocks:
            counts, known = block.counts(self.parameters.slopes[block.annotator]), covariates[rows]
            posterior, evidence = self._posterior(block, known, counts)
            # Without covariates, all items have the same prior.
            prior, normaliser = normalise(self.prior(known if known.size else known[:1]))
            each = np.full(len(prior), block.n_items / len(prior))
            value += float(evidence.sum() - each @ normaliser)
            states += np.ones(block.n_items) @ posterior - each @ prior
            if known.size:
                surprise = posterior @ self.states.positions - prior @ self.states.positions
                covariate_weights += np.einsum("iha,ia->h", known, surprise)
            exposure += block.voters.T @ posterior
            signal += posterior.T @ counts
            pull = (posterior @ self.signal).take(block.cells)
            slopes += np.bincount(block.annotator, pull, votes.n_annotators)
        for rows in self.annotator_blocks():
            expected = self.choices(rows)[0] * exposure[rows]  # class, annotator, state
            bias[rows] -= expected.sum(axis=2).T
            slopes[rows] -= (expected @ self.signal.T[:, :, None]).sum(axis=(0, 2))
            signal -= (self.parameters.slopes[rows] @ expected).T
        return value, Parameters(
            slopes=slopes,
            biases=bias @ contrasts(votes.n_classes).T,
            intercepts=signal.sum(axis=0),
            loadings=self.states.positions.T @ signal,
            shape_weights=states @ self.states.shapes,
            covariate_weights=covariate_weights,
        )
