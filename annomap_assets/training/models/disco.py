"""DisCo (Weerasooriya et al. 2023): a small network on a frozen sentence embedding and an annotator.

It predicts that annotator's label, the item's label histogram and the annotator's.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, nll_loss, normalize, softsign

from annomap_assets.training.conventions import unapplied_modules
from annomap_assets.training.dropout import Dropout
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.histograms import Histograms
from annomap_assets.training.inputs import Array, Host, Hyperparameters, TrainingSet
from annomap_assets.training.model import Model
from annomap_assets.training.packing import Batch
from annomap_assets.training.suitability import warn_if_unsuitable

_ITEM_WIDTH, _ANNOTATOR_WIDTH, _WIDTH = 128, 64, 128
_MAX_PAIRS = 10_000_000
_MIN_PANEL = 16
_PAIRS_AT_ONCE = 2048
_CENTRED_ON = 20_000
_FEW, _PROBED_ITEMS = 64, 128


class Disco(Model):
    panel: Tensor

    def __init__(self, data: TrainingSet, settings: Hyperparameters, host: Host) -> None:
        super().__init__()
        self.embeddings, self.lower = _encoded(data, settings, host)
        width = self.embeddings.shape[1]
        if self.lower is not None:
            self.centre = self.lower[:: 1 + len(self.lower) // _CENTRED_ON].mean(axis=0, dtype=np.float32)
            width += len(self.centre)
        self.votes = votes = data.votes
        self.is_held_out = data.is_held_out[votes.item]
        seen = ~self.is_held_out
        self.item_shares = Histograms(votes.item[seen], votes.label[seen], data.classes)
        self.annotator_shares = Histograms(votes.annotator[seen], votes.label[seen], data.classes)
        # The paper's 200, unless an epoch would then have under 200 steps or over 1,000.
        self.batch_size = int(max(8, np.clip(200, seen.sum() // 1000, seen.sum() // 200)))
        self.register_buffer("panel", _panel(votes.annotator[seen], len(data.texts)))

        # The embeddings stay at unit length: scaled up, they overfit.
        self.item = nn.Linear(width, _ITEM_WIDTH, bias=False)
        self.annotator = nn.Embedding(votes.annotators, _ANNOTATOR_WIDTH)
        self.joint = nn.Linear(_ITEM_WIDTH + _ANNOTATOR_WIDTH, _WIDTH, bias=False)
        self.residual = nn.Linear(_WIDTH, _WIDTH, bias=False)
        self.heads = nn.Linear(_WIDTH, 3 * data.classes, bias=False)
        self.dropout = Dropout(0.5)

    def _heads(self, embeddings: Tensor, annotators: Tensor) -> Tensor:
        """Logits [..., 3, classes]. The joint layer takes its halves apart, so that they broadcast."""
        of_item, of_annotator = self.joint.weight.split([_ITEM_WIDTH, _ANNOTATOR_WIDTH], dim=1)
        item = softsign(self.item(embeddings)) @ of_item.T
        annotator = softsign(self.annotator(annotators)) @ of_annotator.T
        z1 = self.dropout(softsign(item + annotator))
        z2 = self.dropout(softsign(self.residual(z1) + z1))
        return torch.unflatten(self.heads(z2), -1, (3, -1))

    def batch(self, examples: Array) -> tuple[Batch, Array]:
        items, annotators = self.votes.item[examples], self.votes.annotator[examples]
        shares = np.stack([self.item_shares.of(items), self.annotator_shares.of(annotators)], axis=1)
        return self.item_batch(items) | {
            "annotators": torch.from_numpy(annotators).long(),
            "labels": torch.from_numpy(self.votes.label[examples]).long(),
            "shares": torch.from_numpy(shares),  # [votes, 2, classes]
        }, examples

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        heads = self._heads(batch["embeddings"], batch["annotators"]).log_softmax(-1)
        divergence = kl_div(heads[:, 1:], batch["shares"], reduction="batchmean")
        return nll_loss(heads[:, 0], batch["labels"]) + divergence, heads[:, 0]

    def item_batch(self, items: Array) -> Batch:
        rows = torch.from_numpy(self.embeddings[items]).float()
        if self.lower is not None:
            lower = normalize(torch.from_numpy(self.lower[items]).float() - torch.from_numpy(self.centre))
            rows = normalize(torch.cat([rows, lower], dim=1))
        return {"embeddings": rows}

    def predict(self, batch: Batch) -> Tensor:
        if self.lower is None or len(self.panel) <= _FEW:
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
            yield self._heads(part[:, None], panel)[:, :, 0].softmax(-1)


def _encoded(data: TrainingSet, settings: Hyperparameters, host: Host) -> tuple[Array, Array | None]:
    """The embeddings, and the means of the lower layer where the settings add those."""
    if data.embeddings is not None:
        return data.embeddings, None
    encodings = Encodings(settings.encoder, host, settings.max_tokens)
    warn_if_unsuitable(encodings, data.texts)
    if skipped := unapplied_modules(encodings.folder):
        host.warn(f'Embeddings of "{encodings.name}" are taken before its {skipped[0]} module, not after it.')
    embeddings = encodings.embeddings(data.texts, lower_means=bool(settings.lower_layer))
    return embeddings, encodings.lower_means(data.texts) if settings.lower_layer else None


def _panel(annotators: Array, items: int) -> Tensor:
    """Whom a prediction averages over: everyone trained on, or a sample where that is too many."""
    everyone = torch.from_numpy(np.unique(annotators)).long()
    return everyone[torch.randperm(len(everyone))[: max(_MIN_PANEL, _MAX_PAIRS // items)]]


MODEL = Disco
