"""How well each text sits among those of its majority class (Rousseeuw 1987)."""

import numpy as np
from scipy import sparse

from annomap_assets.analysis.bootstrap import Array, ratio

ROWS_AT_ONCE = 10_000


def silhouette_scores(embeddings: Array, labels: Array) -> Array:
    """Exact silhouettes under cosine distance, in linear time; 0 for a class's only item.

    The rows have unit length, so the mean distance to a class follows from the class's sum.
    """
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    parts = [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(codes), ROWS_AT_ONCE)]
    members = sparse.csc_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    sums = np.zeros((len(sizes), embeddings.shape[1]))
    for part in parts:
        sums += members[:, part] @ embeddings[part].astype(float)
    return np.concatenate([_score(embeddings[part], codes[part], sums, sizes) for part in parts])


def _score(embeddings: Array, codes: Array, sums: Array, sizes: Array) -> Array:
    distances = np.maximum(sizes - embeddings @ sums.T, 0)  # (rows, classes), summed over a class
    own = (np.arange(len(codes)), codes)
    within = ratio(distances[own], sizes[codes] - 1)
    distances[own] = np.inf
    nearest = (distances / sizes).min(axis=1)
    return np.asarray(np.nan_to_num(ratio(nearest - within, np.maximum(nearest, within))))
