"""Tags that are joined in one cell, where a tag's own name may hold the comma that joins them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import pairwise

from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.spelling import label_key, plain_key

# doccano joins with #, which also ends C# and starts a hashtag.
SEPARATORS = (r"\|", ";", r"(?<=[^\s,])#(?=[^\s,])", "\n", ",")
_ENCLOSED = re.compile(
    r'\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|"[^"]*"|“[^”]*”|(?<![^\s,;|])\'[^\']*\'(?![^\s,;|])'
)
_WRAPPED = re.compile(r"\[([^][]*)\]|\{([^{}]*)\}")
_GOES_ON = re.compile(r"(and|or|but|nor|such as|including|e\.g\.|i\.e\.|etc\.?)(\s|$)")
_MOST_PIECES = 12  # of one name
_NEVER_APART = 4  # votes, after which two pieces that always come together are taken for one name


def split_at(separator: str, cell: str, whole: Collection[str] = ()) -> list[str]:
    """Nothing is cut inside brackets or quotation marks, or inside a name whose key is in `whole`."""
    if not re.search(separator, cell):
        return [cell] if cell else []
    masked, count = cell, 1
    while count:
        masked, count = _ENCLOSED.subn(lambda found: "x" * len(found[0]), masked)
    cuts = [-1, *(found.start() for found in re.finditer(separator, masked)), len(cell)]
    parts, at = [], 0
    while at < len(cuts) - 1:
        ends = range(min(at + _MOST_PIECES, len(cuts) - 1), at + 1, -1) if whole else ()
        end = next((end for end in ends if label_key(cell[cuts[at] + 1 : cuts[end]]) in whole), at + 1)
        parts.append(cell[cuts[at] + 1 : cuts[end]].strip())
        at = end
    return list(filter(None, parts))


def split_tags(cell: str, whole: Collection[str] = ()) -> list[str]:
    """At the first of the separators that the cell has. A list may be printed without quotes, as `[a, b]`."""
    return list(_split_tags(cell, frozenset(whole)))


@lru_cache(maxsize=100_000)  # Each tag of a question reads the same cells.
def _split_tags(cell: str, whole: frozenset[str]) -> tuple[str, ...]:
    def unwrapped(text: str) -> str:
        found = _WRAPPED.fullmatch(text)
        return text if not found or label_key(text) in whole else found[found.lastindex or 0].strip()

    cell = unwrapped(cell)
    separator = next((each for each in SEPARATORS if split_at(each, cell) != [cell]), ",")
    return tuple(map(unwrapped, split_at(separator, cell, whole)))


def names_with_commas(cells: Mapping[str, int]) -> frozenset[str]:
    """The keys of the tags that hold a comma, as far as a column's cells and their counts tell."""
    return _names_with_commas(frozenset(cells.items()))


@lru_cache(maxsize=1)
def _names_with_commas(counted: frozenset[tuple[str, int]]) -> frozenset[str]:
    cells = dict(counted)
    lists = {cell: split_tags(cell) for cell in cells if parse_literal(cell) is None}
    if not any("," in cell for cell in lists):
        return frozenset()
    # Set off by another separator, by brackets or by quotation marks, a name is beyond doubt.
    sure = frozenset(plain_key(part) for parts in lists.values() for part in parts if "," in part)
    lists, whole = {cell: split_tags(cell, sure) for cell in lists}, set(sure)
    neighbours = _Neighbours(lists, cells)
    for cell, parts in lists.items():
        runs: list[list[str]] = []
        for before, part in pairwise(["", *parts]):
            if before and f"{before}, {part}" in cell and neighbours.are_one_name(before, part):
                runs[-1].append(part)
            else:
                runs.append([part])
        whole.update(label_key(", ".join(run)) for run in runs if len(run) > 1)
    return frozenset(whole)


class _Neighbours:
    """What comes before and after each piece, over all the votes. The empty key is a cell's start or end."""

    def __init__(self, lists: Mapping[str, list[str]], cells: Mapping[str, int]) -> None:
        self._before: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._after: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for cell, parts in lists.items():
            for one, other in pairwise(["", *map(label_key, parts), ""]):
                self._after[one][other] += cells[cell]
                self._before[other][one] += cells[cell]
        starts = [parts[0] for parts in lists.values() if parts]
        self._has_capitals = 4 * sum(start[:1].islower() for start in starts) < len(starts)
        self._has_other_separator = any(len(split_at("[|;]", cell)) > 1 for cell in lists)

    def are_one_name(self, first: str, second: str) -> bool:
        """A tag of its own is sometimes the first in a cell, or follows other tags."""
        one, other = label_key(first), label_key(second)
        before, after = self._before[other], self._after[one]
        if "" in before:
            return False
        if self._has_capitals and second[:1].islower():
            # "Yes, often" and "Yes, rarely" share a piece, and so do "Late, by a day" and "Early, by a day".
            is_phrase = len(before) == 1 and " " in second and before[one] > 1
            return "" not in after or is_phrase
        is_exclusive = len(before) == len(after) == 1
        return is_exclusive and (
            before[one] >= _NEVER_APART or self._has_other_separator or bool(_GOES_ON.match(second))
        )
