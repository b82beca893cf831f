"""Tables and arrays in memory become the files that the command reads, so that both read them alike."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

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
        else:
            _frame(data, keyword).write_parquet(file)
    return str(path)


def _array(data: Any, keyword: str) -> Any:
    try:
        array = np.asarray(data)
        return np.asarray(array.tolist() if array.dtype == object else array, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise AnnomapError(
            f"{keyword}= must be a column's name, or an array of numbers with rows of one length: {error}"
        ) from None


def _frame(data: Any, keyword: str) -> pl.DataFrame:
    library = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    if "datasets" in library and isinstance(data, Mapping):
        raise AnnomapError(
            f"`{keyword}` has the splits {', '.join(data)}. Give one of them, or join them first."
        )
    if "datasets" in library and hasattr(data, "to_polars") and hasattr(data, "num_rows"):
        return _with_class_names(data)
    if "pandas" in library and hasattr(data, "columns"):
        return _from_pandas(data, keyword)
    if isinstance(data, pl.LazyFrame | pl.DataFrame):
        return data.lazy().collect()
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return pl.DataFrame(data)
    raise AnnomapError(
        f"`{keyword}` must be a polars, pandas or Arrow table, a Hugging Face dataset or a path, "
        f"but it is a {type(data).__name__}.\nMake a table of it, with a name for each column."
    )


def _with_class_names(dataset: Any) -> pl.DataFrame:
    """A ClassLabel column holds positions among its names, and -1 for no label."""
    frame = pl.DataFrame(dataset.with_format("arrow")[:])
    for column, feature in dataset.features.items():
        inner = getattr(feature, "feature", feature)
        if names := getattr(inner, "names", None):
            cell = pl.col(column) if inner is feature else pl.element()
            named = cell.replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)
            frame = frame.with_columns(named if inner is feature else pl.col(column).list.eval(named))
    return frame


def _from_pandas(frame: Any, keyword: str) -> pl.DataFrame:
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
    return pl.DataFrame([_column(frame.iloc[:, at]).alias(name) for at, name in enumerate(names)])


def _column(cells: Any) -> pl.Series:
    import pyarrow as pa

    try:
        return pl.Series(pa.array(cells, from_pandas=True))
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # It mixes numbers and words, as a spreadsheet's column can.
        cells = cells.astype(object)
        spelled = (
            str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in cells
        )
        return pl.Series([None if gone else each for each, gone in zip(spelled, cells.isna(), strict=True)])
