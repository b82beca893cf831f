"""Keeping the members of a small demographic group unknown."""

import polars as pl

from annomap_assets.store.tables.votes import WITHHELD


def withholding_small_groups(attributes: pl.DataFrame, annotators: pl.Series, fewest: int) -> pl.DataFrame:
    """The rows of `annotator_attributes` for these annotators, with WITHHELD for every group of under `fewest`.

    Those with no value join them, and so does the next smallest group while they are too few together. Otherwise
    they could be told as whoever is left, and their figures found by subtraction. A condition is left whole.
    """
    everyone = annotators.unique().sort().to_frame("annotator_id")
    attributes = attributes.join(everyone, on="annotator_id", how="semi")
    parts = [attributes.clear()]
    for (attribute,), rows in attributes.group_by("attribute"):
        sizes = rows["value"].value_counts().sort("count", "value")
        shown = sizes.filter(pl.col("count") >= fewest, pl.col("value") != WITHHELD)
        if shown.height == sizes.height or rows["is_condition"].any():
            parts.append(rows)
            continue
        if everyone.height - shown["count"].sum() < fewest:
            shown = shown.slice(1)
        known = everyone.join(rows.join(shown, on="value", how="semi"), on="annotator_id", how="left")
        filled = known.with_columns(
            pl.col("value").fill_null(WITHHELD), attribute=pl.lit(attribute), is_condition=False
        )
        parts.append(filled.select(attributes.columns))
    return pl.concat(parts).sort("annotator_id", "attribute")
