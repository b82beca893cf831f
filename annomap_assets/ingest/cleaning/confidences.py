"""How sure a machine labeller says that it was."""

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.quoting import quote
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, label_key, number

_WORDS = {"very low": 1, "low": 2, "medium": 3, "high": 4, "very high": 5}
_BLANKS = ("na", "n/a", "nan", "null", "none")


def read_confidences(cells: pl.Series, sheet: Sheet, rows: np.ndarray, notes: Notes | None) -> pl.Series:
    """Numbers, percentages or words such as "high". `rows` are the cells' places in the sheet.

    A column that nobody asked for must not stop the reading: with `notes`, a bad one is noted and left out.
    """
    cells, values = clean(cells), dict[str, float | None]()
    for cell in cells.drop_nulls().unique(maintain_order=True):
        key, amount = label_key(cell), number(cell.removesuffix("%"))
        if amount is not None:
            values[cell] = float(amount / 100 if cell.endswith("%") else amount)
        elif key in _WORDS or key in _BLANKS:
            values[cell] = _WORDS.get(key)
        elif notes is not None:
            notes.add("unread_confidence", cells.count(), [quote(cell)])
            values = {}
            break
        else:
            raise AnnomapError(
                f"{sheet.place(rows[(cells == cell).arg_true()[0]])}: the confidence {quote(cell)} is not a number.\n"
                'Write it as 0.85, 85% or "high", or leave the cell empty.'
            )
    return cells.replace_strict(values, default=None, return_dtype=pl.Float64).alias("confidence")
