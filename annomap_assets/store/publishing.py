"""Building a DuckDB file from the partition files."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

import duckdb
import polars as pl

from annomap_assets.store.catalog import Catalog, StoredFile, parse_key
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.snapshots import Contents, Snapshot, Snapshots
from annomap_assets.store.sql import connect, literal, scan
from annomap_assets.store.tables import all_tables

CURRENT, STALE = "main", "stale"
STALE_NOTE = "Out of date: made from votes or results that have since changed. "


def publish(store: Store, partitions: Collection[Partition]) -> list[Path]:
    """Makes annomap.duckdb show the files of these partitions. Returns a replaced database that a user changed."""
    snapshots = Snapshots(store.project_folder)
    with store.lock("files"):
        catalog = store.catalog(is_locked=True)
        contents = _contents(catalog, partitions)
        previous = snapshots.current()
        if previous and previous.sound_contents() == contents:
            return []
        new = snapshots.start()
        try:
            present = _copy(previous, new, contents.layout)
            with connect(new.database) as connection:
                connection.execute("begin")
                if present is None:
                    connection.execute(f"create schema {STALE};\n{_layout()}")
                _patch(connection, present or {}, contents.files, catalog.files)
                connection.execute("commit; checkpoint")
            new.seal(contents)
            return snapshots.switch_to(new)
        finally:
            shutil.rmtree(new.folder, ignore_errors=True)


def is_behind(store: Store, catalog: Catalog, partitions: Collection[Partition]) -> bool:
    """Whether the stored files have changed since annomap.duckdb was published."""
    current = Snapshots(store.project_folder).current()
    published = current.published() if current else None
    return _contents(catalog, partitions).files != (published.files if published else {})


def _layout() -> str:
    return "\n".join(_create(table, CURRENT) for table in all_tables().values())


def _contents(catalog: Catalog, partitions: Collection[Partition]) -> Contents:
    return Contents(
        layout=hashlib.sha256(_layout().encode()).hexdigest(),
        files={
            key: (CURRENT if catalog.is_current(file) and not _retired(file) else STALE, file.record.digest)
            for key, file in catalog.files.items()
            if file.partition in partitions and file.record.rows
        },
    )


def _columns(file: StoredFile) -> list[str]:
    return pl.scan_parquet(file.path, glob=False).collect_schema().names()


def _retired(file: StoredFile) -> list[str]:
    stored = _columns(file) if file.table.retired else []
    return [name for name in file.table.retired if name in stored]


def _copy(previous: Snapshot | None, new: Snapshot, layout: str) -> dict[str, tuple[str, str]] | None:
    """Starts from the last database where it is as we left it, since patching is quicker than building."""
    contents = previous.sound_contents(is_thorough=True) if previous else None
    if previous is None or contents is None or contents.layout != layout:
        return None
    shutil.copyfile(previous.database, new.database)
    if previous.contents() == contents:
        return contents.files
    new.database.unlink()  # A user wrote to it during the copy.
    return None


def _patch(
    connection: duckdb.DuckDBPyConnection,
    present: dict[str, tuple[str, str]],
    wanted: dict[str, tuple[str, str]],
    files: dict[str, StoredFile],
) -> None:
    for key, (schema, _) in present.items() - wanted.items():
        name, partition = parse_key(key)
        columns = all_tables()[name].scope.columns
        condition = " and ".join(f"{column} = ?" for column in columns) or "true"
        connection.execute(f'delete from {schema}."{name}" where {condition}', partition.names)
    for key, (schema, _) in sorted(wanted.items() - present.items()):
        table = files[key].table
        if schema == STALE:
            connection.execute(_create(table, STALE))
        rows, stored = scan([files[key].path]), _columns(files[key])
        names = [each.name for each in table.all_columns if each.name in stored]
        for name in _retired(files[key]):
            (kind,) = connection.sql(f'select "{name}" from {rows}').types
            connection.execute(f'alter table {STALE}."{table.name}" add column if not exists "{name}" {kind}')
            names.append(name)
        in_both = ", ".join(f'"{name}"' for name in names)
        connection.execute(f'insert into {schema}."{table.name}" by name select {in_both} from {rows}')


def _create(table: Table, schema: str) -> str:
    name = f'{schema}."{table.name}"'
    columns = ", ".join(f'"{column.name}" {column.type}' for column in table.all_columns)
    description = table.description if schema == CURRENT else STALE_NOTE + table.description
    return "\n".join(
        [
            f"create table if not exists {name} ({columns});",
            f"comment on table {name} is {literal(description)};",
            *(
                f'comment on column {name}."{each.name}" is {literal(each.description)};'
                for each in table.all_columns
            ),
        ]
    )
