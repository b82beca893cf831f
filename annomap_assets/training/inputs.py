"""What training is given: the data as arrays, the settings, and a way to report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Text: TypeAlias = str | tuple[str, str]


def ranges(starts: Array, counts: Array) -> tuple[Array, Array]:
    """The given ranges of integers end to end, and for each integer which range it is from."""
    owners = np.repeat(np.arange(len(starts)), counts)
    return np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners], owners


def parts_of(array: Array, size: int) -> list[Array]:
    return [array[start : start + size] for start in range(0, len(array), size)]


@dataclass(frozen=True)
class TrainingVotes:
    """Positions of each vote's item, annotator and class, sorted by item."""

    item: Array
    annotator: Array
    label: Array
    annotators: int

    def of_items(self, items: Array) -> tuple[Array, Array]:
        """The votes on `items`, and for each the position of its item among them."""
        items = items.astype(self.item.dtype)
        starts = np.searchsorted(self.item, items)
        return ranges(starts, np.searchsorted(self.item, items, side="right") - starts)


@dataclass(frozen=True)
class TrainingSet:
    """Items and their labels. For a Single-GT model, each item's one label is its only vote."""

    texts: list[Text]
    is_held_out: Array
    classes: int
    votes: TrainingVotes
    embeddings: Array | None = None
    """The user's own, for a model that takes embeddings."""


@dataclass(frozen=True)
class Hyperparameters:
    """How to train. `architecture` names a module of `models`."""

    architecture: str
    encoder: str
    learning_rate: float
    epochs: int = 5
    batch_size: int | None = None
    trained_layers: int | None = None
    max_tokens: int = 256
    seed: int = 0
    lower_layer: bool | None = None
    steps_per_class: int | None = None

    def fewest_steps(self, classes: int, at_most: int) -> int:
        """How many an epoch needs in order to learn. A small dataset gets smaller batches for that."""
        return min(at_most, classes * (self.steps_per_class or at_most))


@dataclass(frozen=True)
class Host:
    """Where training runs. `precision` is auto or float32."""

    cache: Path
    device: str = "auto"
    precision: str = "auto"
    progress: Callable[[str, int, int], None] = lambda task, done, total: None
    warn: Callable[[str], None] = lambda message: None
    quantize: bool = False
    """Whether frozen layers multiply 8-bit integers."""
