"""Lay a batch's texts end to end, so that no dense layer computes padding."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import torch

from annomap_assets.training.inputs import Array

# Tensors, which move to the device, and plain values that describe their shapes.
Batch: TypeAlias = dict[str, Any]

_WIDTH_STEP = 16


def rounded_up(count: int, device: torch.device) -> int:
    """A size with few significant bits. Kernels and CUDA graphs are prepared once per size."""
    step = 1 << max(0, count.bit_length() - (3 if device.type == "cuda" else 6))
    return -(-count // step) * step


def packed(rows: Sequence[Array], device: torch.device) -> torch.Tensor:
    """The rows end to end, then zeros as filler up to the next round size."""
    count = sum(map(len, rows))
    filler = np.zeros((rounded_up(count, device) - count, *rows[0].shape[1:]), rows[0].dtype)
    return torch.from_numpy(np.concatenate([*rows, filler]))


def layout(lengths: Array, device: torch.device, longest: int) -> Batch:
    """Where each text lies among the packed tokens, and among the slots of padded attention.

    A CPU pads groups of texts of like length, each to its own width. An accelerator takes
    one group as wide as the dataset's `longest` text, so that its shapes stay the same.
    """
    count = int(lengths.sum())
    offsets = np.concatenate([[0], np.cumsum(lengths), [rounded_up(count, device)]])
    order = np.argsort(lengths, kind="stable")
    ranks = np.argsort(order)
    widths = lengths[order] if device.type == "cpu" else np.full(len(lengths), longest)
    widths = -(-widths // _WIDTH_STEP) * _WIDTH_STEP
    first_slots = (np.cumsum(widths) - widths)[ranks]
    slots = np.full(offsets[-1], widths.sum())  # Filler goes to one spare slot at the end.
    slots[:count] = np.arange(count) + np.repeat(first_slots - offsets[:-2], lengths)
    mask = np.full(widths.sum(), -np.inf, np.float32)
    mask[slots[:count]] = 0
    return {
        "offsets": torch.from_numpy(offsets.astype(np.int32)),  # [texts + 2]
        "firsts": torch.from_numpy(offsets[order]),  # [texts], in the groups' order
        "ranks": torch.from_numpy(ranks),  # [texts], from that order back to the batch's
        "slots": torch.from_numpy(slots),  # [tokens]
        "mask": torch.from_numpy(mask),  # [slots]
        "groups": tuple((len(list(same)), width) for width, same in groupby(widths.tolist())),
    }
