"""Fetching a built-in corpus. A file gets its final name only once its hash is right."""

import hashlib
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.corpora.catalog import Download
from annomap_assets.project.atomic import replacing

Progress = Callable[[str, int, int], None]
SILENCE_SECONDS = 30
TOTAL_SECONDS = 1800
LARGEST_BYTES = 500_000_000
_BLOCK = 1 << 16


class _Unusable(Exception):
    """Why a download cannot be used."""


def fetch(name: str, downloads: Sequence[Download], folder: Path, progress: Progress) -> list[Path]:
    """The corpus's files in `folder`. Those that are missing or damaged are downloaded."""
    for download in downloads:
        if not all(_is_intact(folder / member, digest) for member, digest in download.hashes.items()):
            try:
                _download(download, folder, progress)
            except (_Unusable, OSError, tarfile.TarError, EOFError, zlib.error) as error:
                raise AnnomapError(
                    f"{name} could not be downloaded from {download.url}: {_reason(error)}.\n"
                    f"Try again, or get these by hand and put them in {folder}, "
                    f"or in $ANNOMAP_CORPORA/{name}/:\n{_listed(downloads)}"
                ) from error
    return [folder / member for download in downloads for member in download.hashes]


def _listed(downloads: Sequence[Download]) -> str:
    """Every file, not only the one that failed: part of a corpus in $ANNOMAP_CORPORA is read as it is."""
    return "\n".join(
        f"  {', '.join(each.hashes)}, unpacked from {each.url}" if each.is_archive else f"  {each.url}"
        for each in downloads
    )


def _reason(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the server did not answer in time, or the connection failed"
    return str(error)


def _is_intact(path: Path, digest: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _download(download: Download, folder: Path, progress: Progress) -> None:
    with tempfile.TemporaryFile() as received:
        _receive(download.url, received, progress)
        received.seek(0)
        if not download.is_archive:
            ((member, digest),) = download.hashes.items()
            _keep(received, folder / member, digest)
            return
        wanted = dict(download.hashes)
        with tarfile.open(fileobj=received, mode="r|gz") as archive:
            # Members are copied out under our own names, so no path or link in the archive is ever followed.
            for entry in archive:
                member = PurePosixPath(entry.name).name
                if entry.size > LARGEST_BYTES:
                    raise _Unusable("the archive holds a file far larger than the corpus")
                if entry.isfile() and member in wanted and (content := archive.extractfile(entry)):
                    _keep(content, folder / member, wanted.pop(member))
        if wanted:
            raise _Unusable(f"the archive lacks {', '.join(wanted)}")


def _receive(url: str, file: IO[bytes], progress: Progress) -> None:
    import requests  # Every reading of votes imports this module, and few download.

    deadline = time.monotonic() + TOTAL_SECONDS
    with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        for block in response.iter_content(_BLOCK):
            file.write(block)
            if file.tell() > LARGEST_BYTES or time.monotonic() > deadline:
                raise _Unusable("it is far larger or slower than it should be")
            total = max(int(length) if length.isdecimal() else 0, file.tell())
            progress(f"Downloading {url.rpartition('/')[2]}", file.tell(), total)


def _keep(content: IO[bytes], path: Path, digest: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.read())
        if not _is_intact(partial, digest):
            raise _Unusable(f"{path.name} does not have the published SHA-256")
