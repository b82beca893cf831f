"""What the loop asks of a model. Each module of `models` defines one, as `MODEL`."""

from collections.abc import Callable, Iterator
from importlib import import_module

import torch
from torch import Tensor, nn

from annomap_assets.training import models
from annomap_assets.training.inputs import Array, Host, Hyperparameters, TrainingSet, parts_of
from annomap_assets.training.packing import Batch


class Model(nn.Module):
    """It learns from examples, which are items or votes, and logs one row per vote."""

    is_held_out: Array
    """One flag per example."""
    batch_size: int
    """Used unless the settings give one."""
    fine_tunes = False
    """Whether it trains a transformer: with warm-up and decay, clipping and mixed precision.

    Such a model logs each probability from the training step itself, which costs nothing.
    The others log a pass without dropout after each epoch.
    """
    has_few_shapes = False
    """Whether its batches repeat a few shapes, so that a GPU can replay its steps."""

    def batch(self, examples: Array) -> tuple[Batch, Array]:
        """The examples' tensors, and the votes that `forward` will give rows for."""
        raise NotImplementedError

    def batches(self, examples: Array, size: int) -> Iterator[tuple[Batch, Array]]:
        return map(self.batch, parts_of(examples, size))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss, and log-probabilities [votes, classes], which filler rows may follow."""
        raise NotImplementedError

    def differentiate(self, batch: Batch) -> Tensor:
        """Gives each parameter the loss's gradient, and returns the log-probabilities."""
        loss, log_probabilities = self(batch)
        with torch.autocast(loss.device.type, enabled=False):
            loss.backward()
        return torch.detach(log_probabilities)

    def logged_batch(self, examples: Array) -> tuple[Batch, Array]:
        return self.batch(examples)

    def logged(self, batch: Batch) -> Tensor:
        """The log-probabilities alone, for a `logged_batch`."""
        log_probabilities: Tensor = self(batch)[1]
        return log_probabilities

    def item_batch(self, items: Array) -> Batch:
        raise NotImplementedError

    def predict(self, batch: Batch) -> Tensor:
        """Probabilities [items, classes] for an `item_batch`, with no annotator given."""
        raise NotImplementedError

    def trained_weights(self) -> dict[str, Tensor]:
        """What `StoredModel` needs to label new texts, if it can."""
        return {}


def build(data: TrainingSet, settings: Hyperparameters, host: Host) -> Model:
    """The model in the module of `models` that the settings name."""
    module = import_module(f"{models.__name__}.{settings.architecture}")
    make: Callable[[TrainingSet, Hyperparameters, Host], Model] = module.MODEL
    return make(data, settings, host)
