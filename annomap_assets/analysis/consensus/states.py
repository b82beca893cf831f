"""The states that an item can be in. Summing over them integrates its latent position out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from annomap_assets.analysis.votes import Floats, Integers, Votes

SCALE_POINTS = 29
MOST_CONFUSED_PAIRS = 15
# With many classes, each raises the odds of at most this many others: those that are most often given with it.
MOST_CONFUSABLE = 12


@dataclass(frozen=True)
class States:
    """A grid of positions, how they first map to class logits, and the prior's possible shapes."""

    positions: Any  # state, axis
    loaded: tuple[Integers, ...]  # The pairs of an axis and a class that have a loading.
    loadings: Floats
    log_prior: Floats  # state
    shapes: Any  # state, shape: added to the log prior with standard normal weights
    contrasts: Any  # contrast, class: the directions of an annotator's biases

    @property
    def is_sparse(self) -> bool:
        """With many classes, the matrices are."""
        return bool(sparse.issparse(self.positions))


def states_for(votes: Votes) -> States:
    return _scale(votes.n_classes) if has_one_axis(votes) else _corners(votes)


def has_one_axis(votes: Votes) -> bool:
    return votes.is_ordinal or votes.n_classes == 2


def _scale(n_classes: int) -> States:
    """Points on a line, under a normal prior that can shift, widen and grow bumps."""
    line = np.linspace(-3.5, 3.5, SCALE_POINTS)[:, None]
    bumps = np.exp(-0.5 * ((line - np.linspace(-3, 3, 9)) / 0.6) ** 2)
    loaded = np.ones((1, n_classes)).nonzero()
    loadings = np.sqrt(n_classes - 1) * np.linspace(-1, 1, n_classes)
    shapes = np.hstack([line, line**2 / 2, bumps])
    return States(line, loaded, loadings, -0.5 * line[:, 0] ** 2, shapes, _contrasts(n_classes))


def _contrasts(n_classes: int) -> Floats:
    """Orthonormal cosines that sum to zero. On a scale the first is a lean, the second a spread."""
    angles = np.outer(np.arange(1, n_classes), np.arange(n_classes) + 0.5) * np.pi / n_classes
    return np.asarray(np.sqrt(2 / n_classes) * np.cos(angles))


def _corners(votes: Votes) -> States:
    """Each class at several strengths, and mixtures of the classes most often given together."""
    eye = np.eye(votes.n_classes)
    strengths = (0.5, 1.0, 1.6, 2.5) if votes.n_classes <= 10 else (1.0, 2.0)
    first, second = (eye[side] for side in _confused_pairs(votes))
    kinds = [np.zeros((1, votes.n_classes)), *(strength * eye for strength in strengths)]
    kinds += [np.vstack([1.8 * first + 1.4 * second, 1.4 * first + 1.8 * second])]
    kinds += [1.6 * (first + second)]
    positions = np.vstack(kinds)
    sizes = np.array([len(kind) for kind in kinds])
    kind = np.repeat(np.eye(len(kinds)), sizes, axis=0)
    shapes = np.hstack([2 * kind, 2 * (positions > 0), 0.5 * np.eye(len(positions))])
    if votes.has_many_classes:
        positions, shapes, contrasts = map(sparse.csr_array, (positions, shapes, eye))
        loaded = (eye + _confusable(votes)).nonzero()
    else:
        contrasts, loaded = _contrasts(votes.n_classes), np.ones_like(eye).nonzero()
    loadings = (2 + 0.5 * np.log(votes.n_classes)) * eye[loaded]
    return States(positions, loaded, loadings, -np.log(kind @ np.maximum(sizes, 1)), shapes, contrasts)


def _confusable(votes: Votes) -> Floats:
    """By class, the others that share clearly more items with it than chance would bring."""
    is_given = votes.sparse_counts.sign()
    together = (is_given.T @ is_given).toarray()
    np.fill_diagonal(together, 0)
    chance = np.outer(together.sum(axis=0), together.sum(axis=0)) / max(together.sum(), 1)
    excess = together - chance - 3 * np.sqrt(chance)
    return np.asarray(excess > np.sort(excess)[:, [-1 - MOST_CONFUSABLE]].clip(1))


def _confused_pairs(votes: Votes) -> Floats:
    counts = votes.by_item(votes.label, votes.n_classes)
    together = sparse.triu(counts.T @ counts, k=1).tocsr().sorted_indices().tocoo()
    most = np.argsort(-together.data, kind="stable")[:MOST_CONFUSED_PAIRS]
    return np.array([together.row[most], together.col[most]])
