"""DisCo (Weerasooriya et al. 2023): a small network on a frozen sentence embedding and an annotator.

It predicts that annotator's label, the item's label histogram and the annotator's.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, linear, normalize, softsign

from annomap_assets.training.cache import on_disk
from annomap_assets.training.dropout import kept
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.histograms import Histograms
from annomap_assets.training.inputs import Array, Host, Hyperparameters, TrainingSet, parts_of
from annomap_assets.training.model import Model
from annomap_assets.training.packing import Batch
from annomap_assets.training.suitability import warn_if_unsuitable

_ITEM_WIDTH, _ANNOTATOR_WIDTH, _WIDTH = 128, 64, 128
_DROPOUT, _NO_MASKS = 0.5, (1, 1)
_ONE = torch.ones(())  # A plain number would be made into a tensor at each use.
_GATHERED_AT_ONCE = 1024
_MAX_PAIRS = 10_000_000
_MIN_PANEL = 16
_PAIRS_AT_ONCE = 2048
_CENTRED_ON = 20_000
_FEW, _PROBED_ITEMS = 64, 128


class Disco(Model):
    panel: Tensor

    def __init__(self, data: TrainingSet, settings: Hyperparameters, host: Host) -> None:
        super().__init__()
        self.embeddings = _encoded(data, settings, host)
        self.asks_a_few = data.embeddings is None and settings.lower_layer
        self.votes = votes = data.votes
        self.is_held_out = data.is_held_out[votes.item]
        seen = ~self.is_held_out
        self.item_shares = Histograms(votes.item[seen], votes.label[seen], data.classes)
        self.annotator_shares = Histograms(votes.annotator[seen], votes.label[seen], data.classes)
        # The paper's 200, unless an epoch would then have too few steps, or over 1,000.
        largest = seen.sum() // settings.fewest_steps(data.classes, at_most=200)
        self.batch_size = int(max(8, np.clip(200, seen.sum() // 1000, largest)))
        self.register_buffer("panel", _panel(votes.annotator[seen], len(data.texts)))

        # The embeddings stay at unit length: scaled up, they overfit.
        self.item = nn.Linear(self.embeddings.shape[1], _ITEM_WIDTH, bias=False)
        self.annotator = nn.Embedding(votes.annotators, _ANNOTATOR_WIDTH)
        self.joint = nn.Linear(_ITEM_WIDTH + _ANNOTATOR_WIDTH, _WIDTH, bias=False)
        self.residual = nn.Linear(_WIDTH, _WIDTH, bias=False)
        self.heads = nn.Linear(_WIDTH, 3 * data.classes, bias=False)
        self.weights = list(self.parameters())

    def _heads(
        self, embeddings: Tensor, rows: Any, annotators: Tensor, masks: Sequence[Any] = _NO_MASKS
    ) -> Tensor:
        """Logits [..., 3, classes]. The joint layer takes its halves apart, so that an item's votes share one."""
        of_item, of_annotator = self.joint.weight.split([_ITEM_WIDTH, _ANNOTATOR_WIDTH], dim=1)
        item = softsign(self.item(embeddings)) @ of_item.T
        annotator = softsign(self.annotator(annotators)) @ of_annotator.T
        z1 = softsign(item[rows] + annotator) * masks[0]
        z2 = softsign(self.residual(z1) + z1) * masks[1]
        return torch.unflatten(self.heads(z2), -1, (3, -1))

    def batch(self, examples: Array) -> tuple[Batch, Array]:
        items, annotators = self.votes.item[examples], self.votes.annotator[examples]
        labels = self.votes.label[examples, None] == np.arange(self.item_shares.classes)
        targets = np.stack([labels, self.item_shares.of(items), self.annotator_shares.of(annotators)], axis=1)
        return self.item_batch(items) | {
            "annotators": torch.from_numpy(annotators).long(),
            "targets": torch.from_numpy(targets),  # [votes, 3, classes]
        }, examples

    def batches(self, examples: Array, size: int) -> Iterator[tuple[Batch, Array]]:
        """With dropout's masks. Several are made at a time, which costs little more than one."""
        for many in parts_of(examples, size * max(1, _GATHERED_AT_ONCE // size)):
            parts = parts_of(many, size)
            columns = {name: tensor.split(size) for name, tensor in self.batch(many)[0].items()}
            flags = kept(2 * len(parts), len(parts[0]) * _WIDTH, _DROPOUT)
            masks = torch.from_numpy(flags / np.float32(1 - _DROPOUT)).view(len(parts), 2, -1, _WIDTH)
            columns["masks"] = [each[:, : len(part)] for each, part in zip(masks, parts, strict=True)]
            for at, part in enumerate(parts):
                yield {name: column[at] for name, column in columns.items()}, part

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        heads = self._heads(batch["embeddings"], ..., batch["annotators"], batch["masks"]).log_softmax(-1)
        return kl_div(heads, batch["targets"], reduction="batchmean"), heads[:, 0]

    def logged_batch(self, examples: Array) -> tuple[Batch, Array]:
        items, rows = np.unique(self.votes.item[examples], return_inverse=True)
        annotators = torch.from_numpy(self.votes.annotator[examples]).long()
        return self.item_batch(items) | {"rows": torch.from_numpy(rows), "annotators": annotators}, examples

    def logged(self, batch: Batch) -> Tensor:
        return self._heads(**batch)[:, 0].log_softmax(-1)

    @torch.no_grad()
    def differentiate(self, batch: Batch) -> Tensor:
        """By the chain rule. For so small a network, autograd's records cost more than the arithmetic."""
        item, annotator, joint, residual, heads = self.weights
        embeddings, annotators, (mask1, mask2) = batch["embeddings"], batch["annotators"], batch["masks"]
        halves = linear(embeddings, item), annotator.index_select(0, annotators)
        z0, slope0 = _softsign(torch.cat(halves, dim=1))
        z1, slope1 = _softsign(linear(z0, joint), mask1)
        z2, slope2 = _softsign(linear(z1, residual).add_(z1), mask2)
        logs = linear(z2, heads).view(len(z2), 3, -1).log_softmax(-1)

        at_logits = logs.exp().sub_(batch["targets"]).flatten(1).div_(len(logs))
        at_z2 = at_logits.mm(heads).mul_(slope2)
        at_z1 = at_z2.mm(residual).add_(at_z2).mul_(slope1)
        at_item, at_annotator = at_z1.mm(joint).mul_(slope0).split([_ITEM_WIDTH, _ANNOTATOR_WIDTH], dim=1)
        heads.grad, residual.grad, joint.grad = at_logits.T.mm(z2), at_z2.T.mm(z1), at_z1.T.mm(z0)
        item.grad = at_item.T.mm(embeddings)
        annotator.grad = torch.zeros_like(annotator).index_put_((annotators,), at_annotator, accumulate=True)
        return logs[:, 0]

    def item_batch(self, items: Array) -> Batch:
        return {"embeddings": torch.from_numpy(self.embeddings[items]).float()}

    def predict(self, batch: Batch) -> Tensor:
        if not self.asks_a_few or len(self.panel) <= _FEW:
            return torch.cat([part.mean(1) for part in self._votes_of(self.panel, batch)])
        shares = torch.cat([self.say_of_a_few @ part for part in self._votes_of(self.panel[:_FEW], batch)])
        return normalize(shares.clamp(min=1e-9), p=1)

    @cached_property
    def say_of_a_few(self) -> Tensor:
        """Weights, by ridge regression, with which the panel's first few members vote as all of it does."""
        probed = np.linspace(0, len(self.embeddings) - 1, _PROBED_ITEMS).astype(int)
        parts = list(self._votes_of(self.panel, self.item_batch(probed)))
        votes = torch.cat(parts).cpu().transpose(0, 1).flatten(1).double()
        mean = votes[:_FEW].mean(0)
        leans = votes[:_FEW] - mean
        shift = torch.linalg.solve(leans @ leans.T + 0.01 * torch.eye(_FEW), leans @ (votes.mean(0) - mean))
        weights: Tensor = (1 / _FEW + shift).float().to(self.panel.device)
        return weights

    def _votes_of(self, panel: Tensor, batch: Batch) -> Iterator[Tensor]:
        """Probabilities [items, annotators, classes], for a few items at a time."""
        for part in batch["embeddings"].to(panel.device).split(max(1, _PAIRS_AT_ONCE // len(panel))):
            yield self._heads(part[:, None], ..., panel)[:, :, 0].softmax(-1)


def _softsign(x: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Its value after dropout, and its derivative."""
    divisor = x.abs().add_(_ONE)
    scale = divisor.reciprocal() if mask is None else mask / divisor
    return x.mul_(scale), scale.div_(divisor)


def _encoded(data: TrainingSet, settings: Hyperparameters, host: Host) -> Array:
    """The embeddings, with the centred means of the lower layer beside them where the settings add those."""
    if data.embeddings is not None:
        return data.embeddings
    encodings = Encodings(settings.encoder, host, settings.max_tokens)
    warn_if_unsuitable(encodings, data.texts)
    embeddings = encodings.embeddings(data.texts, lower_means=bool(settings.lower_layer))
    if not settings.lower_layer:
        return embeddings
    lower = encodings.lower_means(data.texts)
    centre = lower[:: 1 + len(lower) // _CENTRED_ON].mean(axis=0, dtype=np.float32)

    def joined(items: Array) -> Array:
        halves = torch.from_numpy(embeddings[items]), normalize(torch.from_numpy(lower[items] - centre))
        return normalize(torch.cat(halves, dim=1)).half().numpy()

    return on_disk(map(joined, parts_of(np.arange(len(lower)), _GATHERED_AT_ONCE)), len(lower), host.cache)


def _panel(annotators: Array, items: int) -> Tensor:
    """Whom a prediction averages over: everyone trained on, or a sample where that is too many."""
    everyone = torch.from_numpy(np.unique(annotators)).long()
    return everyone[torch.randperm(len(everyone))[: max(_MIN_PANEL, _MAX_PAIRS // items)]]


MODEL = Disco
