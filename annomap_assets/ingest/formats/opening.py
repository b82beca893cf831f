"""What the readers of files are told, and opening a text file accordingly."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from annomap_assets.errors import AnnomapError


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    sheets: Sequence[str] = ()
    expected: Sequence[str] = ()
    """Column names that the user gave, which help to find the header."""


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    try:
        with path.open(encoding="utf-8-sig" if is_utf8 else encoding, newline="") as file:
            yield file
    except UnicodeError as error:
        raise AnnomapError(
            f"{path.name} is not {encoding} text, or was cut short.\nName its encoding, such as --encoding cp1252 "
            'or --encoding utf-16 (encoding = "cp1252" in annomap.toml), or save it as UTF-8.'
        ) from error
