"""Settled items that share their rarer words with a text."""

import math
import re
from collections import defaultdict

# Where a script has no spaces, each pair of characters counts as a word.
_WORDS = re.compile(r"(?=([฀-໿぀-鿿]{2}))|\b([^\W฀-໿぀-鿿]{2,})")
MOST_CHARACTERS, LEAST_LIKENESS, COMMON = 2000, 0.15, 500


class SimilarTexts:
    def __init__(self) -> None:
        self._holders: dict[str, list[str]] = defaultdict(list)
        self._sizes: dict[str, int] = {}

    def add(self, item_id: str, text: str | None) -> None:
        if item_id not in self._sizes and (words := _words(text)):
            self._sizes[item_id] = len(words)
            for word in words:
                self._holders[word].append(item_id)

    def like(self, text: str | None) -> list[str]:
        """The most alike first, by the cosine of their sets of words, in which common ones count for less."""
        words, shared = _words(text), defaultdict[str, float](float)
        for holders in (self._holders[word] for word in words & self._holders.keys()):
            if len(holders) < COMMON:
                rarity = 1 - math.log(len(holders)) / math.log(len(self._sizes) + 1)
                for item in holders:
                    shared[item] += rarity
        likeness = {item: total / math.sqrt(len(words) * self._sizes[item]) for item, total in shared.items()}
        alike = [item for item, each in likeness.items() if each >= LEAST_LIKENESS]
        return sorted(alike, key=lambda item: (-likeness[item], item))


def _words(text: str | None) -> set[str]:
    return {pair or word for pair, word in _WORDS.findall((text or "")[:MOST_CHARACTERS].casefold())}
