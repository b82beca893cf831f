"""Dropout from raw random bits. On a CPU, drawing PyTorch's masks costs as much as a layer."""

import numpy as np
import torch
from torch import Tensor, nn

from annomap_assets.training.inputs import Array


def kept(masks: int, size: int, p: float) -> Array:
    """Flags [masks, size]. Each mask is seeded from PyTorch's generator, which thus stays the only state to seed."""
    seeds = torch.randint(2**62, (masks,)).tolist()
    limit, words = round(p * 2**16), size // 4 + 1
    flags = np.empty((masks, size), bool)
    for seed, row in zip(seeds, flags, strict=True):
        np.greater_equal(np.random.SFC64(seed).random_raw(words).view(np.uint16)[:size], limit, out=row)
    return flags


def dropout(x: Tensor, p: float) -> Tensor:
    if p == 0 or x.device.type != "cpu":
        return nn.functional.dropout(x, p)
    mask = torch.from_numpy(kept(1, x.numel(), p).view(np.uint8).reshape(x.shape)).to(x.dtype)
    return (x * mask).mul_(1 / (1 - p))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def replace_dropout(model: nn.Module) -> None:
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p))
