"""One optimisation step, on whichever device. Nothing in it makes the host wait for a GPU."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor

from annomap_assets.training import hardware
from annomap_assets.training.inputs import Host
from annomap_assets.training.model import Model
from annomap_assets.training.packing import Batch

_WARM_UP_STEPS = 100


def rate_factor(step: int, steps: int) -> float:
    """A linear warm-up, of a tenth of the steps at most, then a cosine decay."""
    warm_up = min(_WARM_UP_STEPS, steps // 10)
    if step < warm_up:
        return step / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2


class Stepper:
    """A model with its optimizer, on its device."""

    def __init__(self, model: Model, host: Host) -> None:
        self.device = hardware.device_of(host)
        self.model = model.to(self.device)
        self.is_mixed = model.fine_tunes and hardware.dtype_of(host) == torch.bfloat16
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        is_cuda = self.device.type == "cuda"
        # A tensor, because a replayed step would keep a plain number as it was when recorded.
        self.rate = torch.zeros((), device=self.device if is_cuda else "cpu")
        self.optimizer = torch.optim.Adam(self.parameters, lr=self.rate, fused=True, capturable=is_cuda)
        self.replays = Replays(self._step) if is_cuda and model.has_few_shapes else None

    def step(self, batch: Batch, rate: float) -> Tensor:
        """Learns from the batch, and gives its log-probabilities from before that."""
        self.rate.fill_(rate)
        return (self.replays or self._step)(self._moved(batch))

    def evaluate(self, function: Callable[[Batch], Tensor], batch: Batch) -> Tensor:
        with torch.no_grad(), self._precision():
            return function(self._moved(batch))

    def state(self) -> dict[str, Any]:
        return {"parameters": self.parameters, "moments": self.optimizer.state_dict()["state"]}

    def restore(self, state: dict[str, Any]) -> None:
        for parameter, saved in zip(self.parameters, state["parameters"], strict=True):
            parameter.detach().copy_(saved.detach())
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state["moments"]})
        self.optimizer.param_groups[0]["lr"] = self.rate  # Loading has replaced it with a copy.

    def _step(self, batch: Batch) -> Tensor:
        with self._precision():
            log_probabilities = self.model.differentiate(batch)
        if self.model.fine_tunes:
            torch.nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return log_probabilities

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.is_mixed, cache_enabled=False)

    def _moved(self, batch: Batch) -> Batch:
        def moved(tensor: Tensor) -> Tensor:
            if self.device.type == "cuda":
                return tensor.pin_memory().to(self.device, non_blocking=True)
            return tensor.to(self.device)

        return {name: moved(value) if isinstance(value, Tensor) else value for name, value in batch.items()}


class Replays:
    """Steps as CUDA graphs, one per shape of batch. Launched singly, the kernels leave a GPU idle."""

    def __init__(self, step: Callable[[Batch], Tensor]) -> None:
        self.step, self.pool = step, torch.cuda.graph_pool_handle()
        self.seen: set[Hashable] = set()
        self.graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, Batch, Tensor]] = {}

    def __call__(self, batch: Batch) -> Tensor:
        shape = tuple(value.shape if isinstance(value, Tensor) else value for value in batch.values())
        if shape not in self.seen:  # The first step of a shape sets up what cannot be recorded.
            self.seen.add(shape)
            return self.step(batch)
        if shape not in self.graphs:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self.pool):
                self.graphs[shape] = (graph, batch, self.step(batch))
        graph, inputs, output = self.graphs[shape]
        for name, value in batch.items():
            if isinstance(value, Tensor):
                inputs[name].copy_(value)
        graph.replay()
        return output.clone()
