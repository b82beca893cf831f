"""How sure a machine labeller says that it was."""

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.quoting import quote
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, label_key, number

_WORDS = {"very low": 1, "low": 2, "medium": 3, "high": 4, "very high": 5}
_BLANKS = ("na", "n/a", "nan", "null", "none")


def read_confidences(cells: pl.Series, sheet: Sheet, rows: np.ndarray, notes: Notes | None) -> pl.Series:
    """Numbers, percentages or words such as "high". `rows` are the cells' places in the sheet.

    A column that nobody asked for must not stop the reading: with `notes`, its bad cells are noted and left
    out, and so is all of it if they are many.
    """
    cells, values = clean(cells), dict[str, float | None]()
    unread: list[str] = []
    for cell in cells.drop_nulls().unique(maintain_order=True):
        key, amount = label_key(cell), number(cell.removesuffix("%"))
        if amount is not None:
            values[cell] = float(amount / 100 if cell.endswith("%") else amount)
        elif key in _WORDS or key in _BLANKS:
            values[cell] = _WORDS.get(key)
        elif notes is not None:
            unread.append(cell)
        else:
            raise AnnomapError(
                f"{sheet.place(rows[(cells == cell).arg_true()[0]])}: the confidence {quote(cell)} is not a number.\n"
                'Write it as 0.85, 85% or "high", or leave the cell empty.'
            )
    if notes is not None:
        count = int(cells.is_in(unread).sum())
        if 5 * count > cells.count():
            count, values = cells.count(), {}
        notes.add("unread_confidence", count, map(quote, unread[:EXAMPLES]))
    return cells.replace_strict(values, default=None, return_dtype=pl.Float64).alias("confidence")
