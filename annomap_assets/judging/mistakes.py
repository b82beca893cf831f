"""What a machine gets wrong. `marked` has the rows of sql/themes/marked_labels.sql."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.themes import theme_rows

_IS_RIGHT = pl.col("label").eq_missing(pl.col("true_label"))


def confusions(marked: pl.DataFrame) -> pl.DataFrame:
    cells = marked.group_by("labeller", "true_label", "label").len("items")
    return cells.with_columns(probability=pl.col("items") / pl.sum("items").over("labeller", "true_label"))


def themes(marked: pl.DataFrame, items: pl.DataFrame) -> Iterator[Row]:
    for (labeller,), own in marked.group_by("labeller", maintain_order=True):
        mistakes = own.select("item_id", "label", other_label="true_label", weight=(~_IS_RIGHT).cast(float))
        for row in theme_rows(items, mistakes):
            yield row | {"labeller": labeller, "true_label": row["other_label"]}


def changes(marked: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A frame for each labeller, against every other."""
    others = marked.select("item_id", other_labeller="labeller", other_label="label")
    change = (
        pl.when(_IS_RIGHT)
        .then(pl.lit("fixed"))
        .when(pl.col("other_label") == pl.col("true_label"))
        .then(pl.lit("broken"))
        .otherwise(pl.lit("both wrong"))
    )
    for own in marked.partition_by("labeller"):
        differing = own.join(others, on="item_id").filter(pl.col("label").ne_missing(pl.col("other_label")))
        yield differing.with_columns(change=change)
