"""What the fine-tuned models share: an encoder, a linear head, and cross-entropy."""

import numpy as np
import torch
from torch import Tensor, nn

from annomap_assets.training import hardware, packing
from annomap_assets.training.dropout import Dropout
from annomap_assets.training.encoders import encoder_for
from annomap_assets.training.inputs import Array, Host, Hyperparameters, TrainingSet
from annomap_assets.training.model import Model
from annomap_assets.training.packing import Batch


class Classifier(Model):
    """Learns from items, with all their votes. Every item weighs the same."""

    fine_tunes = True

    def __init__(self, data: TrainingSet, settings: Hyperparameters, host: Host) -> None:
        super().__init__()
        self.votes, self.is_held_out = data.votes, data.is_held_out
        self.device = hardware.device_of(host)
        self.encoder = encoder_for(data.texts, settings, host)
        self.has_few_shapes = self.encoder.has_few_shapes
        items, steps = (~self.is_held_out).sum(), settings.fewest_steps(data.classes, at_most=100)
        # With one layer to train, most of a step's cost is the same for any number of items.
        largest = np.clip(items // 100, 32, 64) if settings.trained_layers == 1 else 32
        self.batch_size = int(np.clip(items // steps, 8, largest))
        self.dropout = Dropout(0.1)
        self.head = nn.Linear(self.encoder.width, data.classes)

    def vote_logits(self, vectors: Tensor, batch: Batch) -> Tensor:
        """[votes, classes] from the items' `vectors`."""
        logits: Tensor = self.head(vectors)
        return logits.index_select(0, batch["owners"])

    def batch(self, examples: Array) -> tuple[Batch, Array]:
        votes, owners = self.votes.of_items(examples)
        columns = {
            "owners": owners,
            "annotators": self.votes.annotator[votes].astype(np.int64),
            "labels": self.votes.label[votes].astype(np.int64),
            "weights": (1 / np.bincount(owners)[owners] / len(examples)).astype(np.float32),
        }
        tensors = {name: packing.packed([column], self.device) for name, column in columns.items()}
        return self.encoder.batch(examples) | tensors, votes

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        vectors = self.dropout(self.encoder(batch))  # [items, width]
        with torch.autocast(vectors.device.type, enabled=False):
            log_probabilities = self.vote_logits(vectors.float(), batch).log_softmax(-1)
        own = log_probabilities.gather(1, batch["labels"][:, None]).squeeze(1)
        return -(own * batch["weights"]).sum(), log_probabilities

    def item_batch(self, items: Array) -> Batch:
        return self.encoder.batch(items)

    def predict(self, batch: Batch) -> Tensor:
        vectors = self.encoder(batch)
        with torch.autocast(vectors.device.type, enabled=False):
            return torch.softmax(self.head(vectors.float()), -1)

    def trained_weights(self) -> dict[str, Tensor]:
        return self.encoder.trained_weights() | self.head.state_dict(prefix="head.")
