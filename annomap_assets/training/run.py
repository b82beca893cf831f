"""A training run's folder: each epoch's log as it is made, and the state to resume from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from annomap_assets.training.inputs import Array


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def predictions(self) -> Path:
        """Probabilities [items, classes]."""
        return self.folder / "predictions.npy"

    @property
    def weights(self) -> Path:
        """What `StoredModel` takes, for a model that can label new texts."""
        return self.folder / "weights.safetensors"

    def log(self, epoch: int) -> Path:
        """Log-probabilities [votes, classes]."""
        return self.folder / f"epoch-{epoch}.npy"


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole or not at all. A killed run's part is overwritten by the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, array: Array) -> None:
    with writing(path) as file:
        np.save(file, array)
