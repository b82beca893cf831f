"""Votes as integer arrays, in an order that does not depend on the rows' order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

# The most numbers that one temporary array should hold.
BLOCK = 1_000_000
NO_LABEL = -1
# Beyond this many unordered classes, the models use that an item's votes touch only a few of them.
MANY_CLASSES = 20


@dataclass(frozen=True)
class Votes:
    """Parallel arrays, sorted by item and then by annotator."""

    item: Integers
    annotator: Integers
    label: Integers
    n_items: int
    n_annotators: int
    n_classes: int
    is_ordinal: bool = False

    def __len__(self) -> int:
        return len(self.item)

    @property
    def has_many_classes(self) -> bool:
        return self.n_classes > MANY_CLASSES and not self.is_ordinal

    @cached_property
    def starts(self) -> Integers:
        """Where each item's votes begin, and where the last item's end."""
        return np.searchsorted(self.item, np.arange(self.n_items + 1)).astype(np.int32)

    @cached_property
    def per_item(self) -> Integers:
        return np.diff(self.starts)

    @cached_property
    def by_annotator(self) -> Floats:
        """How often each annotator gave each label."""
        return tally(self.annotator, self.label, (self.n_annotators, self.n_classes))

    def counts(self, weights: Floats | None = None) -> Floats:
        """How often each item got each label."""
        shape = self.n_items, self.n_classes
        return np.bincount(self.cells, weights, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)

    def count_matrix(self, weights: Floats) -> Any:
        """The same, in the form that multiplies fastest."""
        if self.has_many_classes:
            return self.by_item(self.label, self.n_classes, weights)
        return self.counts(weights).astype(weights.dtype, copy=False)

    def products(self, by_item: Floats, by_label: Floats) -> Floats:
        """For each vote, its item's row times its label's row."""
        if not self.has_many_classes:
            return np.asarray((by_item @ by_label.T).take(self.cells))
        spans = slices(len(self), 8 * by_item.shape[1])
        return np.concatenate([np.vecdot(by_item[self.item[at]], by_label[self.label[at]]) for at in spans])

    @cached_property
    def sparse_counts(self) -> Any:
        """The same as a sparse matrix, for any number of classes."""
        counts = self.by_item(self.label, self.n_classes).copy()
        counts.sum_duplicates()
        return counts

    @cached_property
    def of_annotator(self) -> list[Integers]:
        """Each annotator's places in the arrays."""
        ends = np.bincount(self.annotator, minlength=self.n_annotators).cumsum()
        return np.split(np.argsort(self.annotator, kind="stable"), ends[:-1])

    @cached_property
    def cells(self) -> Integers:
        """Each vote's place in an array by item and class."""
        return self.item.astype(np.int64) * self.n_classes + self.label

    @cached_property
    def voters(self) -> Any:
        """A sparse matrix of ones, by item and annotator."""
        return self.by_item(self.annotator, self.n_annotators, np.ones(len(self), np.float32))

    def by_item(self, columns: Integers, width: int, weights: Floats | None = None) -> Any:
        """A sparse matrix with a row for each item, and a one or its weight in each vote's column."""
        from scipy import sparse  # A command that builds nothing starts without it.

        values = np.ones(len(self)) if weights is None else weights
        return sparse.csr_array((values, columns, self.starts), (self.n_items, width))

    def span(self, items: slice) -> slice:
        """Where the votes on a run of items lie."""
        return slice(self.starts[items.start], self.starts[items.stop])

    def where(self, keep: Flags | slice) -> Self:
        """Some of the votes, on the same items."""
        return replace(self, item=self.item[keep], annotator=self.annotator[keep], label=self.label[keep])

    def on_items(self, keep: Flags) -> Self:
        """The votes on some of the items, which are numbered afresh."""
        kept = self.where(keep[self.item])
        return replace(kept, item=(np.cumsum(keep) - 1)[kept.item], n_items=int(keep.sum()))

    def blocks(self, width: int) -> Iterator[tuple[slice, Self]]:
        """Runs of items, so short that `width` numbers for each of their votes make a block."""
        for rows in slices(self.n_items, width * (1 + len(self) // self.n_items)):
            some = self.where(self.span(rows))
            yield rows, replace(some, item=some.item - rows.start, n_items=rows.stop - rows.start)

    def kept_blocks(self, width: int) -> Iterable[tuple[slice, Self]]:
        """The blocks for a loop. Unless the votes are very many, they are kept, with what they have cached."""
        if len(self) > 2 * BLOCK:
            return self.blocks(width)
        if width not in self._blocks:
            self._blocks[width] = list(self.blocks(width))
        return self._blocks[width]

    @cached_property
    def _blocks(self) -> dict[int, list[tuple[slice, Self]]]:
        return {}


def slices(length: int, width: int) -> Iterator[slice]:
    """Cuts `length` rows of `width` numbers into blocks."""
    step = max(1, BLOCK // width)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def normalise(logits: Floats, axis: int = -1) -> tuple[Floats, Floats]:
    """The softmax, computed in place, and the log of its normaliser."""
    # Along a short last axis, numpy's maximum and sum are several times slower than these ways to them.
    is_rows = logits.ndim == 2 and axis == -1
    if is_rows:
        peak = logits[np.arange(len(logits)), logits.argmax(axis=1)][:, None]
    else:
        peak = logits.max(axis=axis, keepdims=True)
    logits -= peak
    np.exp(logits, out=logits)
    total = (
        logits @ np.ones((logits.shape[1], 1), logits.dtype)
        if is_rows
        else logits.sum(axis=axis, keepdims=True)
    )
    logits /= total
    return logits, (np.log(total) + peak).squeeze(axis)


def row_dots(first: Floats, second: Floats) -> Floats:
    """As `np.vecdot`, which is several times slower on short rows."""
    products = first * second
    return np.asarray(products @ np.ones(products.shape[1], products.dtype))


def tally(rows: Integers, columns: Integers, shape: tuple[int, int], weights: Floats | None = None) -> Floats:
    cells = rows.astype(np.int64) * shape[1] + columns
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)


def summing(groups: Integers, count: int, dtype: DTypeLike = float) -> Any:
    """The sparse matrix that adds up columns by their group."""
    from scipy import sparse

    ones = np.ones(len(groups), dtype)
    return sparse.csr_array((ones, groups, np.arange(len(groups) + 1)), (len(groups), count))


def sample(length: int, at_most: int) -> Flags:
    """Marks the same random `at_most` of `length` rows on every run."""
    return np.random.default_rng(0).permutation(length) < at_most


def with_answers(probabilities: Floats, answers: Integers) -> Floats:
    """By item and class, with all of an item's probability on its answer, unless that is NO_LABEL."""
    known = np.flatnonzero(answers != NO_LABEL)
    if len(known):
        probabilities = probabilities.copy()
        probabilities[known] = answers[known, None] == np.arange(probabilities.shape[1])
    return probabilities
