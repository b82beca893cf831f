"""The stored format: one Parquet file per table and partition."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from annomap_assets.project.atomic import flush_to_disk, partial_name
from annomap_assets.project.layout import HIDDEN, is_scratch
from annomap_assets.store.catalog import Catalog, StoredFile, key_of
from annomap_assets.store.format import check_project_format, mark_project_format
from annomap_assets.store.frames import Rows
from annomap_assets.store.record import Provenance
from annomap_assets.store.schema import Partition, Table

Writer = Callable[[Table, Rows, Callable[[], Provenance]], StoredFile]
"""Gives a file that can be read until the block ends."""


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

    def catalog(self, is_locked: bool = False) -> Catalog:
        """What is stored now. `is_locked` says that the caller holds the lock on the files."""
        return Catalog(self.root, nullcontext if is_locked else lambda: self.lock("files"))

    @contextmanager
    def replacing(self, partition: Partition) -> Iterator[Writer]:
        """Stores all that is written in the block, or nothing if it fails. The caller holds the step's lock."""
        from annomap_assets.store.writing import write_rows

        partials: dict[Path, Path] = {}

        def write(table: Table, rows: Rows, provenance: Callable[[], Provenance]) -> StoredFile:
            path = self.path(table, partition)
            path.parent.mkdir(parents=True, exist_ok=True)
            for left_by_a_kill in path.parent.glob(f".{path.name}.*.partial"):
                left_by_a_kill.unlink()
            partials[path] = partial = partial_name(path)
            record = write_rows(partial, table, partition, rows, provenance, replaced=path)
            if not is_scratch(self.project_folder):  # Such a project is of no use after a crash.
                flush_to_disk(partial)
            return StoredFile(table, partition, partial, record)

        mark_project_format(self.project_folder)
        try:
            yield write
            with self.lock("files"):
                for path, partial in partials.items():
                    partial.replace(path)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)
