"""The stored files at one moment, and which of them still follow from the stored votes."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from annomap_assets.store.record import Record, read_record
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables import all_tables


def folder_of(partition: Partition) -> Path:
    # The suffix keeps a dataset named "items.parquet" from clashing with a file.
    return Path(*(f"{name}.d" for name in partition.names))


def partition_of(folder: Path) -> Partition:
    return Partition(*(name.removesuffix(".d") for name in folder.parts))


@lru_cache(maxsize=100_000)
def key_of(table: str, partition: Partition) -> str:
    return "".join(f"{name}.d/" for name in partition.names) + f"{table}.parquet"


def parse_key(key: str) -> tuple[str, Partition]:
    *folders, name = key.split("/")
    return name.removesuffix(".parquet"), Partition(*(folder.removesuffix(".d") for folder in folders))


@dataclass(frozen=True)
class StoredFile:
    table: Table
    partition: Partition
    path: Path
    record: Record

    @property
    def key(self) -> str:
        return key_of(self.table.name, self.partition)


class Catalog:
    """Each file's footer is read when it is first asked for, so a step's cost does not grow with the project."""

    def __init__(self, root: Path, renaming: Callable[[], AbstractContextManager[object]]) -> None:
        """`renaming` gives the lock under which a step's new files take their places."""
        self._root, self._renaming = root, renaming
        self._files: dict[str, StoredFile | None] = {}
        self._is_current: dict[str, bool] = {}

    @cached_property
    def files(self) -> dict[str, StoredFile]:
        """All of them, by key."""
        keys = sorted(path.relative_to(self._root).as_posix() for path in self._root.rglob("*.parquet"))
        return {key: file for key in keys if (file := self._file(key))}

    def get(self, table: Table, partition: Partition) -> StoredFile | None:
        return self._file(key_of(table.name, partition))

    def _file(self, key: str) -> StoredFile | None:
        if key not in self._files:
            self._read_step(key)
            if (file := self._files[key]) and not self.is_whole(file):
                with self._renaming():  # Another run may have renamed them as they were read.
                    self._read_step(key)
        return self._files[key]

    def _read_step(self, key: str) -> None:
        """Reads the file together with the others that its step wrote."""
        self._files[key] = file = self._read(key)
        for name in file.record.provenance.tables if file else ():
            if file and (sibling := key_of(name, file.partition)) != key:
                self._files[sibling] = self._read(sibling)

    def _read(self, key: str) -> StoredFile | None:
        (name, partition), path = parse_key(key), self._root / key
        record = read_record(path) if name in all_tables() else None
        return StoredFile(all_tables()[name], partition, path, record) if record else None

    def current(self, table: Table, partitions: Iterable[Partition]) -> list[StoredFile]:
        found = (self.get(table, partition) for partition in partitions)
        return [file for file in found if file and self.is_current(file)]

    def is_current(self, file: StoredFile) -> bool:
        """Whether all that the file was made from, back to the votes, is what is stored now."""
        if file.key not in self._is_current:
            self._is_current[file.key] = file.table.accumulates or (
                self.is_whole(file) and all(map(self._holds, file.record.provenance.recipe.inputs.items()))
            )
        return self._is_current[file.key]

    def is_whole(self, file: StoredFile) -> bool:
        """False if a kill came between the renames of one step's tables."""
        made = file.record.provenance
        siblings = (self._files.get(key_of(name, file.partition)) for name in made.tables)
        return all(each and each.record.provenance.fingerprint == made.fingerprint for each in siblings)

    def _holds(self, key_and_digest: tuple[str, str]) -> bool:
        key, digest = key_and_digest
        source = self._file(key)
        return source is not None and source.record.digest == digest and self.is_current(source)
