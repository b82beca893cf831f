"""The one training loop."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from annomap_assets.errors import AnnomapError
from annomap_assets.training import hardware
from annomap_assets.training.inputs import Array, Host, Hyperparameters, TrainingSet, parts_of
from annomap_assets.training.model import Model, build
from annomap_assets.training.run import Run, save, writing
from annomap_assets.training.stepper import Stepper, rate_factor

# Reading results back makes the host wait for a GPU, so it is done for many steps at once.
_STEPS_PER_READ = 64


def train(data: TrainingSet, settings: Hyperparameters, host: Host, run: Run, predicts: bool = True) -> None:
    """Fills the run's folder, going on from the last epoch that was finished there."""
    with hardware.explained_memory_errors(), hardware.reusing_memory():
        torch.manual_seed(settings.seed)
        stepper = Stepper(build(data, settings, host), host)
        size = settings.batch_size or stepper.model.batch_size
        for epoch in range(_resume(stepper, run) + 1, settings.epochs + 1):
            log = np.empty((len(data.votes.label), data.classes), np.float32)
            _collect(_epoch(stepper, settings, host, epoch, size), log)
            save(run.log(epoch), log)
            with writing(run.checkpoint) as file:
                torch.save({"epoch": epoch, **stepper.state()}, file)
        if predicts:
            probabilities = np.empty((len(data.texts), data.classes), np.float32)
            _collect(_predictions(stepper, host, len(data.texts), size), probabilities)
            save(run.predictions, probabilities)
            if trained := stepper.model.trained_weights():
                weights = {name: each.cpu().contiguous() for name, each in trained.items()}
                with writing(run.weights) as file:
                    file.write(safetensors.torch.save(weights))


def _resume(stepper: Stepper, run: Run) -> int:
    if not run.checkpoint.exists():
        return 0
    state = torch.load(run.checkpoint, map_location="cpu")
    stepper.restore(state)
    return int(state["epoch"])


def _epoch(
    stepper: Stepper, settings: Hyperparameters, host: Host, epoch: int, size: int
) -> Iterator[tuple[Array, Tensor]]:
    """Trains for one epoch, giving votes and their log-probabilities as it goes."""
    model = stepper.model
    # Each epoch has its own seed, so a resumed run draws what an unbroken one would.
    random = np.random.default_rng([settings.seed, epoch])
    torch.manual_seed(int(random.integers(2**62)))
    examples = random.permutation(np.flatnonzero(~model.is_held_out))
    per_epoch = math.ceil(len(examples) / size)
    steps = settings.epochs * per_epoch

    model.train()
    for step, (batch, votes) in enumerate(model.batches(examples, size), start=(epoch - 1) * per_epoch):
        factor = rate_factor(step, steps) if model.fine_tunes else 1
        log_probabilities = stepper.step(batch, settings.learning_rate * factor)
        if model.fine_tunes:
            yield votes, log_probabilities
        host.progress("Training", step + 1, steps)

    model.eval()
    logged = np.flatnonzero(model.is_held_out | (not model.fine_tunes))
    for batch, votes in map(model.logged_batch, parts_of(logged, _evaluated_at_once(model, size))):
        yield votes, stepper.evaluate(model.logged, batch)


def _predictions(stepper: Stepper, host: Host, count: int, size: int) -> Iterator[tuple[Array, Tensor]]:
    model = stepper.model.eval()
    for items in parts_of(np.arange(count), _evaluated_at_once(model, size)):
        yield items, stepper.evaluate(model.predict, model.item_batch(items))
        host.progress("Predicting", int(items[-1]) + 1, count)


def _evaluated_at_once(model: Model, size: int) -> int:
    """With no gradient to keep states for, more examples fit in the memory of a training batch."""
    return max(size, min(4 * size, 64) if model.fine_tunes else 1024)


def _collect(parts: Iterator[tuple[Array, Tensor]], into: Array) -> None:
    while some := list(islice(parts, _STEPS_PER_READ)):
        values = torch.cat([tensor[: len(rows)] for rows, tensor in some]).cpu().numpy()
        if not np.isfinite(values).all():
            raise AnnomapError(
                "Training diverged: the loss is NaN or infinite. Lower the model's `learning_rate` "
                'in annomap.toml, or set its precision = "float32".'
            )
        into[np.concatenate([rows for rows, _ in some])] = values
