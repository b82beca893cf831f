"""The stored format: one Parquet file per table and partition."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import partial_name
from annomap_assets.project.layout import HIDDEN
from annomap_assets.store.catalog import Catalog, StoredFile, key_of
from annomap_assets.store.format import check_project_format, mark_project_format
from annomap_assets.store.frames import Rows
from annomap_assets.store.record import Provenance, read_record
from annomap_assets.store.schema import Partition, Table


@dataclass(frozen=True)
class Store:
    project_folder: Path

    def __post_init__(self) -> None:
        check_project_format(self.project_folder)

    @property
    def hidden(self) -> Path:
        return self.project_folder / HIDDEN

    @property
    def root(self) -> Path:
        return self.hidden / "tables"

    def lock(self, *name: str) -> FileLock:
        return FileLock(self.hidden.joinpath("locks", *name))

    def path(self, table: Table, partition: Partition) -> Path:
        return self.root / key_of(table.name, partition)

    def file(self, table: Table, partition: Partition) -> StoredFile:
        path = self.path(table, partition)
        record = read_record(path)
        if record is None:
            raise AnnomapError(f"{path} is gone or damaged. Run again to rebuild it.")
        return StoredFile(table, partition, path, record)

    def catalog(self, is_locked: bool = False) -> Catalog:
        """What is stored now. `is_locked` says that the caller holds the lock on the files."""
        return Catalog(self.root, nullcontext if is_locked else lambda: self.lock("files"))

    def replace(
        self, partition: Partition, tables: Mapping[Table, Rows], provenance: Callable[[], Provenance]
    ) -> None:
        """Stores all of a step's tables, or none if one of them is invalid. The caller holds the step's lock."""
        from annomap_assets.store.writing import write_rows

        mark_project_format(self.project_folder)
        partials: dict[Path, Path] = {}
        try:
            for table, rows in tables.items():
                path = self.path(table, partition)
                path.parent.mkdir(parents=True, exist_ok=True)
                for left_by_a_kill in path.parent.glob(f".{path.name}.*.partial"):
                    left_by_a_kill.unlink()
                partials[path] = partial_name(path)
                write_rows(partials[path], table, partition, rows, provenance)
            with self.lock("files"):
                for path, partial in partials.items():
                    partial.replace(path)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)
