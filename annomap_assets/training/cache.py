"""Arrays kept on disk, one per text, so that no text is tokenized or encoded twice."""

import hashlib
import sqlite3
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import DTypeLike

from annomap_assets.errors import AnnomapError
from annomap_assets.training.inputs import Array, Text

_LOCK_SECONDS = 600
_KEYS_PER_QUERY = 500
_KEPT_KILOBYTES = 32_000
# Texts of like length are encoded together, so a small share would need more padding.
_MOST_SHARES, _TEXTS_PER_SHARE = 4, 1000


class TextCache:
    """A SQLite file, whose transactions make it safe to share and to kill."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.path, self.dtype = path, dtype
        path.parent.mkdir(parents=True, exist_ok=True)
        with _explained(self.path):
            self._connection = sqlite3.connect(path, timeout=_LOCK_SECONDS, check_same_thread=False)
            weakref.finalize(self, self._connection.close)
            self._connection.execute("pragma page_size = 16384")
            self._connection.execute(f"pragma cache_size = -{_KEPT_KILOBYTES}")
            self._connection.execute(
                "create table if not exists arrays (key blob primary key, value blob not null)"
            )

    def missing(self, texts: Sequence[Text]) -> list[Text]:
        """The distinct texts that have no array yet, in an order that ignores the given one."""
        keys, places = np.unique(np.fromiter(map(_key, texts), "V16", len(texts)), return_index=True)
        stored = self._select("true", map(bytes, keys))
        return [texts[place] for place, is_stored in zip(places, stored, strict=True) if not is_stored]

    def fill(
        self, texts: Sequence[Text], missing: Sequence[Text], store: Callable[[list[Text]], None]
    ) -> None:
        """Has `store` put the `missing` ones of the texts, a share at a time.

        Processes that are at the same texts, as the questions of a study are, take different shares.
        """
        shares = min(_MOST_SHARES, 2 ** (len(texts) // _TEXTS_PER_SHARE).bit_length())
        name, parts = _key(min(texts, key=str)).hex(), defaultdict(list)
        for text in missing:
            parts[_key(text)[0] % shares].append(text)
        for waits in (False, True):
            for share in sorted(parts):
                lock = FileLock(self.path.parent / "locks" / f"{name}-{share}", blocking=waits)
                with suppress(Timeout), lock:
                    if still_missing := self.missing(parts.pop(share)):
                        store(still_missing)

    def put(self, texts: Sequence[Text], arrays: Sequence[Array]) -> None:
        rows = [
            (_key(text), array.astype(self.dtype, copy=False).tobytes())
            for text, array in zip(texts, arrays, strict=True)
        ]
        with _explained(self.path), self._connection:
            self._connection.executemany("insert or ignore into arrays values (?, ?)", rows)

    def get(self, texts: Iterable[Text]) -> Iterator[Array]:
        """Each text's array, flat."""
        return (np.frombuffer(value, self.dtype) for value in self._select("value", map(_key, texts)))

    def sizes(self, texts: Sequence[Text]) -> Array:
        """How many numbers each text's array has. They are not read for that."""
        lengths = np.fromiter(self._select("length(value)", map(_key, texts)), np.int64, len(texts))
        return lengths // np.dtype(self.dtype).itemsize

    def matrix(self, texts: Sequence[Text]) -> Array:
        """A read-only row of float16 per text."""
        return on_disk(self.get(texts), len(texts), self.path.parent)

    def _select(self, column: str, keys: Iterator[bytes]) -> Iterator[Any]:
        """For each key, the column or None."""
        with _explained(self.path):
            while some := list(islice(keys, _KEYS_PER_QUERY)):
                query = f"select key, {column} from arrays where key in ({', '.join('?' * len(some))})"
                yield from map(dict(self._connection.execute(query, some)).get, some)


def on_disk(parts: Iterable[Array], rows: int, folder: Path) -> Array:
    """A matrix of float16, mapped from a nameless file, since millions of rows may not fit in memory."""
    with _explained(folder), tempfile.TemporaryFile(dir=folder) as file:
        file.writelines(part.tobytes() for part in parts)
        file.flush()
        return np.asarray(np.memmap(file, np.float16, mode="r")).reshape(rows, -1)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        raise AnnomapError(
            f"The cache {path} cannot be used: {error}. Free some disk space, or "
            "delete it: it is rebuilt when needed."
        ) from error


@dataclass(frozen=True)
class CachedRows:
    """Some texts' arrays, each [tokens, width]. They stay on disk, since together they may not fit in memory."""

    cache: TextCache
    texts: Sequence[Text]
    width: int

    def __iter__(self) -> Iterator[Array]:
        return self._read(self.texts)

    def __getitem__(self, places: Array) -> list[Array]:
        return list(self._read(self.texts[place] for place in places))

    @cached_property
    def lengths(self) -> Array:
        return self.cache.sizes(self.texts) // self.width

    def _read(self, texts: Iterable[Text]) -> Iterator[Array]:
        return (array.reshape(-1, self.width) for array in self.cache.get(texts))


def _key(text: Text) -> bytes:
    return hashlib.blake2b(ascii(text).encode(), digest_size=16).digest()


def forget(folder: Path, texts: Iterable[Text] | None, kept: Iterable[Text]) -> None:
    """Overwrites these texts, or with None all but the kept ones, in every cache under the folder."""
    keeping, chosen = set(map(_key, kept)), None if texts is None else set(map(_key, texts))
    for path in folder.rglob("*.sqlite"):
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as connection, connection:
            connection.execute("pragma secure_delete = on")
            stored = {key for (key,) in connection.execute("select key from arrays")}
            gone = (stored if chosen is None else stored & chosen) - keeping
            connection.executemany("delete from arrays where key = ?", [(key,) for key in gone])
