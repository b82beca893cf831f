"""Tables and arrays in memory become the files that the command reads, so that both read them alike."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import replacing


def is_data(value: object) -> bool:
    return not isinstance(value, str | os.PathLike | int | float | np.generic)


def as_file(data: Any, stem: Path, keyword: str) -> str:
    """The path of a Parquet file, or for embeddings and probabilities, of a NumPy one."""
    is_array = keyword in ("embeddings", "probabilities")
    path = stem.with_suffix(".npy" if is_array else ".parquet")
    with replacing(path) as partial, partial.open("wb") as file:
        if is_array:
            np.save(file, _array(data, keyword))
        elif isinstance(data, pl.LazyFrame | pl.DataFrame):
            _without_objects(data.lazy().collect()).write_parquet(file)
        else:
            pq.write_table(_table(data, keyword), file)
    return str(path)


def _array(data: Any, keyword: str) -> Any:
    try:
        array = np.asarray(data)
        return np.asarray(array.tolist() if array.dtype == object else array, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise AnnomapError(
            f"{keyword}= must be a column's name, or an array of numbers with rows of one length: {error}"
        ) from None


def _without_objects(frame: pl.DataFrame) -> pl.DataFrame:
    """Such as UUIDs, which polars holds but cannot write."""
    objects = (cells for cells in frame if cells.dtype == pl.Object)
    return frame.with_columns(
        pl.Series(cells.name, [None if each is None else _spelled(each) for each in cells], pl.String)
        for cells in objects
    )


def _table(data: Any, keyword: str) -> pa.Table:
    """Its schema keeps what the reader needs: the names of classes, and the order of a scale."""
    library = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if "datasets" in library and isinstance(data, Mapping):
        raise AnnomapError(
            f"`{keyword}` has the splits {', '.join(data)}. Give one of them, or join them first."
        )
    if "datasets" in library and hasattr(data, "to_polars") and hasattr(data, "num_rows"):
        return data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
    if "pandas" in library and hasattr(data, "columns"):
        return _from_pandas(data, keyword)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return pa.table(data)
    raise AnnomapError(
        f"`{keyword}` must be a polars, pandas or Arrow table, a Hugging Face dataset or a path, "
        f"but it is a {type(data).__name__}.\nMake a table of it, with a name for each column."
    )


def _from_pandas(frame: Any, keyword: str) -> pa.Table:
    """A named index is a column, as after `pivot`. So is one of texts, which are then the items' ids."""
    index = frame.index
    if index.names == [None] and index.inferred_type == "string":
        frame = frame.rename_axis("index" if "item_id" in frame.columns else "item_id")
    if kept := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(kept)
    names = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise AnnomapError(f'`{keyword}` has two columns named "{repeated[0]}". Rename or drop one of them.')
    return pa.table([_column(frame.iloc[:, at]) for at in range(len(names))], names)


def _column(cells: Any) -> pa.Array:
    """Periods, intervals and other objects are spelled as pandas shows them."""
    if cells.dtype == "category" and not cells.cat.ordered and cells.cat.categories.dtype.kind in "iuf":
        return pa.array(cells, from_pandas=True).dictionary_decode()  # Ids go back in their own type.
    if cells.dtype == "category":
        names = pa.array([_spelled(each) for each in cells.cat.categories], pa.string())
        codes = pa.array(cells.cat.codes.to_numpy(), mask=cells.isna().to_numpy())
        return pa.DictionaryArray.from_arrays(codes, names, ordered=cells.cat.ordered)
    # It may mix numbers and words, as a spreadsheet's column can.
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(cells, from_pandas=True)
        if array.type == pa.uuid() or not isinstance(array.type, pa.BaseExtensionType):
            return array
    return pa.array(
        [_spelled(each) for each in cells.astype(object)], pa.string(), mask=cells.isna().to_numpy()
    )


def _spelled(cell: object) -> str:
    if isinstance(cell, bool | np.bool):
        return str(cell).lower()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
