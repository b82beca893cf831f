"""The rules that follow from a table's declaration."""

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.store.schema import Table

ROUNDING = 1e-6


class DeclarationError(AnnomapError):
    def __init__(self, table: Table, rule: str, example: object) -> None:
        super().__init__(
            f"New rows of {table.name} break the rule that {rule}: {example}.\n"
            "They were not stored. This is a fault in annomap; please report it."
        )


def _value_rules(table: Table) -> dict[str, pl.Expr]:
    """Each rule in words, and the rows that keep it."""
    rules = {}
    for column in table.columns:
        value = pl.col(column.name)
        if not column.nullable:
            rules[f"{column.name} is not null"] = value.is_not_null()
        if column.type in ("FLOAT", "DOUBLE"):
            rules[f"{column.name} is finite"] = value.is_finite()
        if column.one_of:
            rules[f"{column.name} is one of {', '.join(column.one_of)}"] = value.is_in(column.one_of)
        if column.between:
            low, high = column.between
            is_inside = value.is_between(low - ROUNDING, high + ROUNDING)
            rules[f"{column.name} is from {low} to {high}"] = is_inside
    return rules


def check_values(table: Table, batch: pl.DataFrame) -> None:
    rules = _value_rules(table)
    for is_kept in batch.select(kept.all().alias(rule) for rule, kept in rules.items()):
        if not is_kept.item():
            raise DeclarationError(table, is_kept.name, batch.filter(~rules[is_kept.name]).row(0, named=True))


def key_hashes(table: Table, batch: pl.DataFrame) -> pl.Series:
    """Eight bytes a row, so that the key of a table too large for memory can still be checked."""
    return batch.select(table.key).hash_rows() if table.key else pl.zeros(batch.height, pl.UInt64, eager=True)


def check_key(table: Table, hashes: list[pl.Series], rows: pl.LazyFrame) -> None:
    ordered = np.concatenate([part.to_numpy() for part in hashes])
    ordered.sort()  # In place, where polars would make two more copies.
    if not (ordered[1:] == ordered[:-1]).any():
        return
    repeated = rows.group_by(table.key or pl.lit(0)).len("rows").filter(pl.col("rows") > 1).head(1).collect()
    if repeated.height:
        rule = f"{', '.join(table.key)} is unique" if table.key else "a partition has at most one row"
        raise DeclarationError(table, rule, repeated.row(0, named=True))
