"""Writing one partition file: cast, validated and digested batch by batch."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from annomap_assets.project.atomic import flush_to_disk
from annomap_assets.store.disk import checksum_of
from annomap_assets.store.format import FORMAT_VERSION
from annomap_assets.store.frames import Rows, scan_table, schema_of
from annomap_assets.store.record import FORMAT_KEY, RECORD_KEY, Provenance, Record
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.sql import BATCH_ROWS
from annomap_assets.store.validation import check_key, check_values, key_hashes


def write_rows(
    path: Path, table: Table, partition: Partition, rows: Rows, provenance: Callable[[], Provenance]
) -> None:
    """`provenance` is asked for last, since the rows may be computed as they are written."""
    schema = schema_of(table.all_columns)
    names = [
        pl.lit(name).alias(column) for column, name in zip(table.scope.columns, partition.names, strict=True)
    ]
    added = [column.name for column in table.columns if column.is_added]
    count, total, first_total, hashes = 0, 0, 0, []
    with (
        path.open("w+b") as file,
        pq.ParquetWriter(file, schema.to_frame().to_arrow().schema, compression="zstd") as writer,
    ):
        for given in _batches(rows):
            batch = given.with_columns(names).select(pl.col(name).cast(kind) for name, kind in schema.items())
            check_values(table, batch)
            hashes.append(key_hashes(table, batch))
            count += batch.height
            total += int(batch.hash_rows().to_numpy().sum())
            first_total += int(batch.drop(added).hash_rows().to_numpy().sum()) if added else 0
            writer.write_table(batch.to_arrow())
        first = _digest(count, first_total) if added else None
        record = Record(
            provenance=provenance(),
            rows=count,
            digest=_digest(count, total),
            first_digest=first,
            checksum=checksum_of(file, file.tell()),
        )
        writer.add_key_value_metadata({FORMAT_KEY: str(FORMAT_VERSION), RECORD_KEY: record.model_dump_json()})
    if count:
        check_key(table, hashes, scan_table(table, [path]))
    flush_to_disk(path)


def _digest(rows: int, hashes: int) -> str:
    return hashlib.sha256(f"{rows} {hashes % 2**64}".encode()).hexdigest()[:16]


def _batches(rows: Rows) -> Iterator[pl.DataFrame]:
    for frame in [rows] if isinstance(rows, pl.DataFrame) else rows:
        if frame.height:
            yield from frame.iter_slices(BATCH_ROWS)
