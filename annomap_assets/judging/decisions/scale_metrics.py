"""How closely ratings follow a reference, from many confusion tables (tables, said, true) at once."""

import numpy as np

from annomap_assets.analysis.votes import Floats
from annomap_assets.judging.metrics import ratio


def scale_metrics(tables: Floats, values: Floats) -> dict[str, Floats]:
    """Quadratically weighted kappa, the mean of said less true, and Spearman's correlation."""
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
