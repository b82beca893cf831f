"""A fine-tuned encoder with a head per annotator, after Davani et al. (2022).

Most annotators give too few votes to fit a head of their own. So each one's head is the shared
head plus a bias and a low-rank change, which a prior pulls towards zero.
"""

import numpy as np
import torch
from torch import Tensor, nn

from annomap_assets.training.classifier import Classifier
from annomap_assets.training.inputs import Host, Hyperparameters, TrainingSet
from annomap_assets.training.packing import Batch

_RANK = 8
# An annotator is in few batches, so their parameters need longer steps than the encoder's.
_ANNOTATOR_RATE = 0.02
_PRIOR_PRECISION = 1.0


class Multitask(Classifier):
    counts: Tensor

    def __init__(self, data: TrainingSet, settings: Hyperparameters, host: Host) -> None:
        super().__init__(data, settings, host)
        votes = data.votes
        # Adam's step is as long as its rate whatever the gradient, so a gain acts as a rate.
        self.gain = _ANNOTATOR_RATE / settings.learning_rate
        self.sizes = [data.classes, _RANK]
        self.annotators = nn.Parameter(torch.zeros(votes.annotators, sum(self.sizes)))
        self.directions = nn.Linear(self.encoder.width, data.classes * _RANK, bias=False)
        counts = np.bincount(votes.annotator[~data.is_held_out[votes.item]], minlength=votes.annotators)
        self.register_buffer("counts", torch.from_numpy(counts).float().clamp(min=1))

    def vote_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        bias, loadings = self._own(batch).split(self.sizes, dim=1)
        directions = self.directions(vectors).index_select(0, batch["owners"]).unflatten(1, self.sizes)
        change: Tensor = (directions * loadings[:, None]).sum(-1) * _RANK**-0.5  # [votes, classes]
        return super().vote_logits(vectors, batch) + change + torch.as_tensor(bias)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        loss, log_probabilities = super().forward(batch)
        # Each vote carries its share of its annotator's prior.
        prior = self._own(batch).square().sum(1) / self.counts.index_select(0, batch["annotators"])
        return loss + _PRIOR_PRECISION / 2 * (prior * batch["weights"]).sum(), log_probabilities

    def _own(self, batch: Batch) -> Tensor:
        return self.annotators.index_select(0, batch["annotators"]) * self.gain


MODEL = Multitask
