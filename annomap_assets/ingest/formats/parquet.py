"""Parquet, and frames that are already in memory."""

from functools import partial
from pathlib import Path

import polars as pl
import polars.selectors as cs

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.json_records import JsonRecords
from annomap_assets.ingest.formats.opening import SourceFile
from annomap_assets.ingest.sheet import ROW, Sheet


def read_parquet(file: SourceFile) -> Sheet | JsonRecords:
    try:
        with file.open() as content:
            frame = pl.read_parquet(content).drop(cs.binary())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise AnnomapError(
            f"{file.name} is not a whole Parquet file.\nIf it was cut short, copy it again."
        ) from error
    limits.check_columns(file.name, frame.width)
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return JsonRecords(
            file.path, "Parquet", lambda: frame.iter_rows(named=True), partial(_locate, file.path)
        )
    return from_frame(frame, file.path, "Parquet")


def from_frame(frame: pl.DataFrame, path: Path, format_name: str) -> Sheet:
    # pandas turns a column of whole numbers into floats once one of them is missing.
    floats = cs.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = frame.with_columns(floats, cs.duration().dt.to_string()).cast(pl.String).with_row_index(ROW)
    return Sheet(text, path, format_name, partial(_locate, path))


def _locate(path: Path, row: int) -> str:
    return f"{path.name}, row {row + 1}"
