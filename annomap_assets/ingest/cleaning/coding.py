"""Columns of repeated values as whole numbers, so that each distinct value is cleaned only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.ingest.spelling import clean, spelled_as, whole_ids

Codes = NDArray[np.int32]
BLANK = -1


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, and each row's place among them."""

    codes: Codes
    names: pl.Series
    """Distinct and sorted, so that codes do not depend on the order of the rows."""

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        coded = values.cast(pl.Categorical(pl.Categories.random()))
        distinct = coded.unique().drop_nulls()
        names = distinct.gather(distinct.to_physical().arg_sort()).cast(pl.String)
        codes = coded.to_physical().cast(pl.Int32).fill_null(BLANK)
        return cls(codes.to_numpy(), names).renamed(clean(names))

    @classmethod
    def of_ids(cls, values: pl.Series) -> Self:
        coded = cls.of(values)
        names = whole_ids(coded.names)
        return coded if names is coded.names else coded.renamed(names)

    def renamed(self, names: pl.Series) -> Self:
        """With a new name for each of the old. Equal names merge, and a null one is blank."""
        order = names.arg_sort(nulls_last=True).head(names.count())
        in_order = names.gather(order)
        is_new = in_order.ne_missing(in_order.shift())
        table = np.full(len(names) + 1, BLANK, np.int32)
        table[order.to_numpy()] = np.cumsum(is_new.to_numpy()) - 1
        # BLANK indexes the table's last entry, so that a blank stays blank.
        return type(self)(table[self.codes], in_order.filter(is_new))

    def is_in(self, names: Sequence[str]) -> NDArray[np.bool]:
        """For each row, of which none is blank."""
        is_among: NDArray[np.bool] = self.names.is_in(names).to_numpy()
        return is_among[self.codes]

    def codes_of(self, values: pl.Series) -> Codes:
        """Other values' places among these names."""
        places = pl.int_range(len(self.names), dtype=pl.Int32, eager=True)
        codes = spelled_as(values, self.names).replace_strict(self.names, places, default=BLANK)
        return codes.fill_null(BLANK).to_numpy()
