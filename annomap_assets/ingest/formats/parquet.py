"""Parquet, and frames that are already in memory."""

from functools import partial
from pathlib import Path

import polars as pl
import polars.selectors as cs

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.json_records import JsonRecords
from annomap_assets.ingest.sheet import ROW, Sheet


def read_parquet(path: Path) -> Sheet | JsonRecords:
    try:
        frame = pl.read_parquet(path, glob=False).drop(cs.binary())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise AnnomapError(
            f"{path.name} is not a whole Parquet file.\nIf it was cut short, copy it again."
        ) from error
    limits.check_columns(path.name, frame.width)
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return JsonRecords(path, "Parquet", lambda: frame.iter_rows(named=True), partial(_locate, path))
    return from_frame(frame, path, "Parquet")


def from_frame(frame: pl.DataFrame, path: Path, format_name: str) -> Sheet:
    # pandas turns a column of whole numbers into floats once one of them is missing.
    floats = cs.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = frame.with_columns(floats, cs.duration().dt.to_string()).cast(pl.String).with_row_index(ROW)
    return Sheet(text, path, format_name, partial(_locate, path))


def _locate(path: Path, row: int) -> str:
    return f"{path.name}, row {row + 1}"
