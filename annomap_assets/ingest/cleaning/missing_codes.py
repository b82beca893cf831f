"""Numbers that stand for no answer, as -99 does in a survey, told from real answers by how far off they lie."""

import re
from collections.abc import Collection
from typing import Literal

from annomap_assets.ingest.cleaning.cells import SHORT_SCALE
from annomap_assets.ingest.spelling import number

Verdict = Literal["missing", "doubtful"] | None
# The codes of Qualtrics, SPSS and the large surveys, and PyTorch's -100. A short one is as often an answer.
_LONG = re.compile(r"-100|-?(9+[5-9]|88+|77+)|-66+")
_SHORT = re.compile(r"-[1-9]|[89]")
_USUAL_SHORT = (-1, -7, -8, -9)


def is_code(key: str) -> bool:
    """Whether a label is written as such codes are."""
    return bool(_LONG.fullmatch(key) or _SHORT.fullmatch(key))


class MissingCodes:
    def __init__(self, keys: Collection[str], *, is_declared: bool, are_amounts: bool) -> None:
        """`keys` are the declared classes, or else the labels that were voted."""
        self._is_declared, self._are_amounts = is_declared, are_amounts or is_declared
        numbers = {key: float(value) for key in keys if (value := number(key)) is not None}
        answers = {value for key, value in numbers.items() if is_declared or not is_code(key)}
        self._are_words = not answers and len(keys) - len(numbers) > 1
        for point in (8, 9):
            if point in numbers.values() and point - 1 in answers:
                answers.add(point)
        self._answers = sorted(answers)
        self._negatives = {value for key, value in numbers.items() if _SHORT.fullmatch(key) and value < 0}

    def verdict(self, key: str) -> Verdict:
        """None for a label that is an answer."""
        if not is_code(key) or (value := float(key)) in self._answers:
            return None
        is_long = bool(_LONG.fullmatch(key))
        if self._are_words:
            return "missing" if value < 0 else "doubtful" if is_long else None
        if len(self._answers) < 2 or self._answers[0] <= value <= self._answers[-1]:
            return None
        if value > 0:
            return self._above(value) if is_long else self._just_above(value)
        if self._is_declared:
            return "missing" if is_long or self._answers[0] >= 0 else None
        return self._below(value) if is_long else self._just_below(value)

    @property
    def _is_whole_scale(self) -> bool:
        return self._answers == list(range(int(self._answers[0]), int(self._answers[0]) + len(self._answers)))

    def _below(self, value: float) -> Verdict:
        low, high = self._answers[0], self._answers[-1]
        if value == -100 and high > SHORT_SCALE:  # the end of many sliders
            return "doubtful" if low >= 0 else None
        if low >= 0 or low - value > high - low:
            return "missing"
        return "doubtful" if 3 * (low - value) > high - low else None

    def _just_below(self, value: float) -> Verdict:
        low, high, negatives = self._answers[0], self._answers[-1], self._negatives | {value}
        if low < 0:
            return "doubtful" if value == -9 and self._is_whole_scale and low - value > 3 else None
        has_two_sides = 2 * len(negatives) >= sum(each > 0 for each in self._answers)
        if has_two_sides and high / 1.5 <= -min(negatives) <= 1.5 * high:
            return None
        if value not in _USUAL_SHORT and -1 not in negatives:
            return None
        if high > SHORT_SCALE:
            return "missing" if len(self._answers) > 4 * len(negatives) else "doubtful"
        carries_on = low == 0 and negatives.issuperset(range(int(value), 0))
        return "missing" if self._is_whole_scale and not carries_on else "doubtful"

    def _above(self, value: float) -> Verdict:
        low, high = self._answers[0], self._answers[-1]
        if value < 4 * max(high, high - low):
            return None
        # In a codebook 99 is as often the class "other", and on a slider to 100 an answer.
        is_past_any_scale = high <= (SHORT_SCALE if value < 100 else 100)
        return "missing" if self._are_amounts and is_past_any_scale else "doubtful"

    def _just_above(self, value: float) -> Verdict:
        is_apart = self._is_whole_scale and value - self._answers[-1] > 2
        return "doubtful" if is_apart and not self._is_declared else None
