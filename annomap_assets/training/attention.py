"""Self-attention over packed tokens, with the weights of a stock BERT-like attention module."""

from typing import Any

import torch
from torch import Tensor

from annomap_assets.training.packing import Batch


def attend(attention: Any, hidden: Tensor, batch: Batch) -> Tensor:
    """Every token's context, [tokens, width]."""
    heads = attention.num_attention_heads
    hidden = _multiplied_as(hidden)
    projections = [
        linear(hidden).unflatten(-1, (heads, -1))  # [tokens, heads, size]
        for linear in (attention.query, attention.key, attention.value)
    ]
    size = projections[0].shape[-1]
    if hidden.is_cuda and hidden.dtype == torch.bfloat16 and size % 8 == 0:
        return _flash(attention, projections, batch).flatten(1)
    contexts = []
    for mask, *group in zip(_masks(batch, hidden), *(_padded(x, batch) for x in projections), strict=True):
        query, key, value = (x.transpose(1, 2) for x in group)  # [texts, heads, slots, size]
        scores = torch.add(mask[:, None, None], query @ key.mT, alpha=size**-0.5)
        context = attention.dropout(scores.softmax(-1)) @ value
        contexts.append(context.transpose(1, 2).reshape(-1, heads * size))
    spare_slot = contexts[0].new_zeros(1, heads * size)
    return torch.cat([*contexts, spare_slot]).index_select(0, batch["slots"])


def attend_from_first(attention: Any, first: Tensor, hidden: Tensor, batch: Batch) -> Tensor:
    """The context of each text's `first` token alone, [texts, width].

    With one query a text, no token needs its own key or value: q·(Wx) = (qW)·x, and the
    weighted sum of Wx is W times the weighted sum of x. The key's bias cancels in the softmax.
    """
    heads = attention.num_attention_heads
    hidden = _multiplied_as(hidden)
    query = attention.query(first).unflatten(-1, (heads, -1)).transpose(0, 1)
    size = query.shape[-1]  # query: [heads, texts, size]
    probes = (query @ attention.key.weight.view(heads, size, -1)).transpose(0, 1)
    groups = probes.split([texts for texts, _ in batch["groups"]])  # [texts, heads, width]
    mixes, totals = [], []
    for mask, probe, x in zip(_masks(batch, hidden), groups, _padded(hidden, batch), strict=True):
        scores = torch.add(mask[:, None], probe @ x.mT, alpha=size**-0.5)
        weights = attention.dropout(scores.softmax(-1))  # [texts, heads, slots]
        mixes.append(weights @ x)
        totals.append(weights.sum(-1, keepdim=True))  # Not 1, once some are dropped.
    values = torch.cat(mixes).transpose(0, 1) @ attention.value.weight.view(heads, size, -1).mT
    bias = torch.cat(totals) * attention.value.bias.view(heads, size)
    context: Tensor = values.transpose(0, 1) + bias
    return context.flatten(1)


def _multiplied_as(x: Tensor) -> Tensor:
    """Cast once what autocast would cast again for each use."""
    kind = x.device.type
    return x.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else x


def _padded(x: Tensor, batch: Batch) -> list[Tensor]:
    """[tokens, ...] as one [texts, slots, ...] per group."""
    slots = x.new_zeros(len(batch["mask"]) + 1, *x.shape[1:])
    return _grouped(slots.index_put_((batch["slots"],), x), batch)


def _masks(batch: Batch, like: Tensor) -> list[Tensor]:
    return _grouped(batch["mask"].to(like.dtype), batch)


def _grouped(slots: Tensor, batch: Batch) -> list[Tensor]:
    sizes = [texts * width for texts, width in batch["groups"]]
    *parts, _ = torch.split(slots, [*sizes, len(slots) - sum(sizes)])
    return [part.unflatten(0, shape) for part, shape in zip(parts, batch["groups"], strict=True)]


def _flash(attention: Any, projections: list[Tensor], batch: Batch) -> Tensor:
    """The one use of a private operator: its public wrapper, torch.nn.attention.varlen, has no dropout.

    That is why pyproject.toml allows one minor version of torch.
    """
    offsets = batch["offsets"]
    longest = max(batch["groups"][0][1], len(batch["slots"]) // 4)  # Filler is a text here.
    p = attention.dropout.p if attention.training else 0.0
    context: Tensor = torch.ops.aten._flash_attention_forward(
        *projections, offsets, offsets, longest, longest, p, False, False
    )[0]
    return context
