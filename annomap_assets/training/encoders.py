"""Trainable text encoders: each turns a batch of items into one vector per item."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from annomap_assets.training import attention, hardware, packing, pretrained
from annomap_assets.training.cache import CachedRows
from annomap_assets.training.conventions import PACKABLE
from annomap_assets.training.dropout import replace_dropout
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Array, Host, Hyperparameters, Text
from annomap_assets.training.packing import Batch
from annomap_assets.training.suitability import warn_if_unsuitable


class Encoder(nn.Module):
    """`batch` gathers some items' tensors, and calling it on those gives [items, width]."""

    width: int
    has_few_shapes = True

    def batch(self, items: Array) -> Batch:
        raise NotImplementedError

    def trained_weights(self) -> dict[str, Tensor]:
        """Under their names in the pretrained model."""
        raise NotImplementedError


def encoder_for(texts: Sequence[Text], settings: Hyperparameters, host: Host) -> Encoder:
    """The fastest kind that suits the model's type and its number of frozen layers."""
    encodings = Encodings(settings.encoder, host, settings.max_tokens)
    model = encodings.load_model()
    tokens = encodings.tokens(texts)
    warn_if_unsuitable(encodings, texts)
    replace_dropout(model)
    config, device = model.config, hardware.device_of(host)
    frozen = max(0, config.num_hidden_layers - (settings.trained_layers or config.num_hidden_layers))
    if not encodings.is_bert_like:
        host.warn(
            f'The encoder "{settings.encoder}" is of type {config.model_type}, so it trains on padded '
            f"batches, several times slower than the types {', '.join(sorted(PACKABLE))}."
        )
        return PaddedEncoder(model, tokens, frozen)
    if frozen:
        states = CachedRows(encodings.states(texts, frozen), texts, config.hidden_size)
        return TopLayers(model, tokens, device, frozen, states)
    return AllLayers(model, tokens, device)


class PackedEncoder(Encoder):
    """The stock layers, on real tokens only, and the last of them on first tokens only."""

    def __init__(self, layers: Any, tokens: CachedRows, device: torch.device) -> None:
        super().__init__()
        self.layers, self.device = layers, device
        self.width = layers[0].attention.self.query.in_features
        self.lengths = tokens.lengths
        self.longest = int(self.lengths.max())

    def layout(self, items: Array) -> Batch:
        return packing.layout(self.lengths[items], self.device, self.longest)

    def through_layers(self, hidden: Tensor, batch: Batch) -> Tensor:
        *lower, last = self.layers
        for layer in lower:
            context = attention.attend(layer.attention.self, hidden, batch)
            hidden = layer.feed_forward_chunk(layer.attention.output(context, hidden))
        first = hidden.index_select(0, batch["firsts"])  # [texts, width]
        context = attention.attend_from_first(last.attention.self, first, hidden, batch)
        output: Tensor = last.feed_forward_chunk(last.attention.output(context, first))
        return output.index_select(0, batch["ranks"])


class AllLayers(PackedEncoder):
    """Fine-tunes everything. Embedding rows that no text uses are dropped: none is ever read."""

    def __init__(self, model: Any, tokens: CachedRows, device: torch.device) -> None:
        super().__init__(model.encoder.layer, tokens, device)
        self.tokens, self.embeddings = tokens, model.embeddings
        is_used = np.arange(model.config.vocab_size) == 0
        for row in tokens:
            is_used[row[:, 0]] = True
        self.vocabulary = np.flatnonzero(is_used)
        rows = self.embeddings.word_embeddings.weight.detach()[self.vocabulary]
        self.embeddings.word_embeddings = nn.Embedding.from_pretrained(rows, freeze=False)
        # RoBERTa counts positions from just after its padding index.
        self.first_position = getattr(self.embeddings, "padding_idx", -1) + 1

    def batch(self, items: Array) -> Batch:
        rows = self.tokens[items]
        ids = [np.searchsorted(self.vocabulary, row[:, 0]) for row in rows]
        positions = [np.arange(len(row)) + self.first_position for row in rows]
        return self.layout(items) | {
            "ids": packing.packed(ids, self.device),
            "segments": packing.packed([row[:, 1] for row in rows], self.device).long(),
            "positions": packing.packed(positions, self.device),
        }

    def forward(self, batch: Batch) -> Tensor:
        hidden = self.embeddings(
            input_ids=batch["ids"][None],
            token_type_ids=batch["segments"][None],
            position_ids=batch["positions"][None],
        )
        return self.through_layers(hidden.squeeze(0), batch)

    def trained_weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = self.layers.state_dict(prefix="encoder.layer.")
        weights |= self.embeddings.state_dict(prefix="embeddings.")
        return weights | {"vocabulary": torch.from_numpy(self.vocabulary)}


class TopLayers(PackedEncoder):
    """Fine-tunes the layers above the `frozen` ones, whose output is read from the cache."""

    def __init__(
        self, model: Any, tokens: CachedRows, device: torch.device, frozen: int, states: CachedRows
    ) -> None:
        super().__init__(model.encoder.layer[frozen:], tokens, device)
        self.states, self.frozen = states, frozen

    def batch(self, items: Array) -> Batch:
        return self.layout(items) | {"states": packing.packed(self.states[items], self.device)}

    def forward(self, batch: Batch) -> Tensor:
        return self.through_layers(batch["states"].float(), batch)

    def trained_weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {}
        for at, layer in enumerate(self.layers, self.frozen):
            weights |= layer.state_dict(prefix=f"encoder.layer.{at}.")
        return weights


class PaddedEncoder(Encoder):
    """Any other architecture, as it is. Not all have a summary token, so tokens are averaged."""

    has_few_shapes = False

    def __init__(self, model: Any, tokens: CachedRows, frozen: int) -> None:
        super().__init__()
        self.model, self.tokens, self.width = model, tokens, model.config.hidden_size
        stacks = [
            module
            for module in model.modules()
            if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers
        ]
        if frozen and stacks:
            model.requires_grad_(False)
            stacks[0][frozen:].requires_grad_(True)

    def batch(self, items: Array) -> Batch:
        inputs = pretrained.padded(self.tokens[items], self.model.config)
        self.arguments = list(inputs)
        return inputs

    def forward(self, batch: Batch) -> Tensor:
        states: Tensor = self.model(**{name: batch[name] for name in self.arguments})[0]
        mask: Tensor = batch["attention_mask"][..., None]
        return (states * mask).sum(1) / mask.sum(1)

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: each.detach() for name, each in self.model.named_parameters() if each.requires_grad}
