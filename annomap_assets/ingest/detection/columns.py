"""A column of a sheet, with the item or annotator that each of its cells is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from annomap_assets.ingest.sheet import Sheet


@dataclass(frozen=True, eq=False)
class KeyedSheet:
    """A sheet, and the id of the item or annotator that each row is about."""

    sheet: Sheet
    ids: pl.Series
    key: str | None
    """The column that `ids` is, unless they are texts or row numbers."""

    @classmethod
    def by(cls, sheet: Sheet, key: str) -> "KeyedSheet":
        return cls(sheet, sheet.rows[key], key)


@dataclass(frozen=True)
class Column:
    table: KeyedSheet
    name: str
    read: pl.Series | None = None
    """Its cells, once what is no label has been taken out of them."""

    @property
    def cells(self) -> pl.Series:
        return self.table.sheet.rows[self.name] if self.read is None else self.read


def find_column(tables: Sequence[KeyedSheet], name: str) -> Column | None:
    return next((Column(table, found) for table in tables if (found := table.sheet.find(name))), None)


def require_column(tables: Sequence[KeyedSheet], name: str, option: str) -> Column:
    return find_column(tables, name) or Column(tables[-1], tables[-1].sheet.column(name, option))
