"""Dawid and Skene's (1979) model, fitted under many weightings of the same items at once.

Parameters are one array, (labellers * classes + 1, classes, fits): the log-probability that a
labeller says a class given the true class, and in the last row the log-prevalence.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from annomap_assets.judging.metrics import Floats

MOST_CYCLES = 60
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Mixture:
    patterns: sparse.csr_array  # (patterns, labellers * classes + 1): label counts, then a 1
    weights: Floats  # (patterns, fits)
    prior: Floats  # Pseudo-counts, shaped as the parameters.

    def expect(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Class probabilities (patterns, classes, fits), and each fit's log-posterior."""
        rows, classes, fits = parameters.shape
        joint = (self.patterns @ parameters.reshape(rows, -1)).reshape(-1, classes, fits)
        top = joint.max(axis=1, keepdims=True)
        joint -= top
        np.exp(joint, out=joint)
        total = joint.sum(axis=1, keepdims=True)
        joint /= total
        likelihood = (self.weights * (np.log(total) + top)[:, 0]).sum(axis=0)
        return joint, likelihood + (self.prior * parameters).sum(axis=(0, 1))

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
        second = self.maximise(posterior)
        origin, middle = np.exp(start), np.exp(first)
        step, bend = middle - origin, np.exp(second) - 2 * middle + origin
        length = np.sqrt((step**2).sum(axis=(0, 1)) / ((bend**2).sum(axis=(0, 1)) + 1e-30))
        length = length.clip(1, 100)
        leap = np.maximum(origin + 2 * length * step + length**2 * bend, 0.1 * np.exp(second))
        posterior, reached = self.expect(_normalised(leap))
        return np.where(reached >= to_beat, self.maximise(posterior), second)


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
