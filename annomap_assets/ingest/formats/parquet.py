"""Parquet and Arrow files, and frames that are already in memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.arrow_types import ordered_columns, orders_of, plain_columns
from annomap_assets.ingest.formats.json_records import JsonRecords
from annomap_assets.ingest.formats.opening import SourceFile
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.paths import ARROW
from annomap_assets.ingest.sheet import ROW, Sheet

_Read = tuple[pl.DataFrame, pa.Schema, dict[str, list[str]]]


def read_parquet(file: SourceFile, options: ReadOptions) -> Sheet | JsonRecords:
    """Or an Arrow file."""
    name, read = ("Arrow", _arrow) if file.suffix in ARROW else ("Parquet", _parquet)
    try:
        with file.open() as content:
            frame, schema, orders = read(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise AnnomapError(
            f"{file.name} is not a whole {name} file.\nIf it was cut short or damaged, copy it again."
        ) from error
    limits.check_columns(file.name, frame.width)
    frame = plain_columns(frame, schema, wants_numbers=options.wants_numbers)
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return JsonRecords(
            file.path, name, lambda: frame.iter_rows(named=True), partial(_locate, file.path), orders
        )
    return replace(from_frame(frame, file.path, name), orders=orders)


def _parquet(content: IO[bytes]) -> _Read:
    parquet = pq.ParquetFile(content)
    schema = parquet.schema_arrow
    orders = orders_of(parquet.read(ordered_columns(schema)))
    content.seek(0)
    return pl.read_parquet(content), schema, orders


def _arrow(content: IO[bytes]) -> _Read:
    """Hugging Face writes Arrow's stream format, and pandas and R its file format."""
    data = content.read()
    table = (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(data).read_all()
    table.validate(full=True)
    return pl.DataFrame(table), table.schema, orders_of(table)


def from_frame(frame: pl.DataFrame, path: Path, format_name: str) -> Sheet:
    # pandas turns a column of whole numbers into floats once one of them is missing.
    floats = cs.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = frame.with_columns(floats, cs.duration().dt.to_string()).cast(pl.String).with_row_index(ROW)
    return Sheet(text, path, format_name, partial(_locate, path))


def _locate(path: Path, row: int) -> str:
    return f"{path.name}, row {row + 1}"
