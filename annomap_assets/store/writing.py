"""Writing one partition file: cast, validated and digested batch by batch."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from annomap_assets.store.disk import checksum_of
from annomap_assets.store.format import FORMAT_VERSION
from annomap_assets.store.frames import Rows, scan_table, schema_of
from annomap_assets.store.record import FORMAT_KEY, RECORD_KEY, Provenance, Record, read_record
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.sql import BATCH_ROWS
from annomap_assets.store.validation import check_key, check_values, key_hashes


def write_rows(
    path: Path,
    table: Table,
    partition: Partition,
    rows: Rows,
    provenance: Callable[[], Provenance],
    replaced: Path,
) -> Record:
    """`provenance` is asked for last, since the rows may be computed as they are written."""
    schema = schema_of(table.all_columns)
    names = [
        pl.lit(name).alias(column) for column, name in zip(table.scope.columns, partition.names, strict=True)
    ]
    count, total, hashes = 0, 0, []
    arrow = schema.to_arrow(compat_level=pl.CompatLevel.oldest())  # As a frame's `to_arrow` gives it.
    texts = [name for name in schema if schema[name] == pl.String]
    with (
        path.open("w+b") as file,
        pq.ParquetWriter(file, arrow, compression="zstd", use_dictionary=texts) as writer,
    ):
        for given in _batches(rows):
            batch = given.with_columns(names).select(pl.col(name).cast(kind) for name, kind in schema.items())
            check_values(table, batch)
            hashes.append(key_hashes(table, batch))
            count += batch.height
            total += _hash(batch)
            writer.write_table(batch.to_arrow())
        record = Record(
            provenance=provenance(),
            rows=count,
            digest=_digest(table, count, total % 2**64, replaced),
            checksum=checksum_of(file, file.tell()),
        )
        writer.add_key_value_metadata({FORMAT_KEY: str(FORMAT_VERSION), RECORD_KEY: record.model_dump_json()})
    if count:
        check_key(table, hashes, scan_table(table, [path]))
    return record


def _hash(batch: pl.DataFrame) -> int:
    return int(batch.hash_rows().to_numpy().sum())


def _digest(table: Table, rows: int, total: int, replaced: Path) -> str:
    """Rows that are as they were keep their digest, though a new polars hashes them otherwise."""
    digest = hashlib.sha256(f"{rows} {total}".encode()).hexdigest()[:16]
    old = read_record(replaced)
    if old and old.rows == rows and old.digest != digest:
        batches = scan_table(table, [replaced]).collect_batches(chunk_size=BATCH_ROWS)
        with suppress(pl.exceptions.PolarsError):  # It is damaged, or a column had another type.
            return old.digest if sum(map(_hash, batches)) % 2**64 == total else digest
    return digest


def _batches(rows: Rows) -> Iterator[pl.DataFrame]:
    for frame in [rows] if isinstance(rows, pl.DataFrame) else rows:
        if frame.height:
            yield from frame.iter_slices(BATCH_ROWS)
