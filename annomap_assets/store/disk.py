"""Whether a file has changed, and whether the disk is full, whichever library found out."""

import errno
import hashlib
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from annomap_assets.errors import AnnomapError

# DuckDB, polars and SQLite raise types of their own, which carry the system's words but no errno.
_SIGNS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
_NO_ROOM_BYTES = 2**20
_BLOCK = 2**20


def file_state(path: Path | str) -> tuple[int, ...]:
    """It differs after any write to the file, and is empty for one that is gone."""
    try:
        stat = os.stat(path)  # noqa: PTH116  (making a Path costs more than the call)
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def file_hash(path: Path) -> str:
    try:
        return _hash_content(path, file_state(path))
    except OSError as error:
        raise AnnomapError(
            f"{path} cannot be read: {error.strerror}.\nPut the file back, or correct its path in annomap.toml."
        ) from error


@lru_cache(maxsize=100_000)
def _hash_content(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum_of(file: BinaryIO, size: int) -> tuple[int, int]:
    """Of a file's first bytes. Without one, a changed byte is more often read as another value than refused."""
    file.seek(0)
    done = total = 0
    while block := file.read(min(_BLOCK, size - done)):
        done, total = done + len(block), zlib.crc32(block, total)
    return done, total


def _has_no_room(folder: Path, error: Exception) -> bool:
    """SQLite says only "disk I/O error" when it cannot make its journal."""
    return "I/O error" in str(error) and shutil.disk_usage(folder).free < _NO_ROOM_BYTES


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (any(sign in str(error) for sign in _SIGNS) or _has_no_room(folder, error)):
            raise
        raise AnnomapError(
            f"The disk that holds {folder} is full. The last good results are untouched.\n"
            "Free some space (the folder .annomap/cache can be deleted), and run again."
        ) from error
