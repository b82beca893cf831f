"""A file's bytes, whether it lies on disk or is packed with gzip or zip."""

import codecs
import gzip
import io
import shlex
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.paths import tables_among, unpacked_name

_BLOCK = 1 << 20


class EmptyFile(AnnomapError):
    def __init__(self, name: str, fault: str = "is empty") -> None:
        super().__init__(f"{name} {fault}.\nExport it again, or leave it out.")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    """A member of an archive has the archive as its folder."""
    name: str
    """For messages: enough of the path to tell it from the files that are read with it."""
    size: int
    open: Callable[[], IO[bytes]]
    options: ReadOptions

    @property
    def suffix(self) -> str:
        return Path(unpacked_name(self.path.name)).suffix.lower()

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        encoding = self.options.encoding
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        try:
            with io.TextIOWrapper(self.open(), "utf-8-sig" if is_utf8 else encoding, newline="") as file:
                yield file
        except UnicodeError as error:
            raise AnnomapError(
                f"{self.name} is not {encoding} text, or was cut short.\nName its encoding, such as --encoding cp1252 "
                'or --encoding utf-16 (encoding = "cp1252" in annomap.toml), or save it as UTF-8. '
                f"For this file alone, write --encoding {shlex.quote(f'{self.name}=cp1252')}."
            ) from error


def unpacked(path: Path, name: str, options: ReadOptions) -> list[SourceFile]:
    """The file itself, or what is packed in it. Nothing is written to disk."""
    if path.suffix.lower() not in (".gz", ".zip"):
        return [SourceFile(path, name, path.stat().st_size, lambda: path.open("rb"), options.for_file(path))]
    try:
        if path.suffix.lower() == ".zip":
            return _members(path, name, options)
        opening: Any = partial(gzip.open, path)
        return [SourceFile(path, name, _measured(opening, name), opening, options.for_file(path))]
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise AnnomapError(
            f"{name} could not be unpacked: it is damaged, cut short or has a password.\n"
            "Copy it again, or unpack it yourself and add the files."
        ) from error


def _members(path: Path, name: str, options: ReadOptions) -> list[SourceFile]:
    archive = zipfile.ZipFile(path)
    entries = {
        PurePosixPath(entry.filename.lstrip("/")): entry for entry in archive.infolist() if not entry.is_dir()
    }
    members = tables_among(list(entries), path)
    if not members or any(each.suffix.lower() in (".gz", ".zip") for each in members):
        raise AnnomapError(
            f"{name} holds no table, or only packed ones.\nUnpack it, and add the files of votes."
        )
    _check_unpacked(name, sum(entries[each].file_size for each in members))
    openings = {each: partial(archive.open, entries[each]) for each in members}
    return [
        SourceFile(path / each, f"{name}/{each}", _measured(how, name), how, options.for_file(path / each))
        for each, how in openings.items()
    ]


def _measured(opening: Callable[[], IO[bytes]], name: str) -> int:
    """Unpacks block by block and keeps nothing, since gzip's own record of the size cannot be trusted."""
    size = 0
    with opening() as file:
        while block := file.read(_BLOCK):
            size += len(block)
            _check_unpacked(name, size)
    return size


def _check_unpacked(name: str, size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise AnnomapError(
            f"{name} expands past the limit of {limits.UNPACKED_BYTES / limits.GIGABYTE:g} GB for a compressed "
            "file.\nIf it really is that large, unpack it and add the files."
        )
