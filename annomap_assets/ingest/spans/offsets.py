"""From offsets as a tool counted them to code points of the stored text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from annomap_assets.ingest.cleaning.items import typography_aside
from annomap_assets.ingest.messages import BadCell, quote
from annomap_assets.ingest.shapes.spans import Given

_INVISIBLE = "\ufeff\u200b"
# Two letters of a script that parts its words by spaces.
_IN_A_WORD = re.compile(r"[^\W\u0e00-\U0010ffff][\w\u0300-\u036f]")


CODE_POINTS, UTF_16 = "code points", "UTF-16 units"
# Tools count differently, and a file's line ends or accents may have been converted since it was marked.
_WAYS: list[dict[str, Callable[[str], str]]] = [
    {CODE_POINTS: str, UTF_16: partial(re.sub, "[\U00010000-\U0010ffff]", "\\g<0>\u200b")},
    {
        "": str,
        ", accents as part of their letters": partial(unicodedata.normalize, "NFC"),
        ", accents apart from their letters": partial(unicodedata.normalize, "NFD"),
    },
    {
        "": str,
        ", one for a line end": partial(re.sub, "\r\n", "\n"),
        ", two for a line end": partial(re.sub, "\r?\n", "\r\n"),
    },
]


@lru_cache(maxsize=16)
def countings(text: str) -> dict[str, str]:
    """The text with one character for each unit of an offset, for each way of counting."""
    found = {"": text}
    for ways in _WAYS:
        found = {name + more: way(each) for more, way in ways.items() for name, each in found.items()}
    return found


@cache
def _ink_of(character: str) -> int:
    return len(unicodedata.normalize("NFD", typography_aside(character).strip(_INVISIBLE)).strip())


@lru_cache(maxsize=16)
def ink(text: str) -> NDArray[np.int64]:
    """How much is written before each offset. Spacing, line ends and the form of accents change none of it."""
    return np.cumsum([0, *map(_ink_of, text)])


def _written(text: str) -> str:
    """Label Studio quotes a line end as a backslash and an n."""
    return "".join(unicodedata.normalize("NFC", re.sub(r"\\[nr]", "", text)).split()).replace("\u200b", "")


def misfits(spans: Sequence[Given], counted: str) -> int:
    """How many edges cannot be meant, or are unlikely to be."""
    count = 0
    for start, end, _, text in spans:
        if not 0 <= start <= end <= len(counted):
            count += 2
        elif text is not None:
            count += 2 * (_written(text) != _written(counted[start:end]))
        else:
            count += sum(bool(at and _IN_A_WORD.match(counted, at - 1)) for at in (start, end))
    return count


@lru_cache(maxsize=16)
def _letters(text: str) -> tuple[str, list[int]]:
    """What is written, and where each character of that is."""
    kept = [(each, at) for at, character in enumerate(text) for each in typography_aside(character)]
    return "".join(each for each, _ in kept), [at for _, at in kept]


def nearest(words: str, text: str, near: int) -> tuple[int, int] | None:
    """Where these words are, however they are spaced. Whole words come before parts of longer ones."""
    letters, (written, places) = _letters(unicodedata.normalize("NFC", words))[0], _letters(text)
    found, at = [], -1
    while letters and (at := written.find(letters, at + 1)) >= 0:
        found.append((places[at], places[at + len(letters) - 1] + 1))
    return min(
        found,
        key=lambda at: (at[0] != near, misfits([Given(at[0], at[1], "")], text), abs(at[0] - near)),
        default=None,
    )


def placed(span: Given, counted: str, stored: str, before: int = 0) -> tuple[int, int] | None:
    """The span in the stored text, without the spaces at its edges. None if it has nothing else.

    `before` is the ink of any part that the stored text has before the counted one.
    """
    if not 0 <= span.start <= span.end <= len(counted):
        raise BadCell(
            f"the span {quote(span.label)} from {span.start:,} to {span.end:,} is not within its text, which has "
            f"{len(counted):,} characters.\nCheck that it is the text that was marked. Offsets count from 0, and "
            "the end is not included."
        )
    marked = counted[span.start : span.end]
    if counted == stored and counted.isascii():
        start, end = span.end - len(marked.lstrip()), span.start + len(marked.rstrip())
    else:
        first, last = (before + ink(counted)[at] for at in (span.start, span.end))
        start, end = (
            int(np.searchsorted(ink(stored), first, "right")) - 1,
            int(np.searchsorted(ink(stored), last)),
        )
    return (start, end) if start < end else None
