"""The crowd model: a multinomial item response model (Bock 1972) with predictors of the item.

An item is in one of a grid of states, with a prior that its covariates tilt. In state g, annotator j
gives class k with probability proportional to exp(slope[j] * signal[g, k] + bias[j, k]).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from annomap_assets.analysis.consensus.choices import Choices, SparseChoices
from annomap_assets.analysis.consensus.states import States
from annomap_assets.analysis.votes import Floats, Votes, normalise


class Parameters(NamedTuple):
    """What is fitted. Gradients, prior means and variances have the same layout."""

    slopes: Floats  # annotator
    biases: Floats  # annotator, contrast
    intercepts: Floats  # class
    loadings: Floats  # one for each of the states' `loaded`
    shape_weights: Floats  # shape
    covariate_weights: Floats  # covariate


@dataclass(frozen=True)
class Crowd:
    """The model at one value of its parameters. Covariates have the axes item, covariate and state axis."""

    states: States
    parameters: Parameters

    @cached_property
    def _lifts(self) -> Any:
        states = self.states
        loadings = sparse.coo_array((self.parameters.loadings, states.loaded))
        return states.positions @ (loadings if states.is_sparse else loadings.toarray())

    @cached_property
    def signal(self) -> Floats:
        # The intercepts are inside the slope's reach. Outside it, the fit could move every state
        # far from zero, and use the slopes as a second set of biases.
        return np.asarray(self._lifts + self.parameters.intercepts)  # state, class

    @cached_property
    def _signal_by_class(self) -> Floats:
        return np.ascontiguousarray(self.signal.T, np.float32)

    @cached_property
    def bias(self) -> Floats:
        return np.asarray(self.parameters.biases @ self.states.contrasts)  # annotator, class

    def care(self, enough: float) -> Floats:
        """By annotator, from nearly 0 for one who ignores the items to 1 for any whose slope is `enough`."""
        return np.asarray((self.parameters.slopes / enough).clip(1e-3, 1) ** 2)

    @cached_property
    def choices(self) -> Choices | SparseChoices:
        slopes = self.parameters.slopes
        if self.states.is_sparse:
            return SparseChoices.of(self._lifts, self.parameters.intercepts, slopes, self.bias)
        return Choices.of(self.signal, slopes, self.bias)

    @cached_property
    def _log_prior(self) -> Floats:
        return np.asarray(self.states.log_prior + self.states.shapes @ self.parameters.shape_weights)

    def prior(self, covariates: Floats) -> Floats:
        """Unnormalised log probabilities of each item's states. Without covariates, one row serves all items."""
        if not covariates.size:
            return self._log_prior[None].copy()
        tilt = np.einsum("iha,h->ia", covariates, self.parameters.covariate_weights)
        return np.asarray(self._log_prior + tilt @ self.states.positions.T)

    def posterior(self, votes: Votes, covariates: Floats) -> Floats:
        """Each item's state probabilities."""
        return normalise(self._joint(votes, self.prior(covariates), self._counts(votes)))[0].astype(float)

    def _counts(self, votes: Votes) -> Any:
        return votes.count_matrix(self.parameters.slopes.astype(np.float32)[votes.annotator])

    def _joint(self, votes: Votes, prior: Floats, counts: Any) -> Floats:
        """The log probability of each item's states with its votes, less the votes' biases."""
        joint: Floats = counts @ self._signal_by_class
        joint -= votes.voters @ self.choices.log_normalisers
        joint += prior.astype(np.float32)
        return joint

    def without_each_vote(self, votes: Votes, covariates: Floats) -> Floats:
        """For each vote, its item's state probabilities had that vote not been cast."""
        joint = self._joint(votes, self.prior(covariates), self._counts(votes))[votes.item]
        slopes = self.parameters.slopes.astype(np.float32)
        joint -= slopes[votes.annotator, None] * self._signal_by_class[votes.label]
        joint += self.choices.log_normalisers[votes.annotator]
        return normalise(joint)[0]

    def shares(self, weights: Floats) -> Floats:
        """By state and class, the share of the vote in a crowd with these annotator weights."""
        return self.choices.by_state(np.outer(weights / weights.sum(), np.ones(len(self.signal))))

    def likelihood(self, votes: Votes, covariates: Floats) -> tuple[float, Parameters]:
        """The log likelihood with the states summed out, and its gradient."""
        value, slopes = float(np.vdot(votes.by_annotator, self.bias)), np.zeros(votes.n_annotators)
        signal, exposure = np.zeros(self.signal.T.shape), np.zeros(self.choices.log_normalisers.shape)
        states, covariate_weights = np.zeros(len(self.signal)), np.zeros(covariates.shape[1])
        # Each block adds to a sum by class and state, so with many classes the blocks are longer.
        for rows, block in votes.kept_blocks(min(len(self.signal), 200)):
            counts, known = self._counts(block), covariates[rows]
            prior = self.prior(known)
            posterior, evidence = normalise(self._joint(block, prior, counts))
            prior, normaliser = normalise(prior)
            each = np.full(len(prior), block.n_items / len(prior))
            value += float(evidence.sum(dtype=float) - each @ normaliser)
            states += np.ones(block.n_items, np.float32) @ posterior - each @ prior
            if known.size:
                moved = (posterior - prior) @ self.states.positions
                covariate_weights += np.einsum("iha,ia->h", known, moved)
            exposure += block.voters.T @ posterior
            signal += counts.T @ posterior
            pull = block.products(posterior, self._signal_by_class)
            slopes += np.bincount(block.annotator, pull, votes.n_annotators)
        signal = signal.T - self.choices.by_state(self.parameters.slopes[:, None] * exposure)
        return value, Parameters(
            slopes=slopes - np.vecdot(exposure, self.choices.mean_signal),
            biases=(votes.by_annotator - self.choices.by_annotator(exposure)) @ self.states.contrasts.T,
            intercepts=signal.sum(axis=0),
            loadings=(self.states.positions.T @ signal)[self.states.loaded],
            shape_weights=states @ self.states.shapes,
            covariate_weights=covariate_weights,
        )

    def information(self, votes: Votes, covariates: Floats) -> Parameters:
        """The diagonal of the Fisher information, as sums of squared scores."""
        total, (axes, classes) = [np.zeros_like(part) for part in self.parameters], self.states.loaded
        positions = self.states.positions
        for rows, block in votes.blocks(len(self.signal) * (1 if self.states.is_sparse else votes.n_classes)):
            posterior = self.posterior(block, covariates[rows])
            surprise = posterior - normalise(self.prior(covariates[rows]))[0]
            own = posterior.astype(np.float32)[block.item]
            by_class = -self.choices.by_annotator(own, block.annotator)
            by_class[np.arange(len(block)), block.label] += 1
            excess = self._signal_by_class[block.label] - self.choices.mean_signal[block.annotator]
            slopes = np.vecdot(own, excess)
            np.add.at(total[0], block.annotator, slopes.astype(float) ** 2)
            np.add.at(total[1], block.annotator, (by_class @ self.states.contrasts.T) ** 2)
            by_item = np.add.reduceat(by_class**2, block.starts[:-1])
            total[2] += by_item.sum(axis=0)
            # This only sets the size of the loadings' steps, so an item's mean position will do.
            total[3] += ((posterior @ positions)[:, axes] ** 2 * by_item[:, classes]).sum(axis=0)
            total[4] += ((surprise @ self.states.shapes) ** 2).sum(axis=0)
            by_covariate = np.einsum("iha,ia->ih", covariates[rows], surprise @ positions)
            total[5] += (by_covariate**2).sum(axis=0)
        return Parameters(*total)
