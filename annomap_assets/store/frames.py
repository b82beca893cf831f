"""Declared tables as polars frames."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from annomap_assets.store.schema import Column, ColumnType, Table

Rows = pl.DataFrame | Iterable[pl.DataFrame]

_TYPES: dict[ColumnType, pl.DataType] = {
    "VARCHAR": pl.String(),
    "BOOLEAN": pl.Boolean(),
    "INTEGER": pl.Int32(),
    "BIGINT": pl.Int64(),
    "FLOAT": pl.Float32(),
    "DOUBLE": pl.Float64(),
    "FLOAT[]": pl.List(pl.Float32()),
    "VARCHAR[]": pl.List(pl.String()),
    "TIMESTAMP": pl.Datetime("us"),
}


def schema_of(columns: Iterable[Column]) -> pl.Schema:
    return pl.Schema({column.name: _TYPES[column.type] for column in columns})


def frame_of(table: Table, rows: Iterable[dict[str, object]] = ()) -> pl.DataFrame:
    """Rows given as dicts, with the table's types. A key left out is null."""
    return pl.DataFrame(list(rows), schema=schema_of(table.columns))


def scan_table(table: Table, paths: Sequence[Path]) -> pl.LazyFrame:
    """Stored rows. A column declared after they were written is null."""
    schema = schema_of(table.all_columns)
    if not paths:
        return pl.LazyFrame(schema=schema)
    return pl.scan_parquet(
        list(paths), schema=schema, glob=False, missing_columns="insert", extra_columns="ignore"
    )
