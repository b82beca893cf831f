"""A fine-tuned model after its training: predicting with it, and saving it for transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from annomap_assets.errors import AnnomapError
from annomap_assets.training import hardware, pretrained
from annomap_assets.training.conventions import PACKABLE
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Array, Host, Hyperparameters, Text

_TEXTS_AT_ONCE = 512
# transformers puts a dense layer and tanh before the head. Scaled down this far, they pass their input through.
_NEARLY_LINEAR = 1e-3


class StoredModel:
    """The pretrained encoder with the weights that training changed, and the head."""

    def __init__(self, weights: Path, settings: Hyperparameters, host: Host) -> None:
        self.encodings, self.host = Encodings(settings.encoder, host, settings.max_tokens), host
        self.encoder, changed = pretrained.load_model(self.encodings.folder), load_file(weights)
        self.head = changed.pop("head.weight"), changed.pop("head.bias")
        self.reads_first_token = self.encodings.is_bert_like
        if "vocabulary" in changed:
            rows = self.encoder.embeddings.word_embeddings.weight.detach().clone()
            rows[changed.pop("vocabulary")] = changed["embeddings.word_embeddings.weight"]
            changed["embeddings.word_embeddings.weight"] = rows
        self.encoder.load_state_dict(self.encoder.state_dict() | changed)

    def predict(self, texts: Sequence[Text]) -> Array:
        """Probabilities [texts, classes]."""
        tokens, vectors = self.encodings.tokens(texts), []
        self.encoder.to(hardware.device_of(self.host))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = np.arange(start, min(start + _TEXTS_AT_ONCE, len(texts)))
            for (states,) in pretrained.states_after(self.encoder, [-1], tokens[some]):
                vectors.append(states[0].copy() if self.reads_first_token else states.mean(axis=0))
            self.host.progress("Predicting", len(vectors), len(texts))
        return torch.nn.functional.linear(torch.from_numpy(np.stack(vectors)), *self.head).softmax(-1).numpy()

    def save(self, folder: Path, labels: Sequence[str]) -> None:
        """As `AutoModelForSequenceClassification` and `AutoTokenizer` load it."""
        if not self.reads_first_token:
            raise AnnomapError(
                f"An encoder of type {self.encoder.config.model_type} is averaged over its tokens, which transformers' "
                f"classifiers do not do. To save a model, train one of the types {', '.join(sorted(PACKABLE))}."
            )
        config = self.encoder.config
        config.id2label, config.label2id = (
            dict(enumerate(labels)),
            {label: at for at, label in enumerate(labels)},
        )
        model: Any = transformers.AutoModelForSequenceClassification.from_config(config)
        model.base_model.load_state_dict(self.encoder.state_dict(), strict=False)
        is_bert = config.model_type == "bert"
        dense = model.bert.pooler.dense if is_bert else model.classifier.dense
        dense.load_state_dict(
            {
                "weight": _NEARLY_LINEAR * torch.eye(config.hidden_size),
                "bias": torch.zeros(config.hidden_size),
            }
        )
        head = model.classifier if is_bert else model.classifier.out_proj
        head.load_state_dict({"weight": self.head[0] / _NEARLY_LINEAR, "bias": self.head[1]})
        model.save_pretrained(folder)
        self.encodings.tokenizer.model_max_length = self.encodings.token_limit
        self.encodings.tokenizer.save_pretrained(folder)
