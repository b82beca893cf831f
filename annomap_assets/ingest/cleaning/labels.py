"""From the labels as people typed them to classes."""

import difflib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.cleaning.cells import EMPTY, SHORT_SCALE, choices_in
from annomap_assets.ingest.cleaning.missing_codes import MissingCodes, is_code
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.messages import BadCell, Change, Unclear, quote, quote_all
from annomap_assets.ingest.spelling import (
    MISSING,
    THOUSANDS_OR_DECIMAL,
    label_key,
    number,
    plain_key,
    undecorated,
)
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.store.frames import schema_of
from annomap_assets.store.tables.votes import CLASSES

# These may be classes, unless every other label is a number.
_MAYBE_MISSING = ("n/a", "na", "-", "–", "—", "?", ".")


class LabelReader:
    """Reads the cells of one dataset. `cells` counts the human votes as they were written."""

    finds_classes = True
    """Whether the classes are whatever was voted, unless the settings give an order or cut points."""
    holds_lists = False
    """Whether an answer lists labels, so that an empty one can be an answer."""

    def __init__(self, settings: DatasetSettings, cells: Mapping[str, int], notes: Notes) -> None:
        self.settings = settings
        self._cells = cells
        self._map = {label_key(old) or EMPTY: new.strip() for old, new in settings.label_map.items()}
        self._declared = {label_key(label) for label in settings.order}
        if len(self._declared) < len(settings.order) or "" in self._declared:
            raise AnnomapError(f"The order {quote_all(settings.order)} must name each class once.")
        written = {label_key(cell): plain_key(cell) for cell in cells}
        self._alone = {*written, *written.values()}
        self._spellings = Counter(written.values())
        words = set(self._spellings) - {*_MAYBE_MISSING, "none", EMPTY}
        self._is_numeric = bool(words) and all(number(w) is not None or MISSING.fullmatch(w) for w in words)
        # The first spelling met is kept: a declared one, else the commonest.
        self._spelling: dict[str, str] = {}
        for label in [*settings.order, *self._map.values()]:
            self._spelling.setdefault(label_key(label), label.strip())
        self._notes = notes
        voted = {key for key in self._spellings if key not in self._map and not MISSING.fullmatch(key)}
        is_declared = bool(self._declared) and not settings.cut
        self.codes = MissingCodes(
            self._declared if is_declared else voted - {*_MAYBE_MISSING, EMPTY},
            is_declared=is_declared,
            are_amounts=self.takes_numbers,
        )

    @property
    def takes_numbers(self) -> bool:
        return bool(self.settings.cut)

    def is_missing_code(self, cell: str) -> bool:
        key = label_key(cell)
        return key not in self._map and self.codes.verdict(key) == "missing"

    def is_label(self, cell: str) -> bool:
        """Whether all of a text from elsewhere is one of the labels, or a list of the tags."""
        key = plain_key(cell)
        if key in self._map or key in self._known or label_key(cell) in self._known:
            return True
        try:
            return self._is_new_answer(cell)
        except BadCell:
            return False

    def _is_new_answer(self, cell: str) -> bool:
        if self.takes_numbers or self._is_numeric:
            return number(undecorated(cell).removesuffix("%")) is not None
        choices = self.choices(cell) if cell and (self.holds_lists or cell.startswith("[")) else [cell]
        return all(plain_key(each) in self._known for each in choices)

    @cached_property
    def _known(self) -> set[str]:
        return {*self._voted_keys, *map(label_key, self.scale), *(["none"] if self.holds_lists else [])}

    @property
    def commonest_first(self) -> list[str]:
        """With decorated labels last, so that a class is spelled as a plain one is."""
        return sorted(self._cells, key=lambda cell: (undecorated(cell) != cell, -self._cells[cell], cell))

    @property
    def scale(self) -> list[str]:
        """The classes that the settings fix, in order."""
        numbered = map(str, range(len(self.settings.cut) + 1)) if self.settings.cut else ()
        return [label.strip() for label in self.settings.order or numbered]

    @cached_property
    def _voted_keys(self) -> set[str]:
        voted = {plain_key(each) for cell in self._cells for each in self.choices(cell)}
        return voted | set(self._map)

    def is_like_a_vote(self, cell: str) -> bool:
        """Whether a label from elsewhere is written as the votes are, before any map or cut."""
        if self.takes_numbers and number(undecorated(cell)) is not None:
            return True
        try:
            choices = self.choices(cell)
        except BadCell:
            return False
        return not choices or any(plain_key(each) in self._voted_keys for each in choices)

    def _plain(self, label: str) -> str:
        """Without its decoration, unless that is the class's only spelling or the settings name it so."""
        bare, named = undecorated(label), self._map.keys() | self._declared
        if bare == label or label_key(label) in named:
            return label
        key = label_key(bare)
        is_other = self._spellings[key] > (label_key(label) in self._alone)
        is_known = is_other or key in named or key in self._spelling
        return bare if is_known or self.settings.cut or self.holds_lists else label

    def choices(self, cell: str) -> list[str]:
        """The labels in a cell, as they were written."""
        if (key := label_key(cell)) in self._map:
            return [cell]
        if cell == EMPTY:
            return []
        return [cell] if key in self._declared else self._parts(cell)

    def _parts(self, cell: str) -> list[str]:
        return choices_in(cell, self._alone, always_split=False)

    def own_class(self, cell: str) -> str | None:
        """For a kind in which a label from elsewhere needs no vote like it."""
        return None

    def reviewed(self, cell: str) -> str | None:
        """For a kind whose reviewers do not answer with one of the classes."""
        return None

    def check_votes(self, voted: pl.Series, source: str) -> None:
        """Refuses settings that the classes which were voted show to be a slip."""

    def labels_in(self, cell: str, votes: int = 0) -> dict[str, tuple[str, str]]:
        """By its key, each label that a cell holds once it is mapped, and how it was written."""
        labels = {}
        for written in map(str.strip, self.choices(cell)):
            plain = self._plain(written)
            if label := self._mapped(plain, votes):
                # A label that was only undecorated is still reported as it was written.
                labels[label_key(label)] = (label, written if label == plain else label)
        return labels

    def read(self, cell: str, votes: int = 0) -> str | None:
        """A cell's class, or None if it is no vote. What is done to it is noted for this many votes."""
        choices, labels = self.choices(cell), self.labels_in(cell, votes)
        self._notes.add("blank_label", 0 if choices else votes)
        if len(labels) > 1:
            first, _ = next(iter(labels.values()))
            raise BadCell(
                f"holds several labels.\nGive --tags to analyse them all, pick one with --present {quote(first)}, "
                "or make the combination a class with --map.",
                {"tags": True},
                {"present": first},
            )
        return next((self._classify(*label, votes) for label in labels.values()), None)

    def _mapped(self, label: str, votes: int) -> str | None:
        key = label_key(label)
        if key in self._map:
            self._notes.mapped.add(key)
            self._notes.add("mapped_label", votes, [f"{quote(label)} to {quote(self._map[key])}"])
            return self._map[key]
        is_missing = MISSING.fullmatch(label) or (self._is_numeric and key in (*_MAYBE_MISSING, "none"))
        if is_missing and key not in self._declared:
            self._notes.add("missing_value", votes, [quote(label)])
            return None
        if verdict := self.codes.verdict(key):
            self._notes.add(f"{verdict}_code", votes, [quote(label)])
            self._notes.doubtful_codes.update([key] if verdict == "doubtful" and votes else [])
        return None if verdict == "missing" else label

    def _classify(self, label: str, written: str, votes: int) -> str:
        if self.settings.cut:
            return self.scale[cut_position(label, self.settings.cut)]
        key = label_key(label)
        if self._declared and key not in self._declared:
            raise not_a_class(self.scale, *([{"label_map": {key: ""}}] if is_code(key) else []))
        if len(label) > limits.LABEL_CHARACTERS:
            raise BadCell(
                f"is over the limit of {limits.LABEL_CHARACTERS} characters.\nCheck that --label names the labels."
            )
        is_plain = number(label) is not None or key in ("true", "false")
        spelling = self._spelling.setdefault(key, key if is_plain else " ".join(label.split()))
        if spelling != written and (spelling in self._cells or not is_plain or written != label):
            self._notes.add("merged_label", votes, [f"{quote(written)} into {quote(spelling)}"])
        return spelling


