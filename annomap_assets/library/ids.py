"""Ids are stored as text. They go back to Python in the type that they came in, so that a merge works."""

from contextlib import suppress
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from annomap_assets.project.folder import Project


def with_own_ids(rows: pl.DataFrame, project: Project) -> pl.DataFrame:
    """A column stays text if any id would not survive the way back, as a pseudonym or a reviewer's name."""
    settings = next(iter(project.settings.datasets.values()))
    path = project.folder / settings.files[0]
    if path.suffix != ".parquet" or not path.is_file():
        return rows
    given = {"item_id": settings.item, "annotator_id": settings.annotator[0] if settings.annotator else None}
    given["rater"] = given["annotator_id"]
    types = pl.scan_parquet(path, glob=False).collect_schema()
    types |= {field.name: pl.Object() for field in pq.read_schema(path) if field.type == pa.uuid()}
    for name, source in given.items():
        if rows.schema.get(name) == pl.String and (dtype := types.get(source or "", pl.String)) != pl.String:
            ids = _as(rows[name], dtype)
            rows = rows.with_columns(ids) if ids.null_count() == rows[name].null_count() else rows
    return rows


def _as(ids: pl.Series, dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    if dtype == pl.Object:
        with suppress(ValueError):
            return pl.Series(ids.name, [each and UUID(each) for each in ids], pl.Object)
    if dtype.is_temporal():
        return ids.str.strptime(dtype, strict=False) if dtype != pl.Duration else ids  # type: ignore[arg-type]
    return ids.cast(dtype, strict=False) if dtype.is_numeric() or dtype in (pl.Categorical, pl.Enum) else ids
