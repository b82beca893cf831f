"""The published DuckDB files. Each is in a folder of its own, and annomap.duckdb links to the newest."""

import fcntl
import hashlib
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from annomap_assets.project.atomic import flush_to_disk, partial_name, write_text
from annomap_assets.project.layout import DATABASE, HIDDEN
from annomap_assets.store.disk import checksum_of

# DuckDB's file starts with three blocks of headers, which it rewrites at every checkpoint.
HEADER_BYTES = 3 * 4096


class Contents(BaseModel):
    layout: str
    """A hash of the statements that made the tables."""
    files: dict[str, tuple[str, str]]
    """For each partition file's key: the schema that its rows are in, and their digest."""


class _Manifest(BaseModel):
    contents: Contents
    header: str
    checksum: tuple[int, int] | None = None
    modified: int | None = None


@dataclass(frozen=True)
class Snapshot:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder / DATABASE

    @property
    def _manifest(self) -> Path:
        return self.folder / "manifest.json"

    def seal(self, contents: Contents) -> None:
        flush_to_disk(self.database)
        checksum, modified = self._checksum(), self.database.stat().st_mtime_ns
        manifest = _Manifest(contents=contents, header=self._header(), checksum=checksum, modified=modified)
        write_text(self._manifest, manifest.model_dump_json())

    def published(self) -> Contents | None:
        """What was published here, whatever a user has done to it since."""
        try:
            return self._read_manifest().contents
        except (FileNotFoundError, ValueError):
            return None

    def contents(self) -> Contents | None:
        """What was published here, or None if a user has written to it since."""
        try:
            manifest = self._read_manifest()
            is_untouched = manifest.header == self._header() and not any(self.folder.glob("*.wal*"))
        except (FileNotFoundError, ValueError):
            return None
        return manifest.contents if is_untouched else None

    def sound_contents(self, *, is_thorough: bool = False) -> Contents | None:
        """As `contents`, and None too if the file is damaged. Unless thorough, only one that was touched is read."""
        if (contents := self.contents()) is None:
            return None
        manifest = self._read_manifest()
        if not manifest.checksum or (
            not is_thorough and manifest.modified == self.database.stat().st_mtime_ns
        ):
            return contents
        return contents if manifest.checksum == self._checksum() else None

    def is_open(self) -> bool:
        """DuckDB holds a POSIX lock on its file for as long as it is connected, even to read."""
        with self.database.open("r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return True
        return False

    def _read_manifest(self) -> _Manifest:
        return _Manifest.model_validate_json(self._manifest.read_bytes())

    def _checksum(self) -> tuple[int, int]:
        with self.database.open("rb") as file:
            return checksum_of(file, self.database.stat().st_size)

    def _header(self) -> str:
        with self.database.open("rb") as file:
            return hashlib.sha256(file.read(HEADER_BYTES)).hexdigest()


class Snapshots:
    """The caller holds the store's lock."""

    def __init__(self, project_folder: Path) -> None:
        self.link = project_folder / DATABASE
        self.root = project_folder / HIDDEN / "snapshots"

    def current(self) -> Snapshot | None:
        return Snapshot(self.link.resolve().parent) if self.link.is_symlink() and self.link.exists() else None

    def start(self) -> Snapshot:
        """A folder to build in. It is no snapshot until `switch_to` renames it."""
        building = self.root / "building"
        shutil.rmtree(building, ignore_errors=True)
        building.mkdir(parents=True)
        return Snapshot(building)

    def switch_to(self, built: Snapshot) -> list[Path]:
        """Returns the database that it replaced, if a user has written to that."""
        previous = self.current() or self._set_aside_plain_file()
        snapshot = Snapshot(built.folder.rename(self._new_folder()))
        link = partial_name(self.root / DATABASE)
        link.symlink_to(os.path.relpath(snapshot.database, self.link.parent))
        link.replace(self.link)
        # The one before stays, for a reader who has followed the link and not yet opened the file.
        self._prune(keep=[snapshot, previous])
        return [previous.database] if previous and previous.contents() is None else []

    def changed_by_users(self) -> list[Path]:
        return [snapshot.database for snapshot in self._all() if snapshot.contents() is None]

    def _all(self) -> list[Snapshot]:
        return [Snapshot(database.parent) for database in sorted(self.root.glob(f"[0-9]*/{DATABASE}"))]

    def _new_folder(self) -> Path:
        return self.root / str(time.time_ns())

    def _set_aside_plain_file(self) -> Snapshot | None:
        """A database that a user made under our name, or a copy that followed the link, is kept."""
        if not self.link.exists():
            return None
        kept = Snapshot(self._new_folder())
        kept.folder.mkdir()
        for name in (f"{DATABASE}.wal", DATABASE):
            if (path := self.link.with_name(name)).exists():
                path.rename(kept.folder / name)
        return kept

    def _prune(self, keep: list[Snapshot | None]) -> None:
        for snapshot in self._all():
            if snapshot not in keep and snapshot.contents() and not snapshot.is_open():
                # Renamed first, so that a kill cannot leave half a snapshot that looks like a user's.
                snapshot.folder.rename(snapshot.folder.with_name(f"old-{snapshot.folder.name}"))
        for discarded in self.root.glob("old-*"):
            shutil.rmtree(discarded)
