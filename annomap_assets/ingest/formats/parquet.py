"""Parquet and Arrow files, with what Hugging Face and pandas say of their columns beyond the stored values."""

import json
import uuid
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.json_records import JsonRecords
from annomap_assets.ingest.formats.opening import SourceFile
from annomap_assets.ingest.paths import ARROW
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.ingest.spelling import number

_PERIODS = {"Y": "y", "A": "y", "Q": "q", "M": "mo", "D": "d"}


def read_parquet(file: SourceFile) -> Sheet | JsonRecords:
    """Or an Arrow file."""
    name = "Arrow" if file.suffix in ARROW else "Parquet"
    try:
        with file.open() as content:
            if name == "Parquet":
                parquet = pq.ParquetFile(content)
                schema = parquet.schema_arrow
                orders = _orders_of(parquet.read(_ordered_columns(schema)))
                content.seek(0)
                frame = pl.read_parquet(content)
            else:  # Hugging Face writes Arrow's stream format, and pandas and R its file format.
                data = content.read()
                opening = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
                table = opening(data).read_all()
                table.validate(full=True)
                frame, schema, orders = pl.DataFrame(table), table.schema, _orders_of(table)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        raise AnnomapError(
            f"{file.name} is not a whole {name} file.\nIf it was cut short or damaged, copy it again."
        ) from error
    limits.check_columns(file.name, frame.width)
    frame = _plain_columns(frame, schema, wants_numbers=file.options.wants_numbers)
    if any(dtype.is_nested() for dtype in frame.dtypes):
        return JsonRecords(
            file.path, name, lambda: frame.iter_rows(named=True), partial(_locate, file.path), orders
        )
    return replace(from_frame(frame, file.path, name), orders=orders)


def from_frame(frame: pl.DataFrame, path: Path, format_name: str) -> Sheet:
    # pandas turns a column of whole numbers into floats once one of them is missing.
    floats = cs.float().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = frame.with_columns(floats, cs.duration().dt.to_string()).cast(pl.String).with_row_index(ROW)
    return Sheet(text, path, format_name, partial(_locate, path))


def _locate(path: Path, row: int) -> str:
    return f"{path.name}, row {row + 1}"


def _ordered_columns(schema: pa.Schema) -> list[str]:
    """pandas' ordered Categorical and R's ordered factor. polars marks every Enum so, scale or not."""
    return [
        field.name
        for field in schema
        if pa.types.is_dictionary(field.type)
        and field.type.ordered
        and not any(key.startswith(b"_PL_ENUM") for key in field.metadata or ())
    ]


def _orders_of(table: pa.Table) -> dict[str, list[str]]:
    """The categories of each ordered column, lowest first."""
    unified = table.select(_ordered_columns(table.schema)).unify_dictionaries()
    return {
        name: [str(each) for each in column.chunk(0).dictionary.to_pylist()]
        for name, column in zip(unified.column_names, unified.columns, strict=True)
        if column.num_chunks
    }


def _plain_columns(frame: pl.DataFrame, schema: pa.Schema, *, wants_numbers: bool) -> pl.DataFrame:
    """With each column as its writer would show it, and without those of images and other bytes."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    features = described.get("info", {}).get("features") or {}
    named = frame.with_columns(
        _with_class_names(pl.col(name), dtype, features[name], wants_numbers).alias(name)
        for name, dtype in frame.schema.items()
        if name in features
    )
    uuids = {field.name for field in schema if field.type == pa.uuid()}
    columns = (_plain(cells, is_uuid=cells.name in uuids) for cells in named)
    return pl.DataFrame([cells for cells in columns if cells is not None])


def _with_class_names(cells: pl.Expr, dtype: Any, feature: Any, wants_numbers: bool) -> pl.Expr:
    """A ClassLabel holds a position among its names. A negative one, such as -1 or -100, is no label."""
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    if isinstance(dtype, pl.List):
        return cells.list.eval(_with_class_names(pl.element(), dtype.inner, inner, wants_numbers))
    if isinstance(dtype, pl.Struct):
        return cells.struct.with_fields(
            _with_class_names(pl.field(each.name), each.dtype, inner[each.name], wants_numbers).alias(
                each.name
            )
            for each in dtype.fields
            if isinstance(inner.get(each.name), dict | list)
        )
    if not (dtype.is_integer() and inner.get("_type") == "ClassLabel"):
        return cells
    names = inner.get("names") or []
    if wants_numbers and None in map(number, names):
        names = []
    positions = pl.when(cells >= 0).then(cells).cast(pl.String)
    return positions.replace({str(at): name for at, name in enumerate(names)})


def _plain(cells: pl.Series, *, is_uuid: bool) -> pl.Series | None:
    if isinstance(cells.dtype, pl.Extension):
        return _of_extension(cells.ext.storage(), cells.dtype)
    if cells.dtype != pl.Binary:
        return cells
    if is_uuid:
        return pl.Series(cells.name, [each and str(uuid.UUID(bytes=each)) for each in cells], pl.String)
    try:
        return cells.cast(pl.String)
    except pl.exceptions.ComputeError:
        return None


def _of_extension(stored: pl.Series, dtype: pl.Extension) -> pl.Series | None:
    kind, cells = dtype.ext_name(), pl.lit(stored)
    about = json.loads(dtype.ext_metadata() or "{}") if kind.startswith("pandas.") else {}
    if kind == "pandas.interval":
        opening = "[" if about["closed"] in ("left", "both") else "("
        closing = "]" if about["closed"] in ("right", "both") else ")"
        shown = pl.format(f"{opening}{{}}, {{}}{closing}", cells.struct["left"], cells.struct["right"])
    elif kind == "pandas.period" and (unit := _PERIODS.get(about["freq"].partition("-")[0])):
        shown = pl.lit(date(1970, 1, 1)).dt.offset_by(cells.cast(str) + unit)
    else:
        return _plain(stored, is_uuid=False)
    return pl.select(shown.alias(stored.name)).to_series()
