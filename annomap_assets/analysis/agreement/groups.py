"""Mean scores by demographic group, topic and target."""

import polars as pl

from annomap_assets.analysis.bootstrap import Bootstrap, Row
from annomap_assets.store.tables.labels import GROUP_KEY
from annomap_assets.store.tables.maps import CONTROLS
from annomap_assets.store.tables.votes import WITHHELD


def group_means(totals: pl.DataFrame, name: str) -> list[Row]:
    """Each group's mean as `name`, from its totals in each block of items."""
    groups = totals.group_by("number").agg(
        pl.first(*GROUP_KEY, "annotators"),
        pl.sum("n"),
        *(_pooled(control).alias(f"{name}_{control}") for control in CONTROLS),
        blocks=pl.len(),
    )
    boot = Bootstrap(totals["block"].to_numpy())
    means = boot.ratios(totals["score"].to_numpy(), totals["n"].to_numpy(), totals["number"].to_numpy(), name)
    rows = []
    for group, mean in zip(groups.sort("number").iter_rows(named=True), means, strict=True):
        if group["grouping"] == "demographic" and group["group_name"] == WITHHELD:
            rows.append({**{key: group[key] for key in GROUP_KEY}, "is_suppressed": True})
        else:
            # Resampling one item gives an interval of no width, which would claim certainty.
            figures = mean if group["blocks"] > 1 else {name: mean[name]}
            rows.append({**group, **figures, "is_suppressed": False})
    return rows


def _pooled(control: str) -> pl.Expr:
    return pl.when(pl.col(control).is_not_null().all()).then(pl.sum(control) / pl.sum("n"))
