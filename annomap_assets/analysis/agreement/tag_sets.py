"""Krippendorff's alpha on sets of tags, by the distances of Jaccard and of Passonneau (2006, MASI)."""

from collections.abc import Callable

import numpy as np
import polars as pl

from annomap_assets.analysis.agreement.coefficients import UNPAIRED, rows_of
from annomap_assets.analysis.bootstrap import Array, Bootstrap, Row, ratio
from annomap_assets.analysis.votes import slices

Distance = Callable[[Array, Array, Array], Array]
"""From how many tags two sets share, and how many each has."""


def _jaccard(shared: Array, one: Array, other: Array) -> Array:
    union = one + other - shared
    return np.asarray((union - shared) / np.maximum(union, 1))


def _masi(shared: Array, one: Array, other: Array) -> Array:
    is_equal, is_subset = shared == np.maximum(one, other), shared == np.minimum(one, other)
    monotonicity = np.select([is_equal, is_subset], [1, 2 / 3], 1 / 3)
    return np.asarray(1 - (1 - _jaccard(shared, one, other)) * monotonicity)


DISTANCES: dict[str, Distance] = {"alpha_jaccard": _jaccard, "alpha_masi": _masi}


def set_alphas(item_ids: pl.Series, ticks: Array) -> list[Row]:
    """`ticks` has a row per vote and a column per tag."""
    is_paired = item_ids.is_duplicated().to_numpy()
    if not is_paired.any():
        return rows_of(dict.fromkeys(DISTANCES, UNPAIRED))
    sets, codes = np.unique(ticks[is_paired], axis=0, return_inverse=True)
    sets = sets.astype(np.float32)
    sizes = sets.sum(axis=1, dtype=float)
    cells = (
        pl.DataFrame({"unit": item_ids.filter(is_paired).hash(), "set": codes.ravel()})
        .group_by("unit", "set")
        .agg(n=pl.len().cast(pl.Float64))
        .with_columns(votes=pl.col("n").sum().over("unit"))
        .sort("unit", "set")
    )
    pairs = cells.join(cells, on="unit", maintain_order="left_right")
    first, second = pairs["set"].to_numpy(), pairs["set_right"].to_numpy()
    weights = (pairs["n"] * pairs["n_right"] / (pairs["votes"] - 1)).to_numpy()
    shared = np.concatenate(
        [(sets[first[part]] * sets[second[part]]).sum(axis=1) for part in slices(len(first), sets.shape[1])]
    )
    own, n = cells["set"].to_numpy(), cells["n"].to_numpy()
    of_cells, of_pairs = Bootstrap(cells["unit"].to_numpy()), Bootstrap(pairs["unit"].to_numpy())
    votes, shares = of_cells.total(n), np.bincount(own, n) / n.sum()
    alphas = {}
    for name, distance in DISTANCES.items():
        observed = of_pairs.total(weights * distance(shared, sizes[first], sizes[second])) / votes
        to_others = np.concatenate(
            [
                distance(sets[part] @ sets.T, sizes[part, None], sizes) @ shares
                for part in slices(len(sets), len(sets))
            ]
        )
        # Exact for the data. For a resample it is right to first order, which spares a pass over all pairs of sets.
        expected = 2 * of_cells.total(n * to_others[own]) / votes - shares @ to_others
        alphas[name] = 1 - (1 - 1 / votes) * ratio(observed, expected)
    return rows_of(alphas, "Every vote is the same set")