def not_a_class(classes: Sequence[str], *changes: Change) -> BadCell:
    return BadCell(
        f"is not one of {quote_all(classes, 12)}.\n"
        "Correct the file, or map it with --map OLD=NEW (label_map in annomap.toml). --map OLD= drops it.",
        *changes,
    )


def cut_position(label: str, points: Sequence[float]) -> int:
    """How many of the cut points a number exceeds."""
    value = number(label)
    if THOUSANDS_OR_DECIMAL.fullmatch(label):
        raise BadCell("may have a thousands or a decimal comma.\nSave numbers as 1234.5.")
    if value is None:
        raise BadCell(
            "is not a number, which cut points need.\nWrite it as 1234.5, or drop it with --map LABEL=."
        )
    return bisect_left(points, float(value))


def check_not_scores(cells: Mapping[str, int], settings: DatasetSettings, source: str) -> None:
    """Refuses continuous scores and free text, before the work of reading each."""
    if settings.cut or settings.order:
        return
    mapped = set(map(label_key, settings.label_map))
    sample = [cell for cell in list(cells)[: 10 * limits.CLASSES] if label_key(cell) not in mapped]
    values = sorted({value for cell in sample if (value := number(cell)) is not None})
    # Halves are points of a rating scale, and so are a few other fractions that recur.
    is_continuous = any(2 * value % 1 for value in values) and (
        len(values) > 30
        or 2 * len(values) > sum(cells.values())
        or 2 * list(cells.values()).count(1) > len(cells)
    )
    if 2 * len(values) > len(sample) and (is_continuous or len(values) > limits.CLASSES):
        middle = values[(len(values) - 1) // 2]
        raise Unclear(
            f"{source}: the labels are continuous scores from {values[0]} to {values[-1]}, not classes.\n"
            f"Give --interval to keep them as numbers, or cut points, such as --cut {middle}.",
            {"interval": True},
            {"cut": [float(middle)]},
        )
    if len(set(map(label_key, sample))) > limits.CLASSES:
        raise AnnomapError(
            f"{source}: {len(cells):,} different labels are over the limit of {limits.CLASSES:,} classes.\n"
            "Check that --label names the labels, and not a text or an id."
        )


def classes_of(labels: LabelReader, counts: Mapping[str, int]) -> pl.DataFrame:
    """A declared scale keeps the classes that nobody chose."""
    names = labels.scale or sorted(counts)
    if len(names) > limits.CLASSES and (labels.scale or labels.finds_classes):
        raise AnnomapError(
            f"{len(names):,} classes are over the limit of {limits.CLASSES:,}.\nMerge some of them."
        )
    is_numeric = None not in map(number, names)
    if is_numeric and not labels.scale:
        names.sort(key=lambda name: number(name) or 0)
    is_ordinal = bool(labels.settings.order) or len(labels.settings.cut) > 1
    points = [float(number(name) or 0) if is_numeric else float(at) for at, name in enumerate(names)]
    return class_frame(names, points if is_ordinal else None)


def class_frame(names: Sequence[str], points: Sequence[float] | None = None) -> pl.DataFrame:
    """Classes with `points` are a scale."""
    classes = {"label": names, "position": range(len(names)), "is_ordinal": bool(points), "value": points}
    return pl.DataFrame(classes, schema_of(CLASSES.columns))


def note_doubts(counts: Mapping[str, int], settings: DatasetSettings, notes: Notes) -> None:
    """Points out labels that may be mistakes. None is changed."""
    if len(settings.order) > SHORT_SCALE and None not in map(number, settings.order):
        notes.add("long_scale", len(settings.order))
    if settings.order or settings.cut:
        return
    declared = set(map(label_key, settings.label_map.values()))
    words = {label: count for label, count in counts.items() if number(label) is None}
    if len(counts) > SHORT_SCALE and not words:
        notes.add("possible_scores", len(counts))
    numeric_votes = sum(counts.values()) - sum(words.values())
    for label, count in words.items():
        common = 2 if count == 1 else 10 * count  # the votes that another label needs for this one to be rare
        if label_key(label) in _MAYBE_MISSING and label_key(label) not in declared:
            notes.add("possible_blank", count, [quote(label)])
        elif like := _lookalike(label, [other for other in words if words[other] >= common]):
            notes.add("possible_typo", count, [f"{quote(label)} like {quote(like)}"])
        elif label_key(label) not in declared and numeric_votes >= 10 * sum(words.values()):
            notes.add("stray_label", count, [quote(label)])


def _lookalike(label: str, others: Iterable[str]) -> str | None:
    by_key = {_letters(other): other for other in sorted(others) if _digits(other) == _digits(label)}
    key = _letters(label)
    close = difflib.get_close_matches(key, by_key, n=1, cutoff=0.75)
    swapped = [other for other in by_key if Counter(other) == Counter(key)] if len(key) < 6 else []
    return next((by_key[other] for other in [*close, *swapped]), None)


def _letters(label: str) -> str:
    return re.sub(r"\W", "", label_key(label)) or label


def _digits(label: str) -> list[str]:
    return re.findall(r"\d+", label)
