"""A small model that tags tokens, on a frozen encoder's states. Each label has tags of its own, so spans may nest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from annomap_assets.errors import AnnomapError
from annomap_assets.training import hardware, pretrained
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Array, Host, Hyperparameters, parts_of, ranges
from annomap_assets.training.suitability import warn_if_not_english

OUTSIDE, BEGINS, INSIDE = range(3)
WIDTH, LEARNING_RATE = 256, 2e-3
_TEXTS_AT_ONCE, _TOKENS_AT_ONCE, _STEPS_PER_EPOCH = 256, 8192, 100


@dataclass(frozen=True)
class TaggedTexts:
    """The arrays after the first have an entry for each span."""

    texts: list[str]
    is_held_out: Array
    text: Array
    start: Array
    end: Array
    label: Array
    weight: Array
    """How much of its tokens' probability it is taught to have."""


def _encode(texts: Sequence[str], settings: Hyperparameters, host: Host, path: Path) -> tuple[Array, Array]:
    """Each token's text, start and end, and its state. A long text is read in windows, so that none is cut off."""
    encodings = Encodings(settings.encoder, host, settings.max_tokens)
    if not encodings.tokenizer.is_fast:
        raise AnnomapError(
            f'The encoder "{settings.encoder}" cannot say where its tokens are. Choose another.'
        )
    warn_if_not_english(encodings, texts)
    model = encodings.load_model().to(hardware.device_of(host), hardware.dtype_of(host))
    places = []
    with path.open("wb") as file:
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            windows = encodings.tokenizer(
                list(texts[first : first + _TEXTS_AT_ONCE]),
                truncation=True,
                max_length=encodings.token_limit,
                return_overflowing_tokens=True,
                return_offsets_mapping=True,
            )
            tokens = [
                np.column_stack([ids or [0], np.zeros(len(ids) or 1, int)]) for ids in windows["input_ids"]
            ]
            owners, offsets = windows["overflow_to_sample_mapping"], windows["offset_mapping"]
            encoded = pretrained.states_after(model, [-1], tokens)
            for owner, edges, (states,) in zip(owners, offsets, encoded, strict=True):
                real = [at for at, (start, end) in enumerate(edges) if start < end]
                places.append(np.array([(first + owner, *edges[at]) for at in real], np.int64).reshape(-1, 3))
                file.write(states[real].astype(np.float16).tobytes())
            host.progress("Encoding texts", min(first + _TEXTS_AT_ONCE, len(texts)), len(texts))
    return np.concatenate(places), np.memmap(path, np.float16, "r").reshape(-1, model.config.hidden_size)


def span_probabilities(data: TaggedTexts, settings: Hyperparameters, host: Host, folder: Path) -> Array:
    """[spans, epochs]: the mean probability of each span's tags. NaN for a span with no token."""
    with hardware.explained_memory_errors():
        places, states = _encode(data.texts, settings, host, folder / "states")
    texts = places[:, 0] << 32
    first = np.searchsorted(texts + places[:, 2], (data.text << 32) + data.start, "right")
    counts = (np.searchsorted(texts + places[:, 1], (data.text << 32) + data.end) - first).clip(0)
    token, span = ranges(first, counts)
    order = np.argsort(token, kind="stable")
    token, span = token[order], span[order]
    tag = np.where(token == first[span], BEGINS, INSIDE)
    label, labels = data.label[span], int(data.label.max()) + 1

    def scores(tokens: Array) -> torch.Tensor:
        logits = head(torch.from_numpy(states[tokens]).float())
        return torch.log_softmax(logits.view(len(tokens), labels, 3), -1)

    def targets(tokens: Array) -> torch.Tensor:
        starts = np.searchsorted(token, tokens)
        rows, owners = ranges(starts, np.searchsorted(token, tokens, "right") - starts)
        wanted = np.zeros((len(tokens), labels, 3), np.float32)
        np.add.at(wanted, (owners, label[rows], tag[rows]), data.weight[span[rows]])
        wanted[..., OUTSIDE] = (1 - wanted.sum(-1)).clip(0)
        return torch.from_numpy(wanted / wanted.sum(-1, keepdims=True))

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        width = states.shape[1]
        head = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, WIDTH), nn.GELU(), nn.Linear(WIDTH, 3 * labels)
        )
    optimizer, rng = torch.optim.AdamW(head.parameters(), LEARNING_RATE), np.random.default_rng(settings.seed)
    training = np.flatnonzero(~data.is_held_out[places[:, 0]])
    found = np.full((len(counts), settings.epochs), np.nan)
    size = int(np.clip(len(training) // _STEPS_PER_EPOCH, 8, 256))
    for epoch in range(settings.epochs):
        for batch in parts_of(rng.permutation(training), size):
            optimizer.zero_grad()
            torch.autograd.backward(-(targets(batch) * scores(batch)).sum() / len(batch))
            optimizer.step()
        with torch.inference_mode():
            parts = parts_of(np.arange(len(token)), _TOKENS_AT_ONCE)
            chances = [
                scores(token[at]).exp().numpy()[np.arange(len(at)), label[at], tag[at]] for at in parts
            ]
        totals = np.bincount(span, np.concatenate([np.zeros(0), *chances]), len(counts))
        np.divide(totals, counts, out=found[:, epoch], where=counts > 0)
        host.progress("Training", epoch + 1, settings.epochs)
    return found
