"""Agreement on an interval scale, from the exact numbers of the items that have two votes or more.

Krippendorff (2011); the one-way intraclass correlations of Shrout and Fleiss (1979), with the usual mean
group size where items differ in their number of votes.
"""

import numpy as np
import polars as pl

from annomap_assets.analysis.agreement.coefficients import PAIRED, POOLED, UNPAIRED, rows_of
from annomap_assets.analysis.bootstrap import Array, Bootstrap, Row, ratio

NAMES = ("alpha_interval", "icc_1", "icc_1k")


def interval_coefficients(votes: pl.DataFrame) -> list[Row]:
    """Every coefficient with its interval, or null with the reason. `votes` has item_id and value."""
    value = pl.col("value")
    items = (
        votes.sort("item_id", "value")
        .with_columns(value - value.median())
        .group_by("item_id", maintain_order=True)
        .agg(n=pl.len().cast(pl.Float64), mean=value.mean(), squares=((value - value.mean()) ** 2).sum())
        .filter(pl.col("n") > 1)
    )
    found = _estimates(items) if items.height else dict.fromkeys(NAMES, UNPAIRED)
    of_classes = "The labels are numbers on a scale, so their distance counts. See alpha_interval."
    others = {name: of_classes for name in (*POOLED, *PAIRED) if name not in NAMES}
    return rows_of({**found, **others}, "The items do not differ")


def _estimates(items: pl.DataFrame) -> dict[str, Array]:
    boot = Bootstrap(items["item_id"].hash().to_numpy())
    n, mean, squares = (items[name].to_numpy() for name in ("n", "mean", "squares"))
    count, votes, within = boot.total(np.ones(len(n))), boot.total(n), boot.total(squares)
    moment = boot.total(n * mean**2)
    between = moment - boot.total(n * mean) ** 2 / votes
    between *= between > 1e-12 * moment  # Where the items are alike, what is left is rounding error.
    mean_between, mean_within = ratio(between, count - 1), within / (votes - count)
    size = ratio(votes - boot.total(n**2) / votes, count - 1)
    observed = boot.total(n * squares / (n - 1)) / votes
    return {
        "alpha_interval": 1 - ratio(observed, (within + between) / (votes - 1)),
        "icc_1": ratio(mean_between - mean_within, mean_between + (size - 1) * mean_within),
        "icc_1k": ratio(mean_between - mean_within, mean_between),
    }
