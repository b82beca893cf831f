"""Rows to a file for another tool, in the format that the file's name asks for."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import replacing
from annomap_assets.store.sheets import EXCEL_ROWS, as_csv_cells, write_sheet

Batches = Iterator[pl.DataFrame]


def _csv(batches: Batches, path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        for index, batch in enumerate(batches):
            as_csv_cells(batch).write_csv(file, include_header=index == 0)


def _json_lines(batches: Batches, path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        for batch in batches:
            batch.write_ndjson(file)


def write_parquet(batches: Batches, path: Path, metadata: dict[str, str] | None = None) -> None:
    first = next(batches).to_arrow().replace_schema_metadata(metadata)
    with replacing(path) as partial, pq.ParquetWriter(partial, first.schema) as writer:
        if first.num_rows:
            writer.write_table(first)
        for batch in batches:
            writer.write_table(batch.to_arrow())


def _excel(batches: Batches, path: Path) -> None:
    frame = next(batches)
    while frame.height <= EXCEL_ROWS and (batch := next(batches, None)) is not None:
        frame = frame.vstack(batch)
    write_sheet(frame, path)


WRITERS: dict[str, Callable[[Batches, Path], None]] = {
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".parquet": write_parquet,
    ".xlsx": _excel,
}


def require_suffix(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise AnnomapError(
            f"{path.name}: the file's name sets its format. End it in {' or '.join(suffixes)}."
        )


def write_batches(batches: Batches, path: Path) -> None:
    """There is at least one batch, which may be empty."""
    require_suffix(path, *WRITERS)
    WRITERS[path.suffix.lower()](batches, path)
