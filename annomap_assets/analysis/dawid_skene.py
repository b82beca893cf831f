"""Dawid and Skene's (1979) model, fitted under many weightings of the same items at once.

Parameters are one array, (labellers * classes + 1, classes, fits): the log-probability that a
labeller says a class given the true class, and in the last row the log-prevalence.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from annomap_assets.analysis.votes import Floats, Votes

MOST_CYCLES = 60
TOLERANCE = 1e-4
# Keeps a label that an annotator never gave to a class from ruling that class out.
PSEUDO_COUNT = 0.01


@dataclass(frozen=True)
class Mixture:
    patterns: sparse.csr_array  # (patterns, labellers * classes + 1): label counts, then a 1
    weights: Floats  # (patterns, fits)
    prior: Floats  # Pseudo-counts, shaped as the parameters.

    def expect(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Class probabilities (patterns, classes, fits), and each fit's log-likelihood."""
        rows, classes, fits = parameters.shape
        joint = (self.patterns @ parameters.reshape(rows, -1)).reshape(-1, classes, fits)
        # Class by class, since numpy reduces a short axis several times slower.
        top = reduce(np.maximum, joint.swapaxes(0, 1))[:, None].copy()
        joint -= top
        np.exp(joint, out=joint)
        total = np.einsum("pcf->pf", joint)[:, None]
        joint /= total
        return joint, (self.weights * (np.log(total) + top)[:, 0]).sum(axis=0)

    def maximise(self, posterior: Floats) -> Floats:
        mass = (posterior * self.weights[:, None]).reshape(len(posterior), -1)
        counts = (self.patterns.T @ mass).reshape(self.prior.shape)
        return _normalised(counts + self.prior)

    def fit(self, start: Floats) -> Floats:
        """The posterior mode nearest `start`. Each fit stops as soon as it has settled."""
        parameters = np.broadcast_to(start, self.prior.shape).copy()
        moving = np.arange(parameters.shape[2])
        for _ in range(MOST_CYCLES):
            part = replace(self, weights=self.weights[:, moving], prior=self.prior[..., moving])
            before = np.ascontiguousarray(parameters[..., moving])
            parameters[..., moving] = after = part._cycle(before)
            moving = moving[np.abs(np.exp(after) - np.exp(before)).max(axis=(0, 1)) > TOLERANCE]
            if not len(moving):
                break
        return parameters

    def _cycle(self, start: Floats) -> Floats:
        """Two EM steps and a leap along them (SQUAREM; Varadhan and Roland 2008)."""
        first = self.maximise(self.expect(start)[0])
        posterior, to_beat = self.expect(first)
        to_beat += (self.prior * first).sum(axis=(0, 1))
        second = self.maximise(posterior)
        origin, middle = np.exp(start), np.exp(first)
        step, bend = middle - origin, np.exp(second) - 2 * middle + origin
        length = np.sqrt((step**2).sum(axis=(0, 1)) / ((bend**2).sum(axis=(0, 1)) + 1e-30))
        length = length.clip(1, 100)
        leap = np.maximum(origin + 2 * length * step + length**2 * bend, 0.1 * np.exp(second))
        posterior, reached = self.expect(leap := _normalised(leap))
        reached += (self.prior * leap).sum(axis=(0, 1))
        return np.where(reached >= to_beat, self.maximise(posterior), second)


def dawid_skene(votes: Votes, iterations: int = 100, tolerance: float = 1e-5) -> Floats:
    """Each item's class probabilities, by plain expectation-maximisation from the vote shares."""
    classes, ones = votes.n_classes, np.ones((votes.n_items, 1))
    given = votes.by_item(votes.annotator * classes + votes.label, votes.n_annotators * classes)
    prior = np.pad(np.full((given.shape[1], classes, 1), PSEUDO_COUNT), ((0, 1), (0, 0), (0, 0)))
    model = Mixture(sparse.hstack([given, ones], format="csr"), ones, prior)
    counts, previous = votes.counts() + PSEUDO_COUNT, -np.inf
    truth: Floats = (counts / counts.sum(axis=1, keepdims=True))[..., None]
    for _ in range(iterations):
        truth, (likelihood,) = model.expect(model.maximise(truth))
        if abs(likelihood - previous) < tolerance * len(votes):
            break
        previous = likelihood
    return truth[..., 0]


def confusions(parameters: Floats) -> Floats:
    """The labellers' rows, as (labellers, said, true, fits)."""
    _, classes, fits = parameters.shape
    return parameters[:-1].reshape(-1, classes, classes, fits)


def _normalised(counts: Floats) -> Floats:
    counts = counts + 1e-12
    rates = confusions(counts) / confusions(counts).sum(axis=1, keepdims=True)
    prevalence = counts[-1:] / counts[-1].sum(axis=0)
    probabilities: Floats = np.concatenate([rates.reshape(counts[:-1].shape), prevalence])
    return np.log(probabilities)
