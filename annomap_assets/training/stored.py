"""A fine-tuned model after its training: predicting with it, and saving it for transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors

from annomap_assets.errors import AnnomapError
from annomap_assets.training import hardware, pretrained
from annomap_assets.training.conventions import PACKABLE, Conventions
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Array, Host, Hyperparameters, Text, parts_of

_TEXTS_AT_ONCE = 512
# transformers puts a dense layer and tanh before the head. Scaled down this far, they pass their input through.
_NEARLY_LINEAR = 1e-3


class StoredModel:
    """The pretrained encoder with the weights that training changed, and the head."""

    def __init__(self, weights: Path, settings: Hyperparameters, host: Host) -> None:
        self.encodings, self.host = Encodings(settings.encoder, host, settings.max_tokens), host
        self.encoder, changed = self.encodings.load_model(), load_file(weights)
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
        for some in parts_of(np.arange(len(texts)), _TEXTS_AT_ONCE):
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
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: at for at, label in enumerate(labels)}
        model: Any = transformers.AutoModelForSequenceClassification.from_config(config)
        model.base_model.load_state_dict(self.encoder.state_dict(), strict=False)
        is_bert = config.model_type == "bert"
        dense = model.bert.pooler.dense if is_bert else model.classifier.dense
        width = config.hidden_size
        dense.load_state_dict({"weight": _NEARLY_LINEAR * torch.eye(width), "bias": torch.zeros(width)})
        head = model.classifier if is_bert else model.classifier.out_proj
        head.load_state_dict({"weight": self.head[0] / _NEARLY_LINEAR, "bias": self.head[1]})
        model.save_pretrained(folder)
        tokenizer = _preparing(self.encodings.tokenizer, self.encodings.conventions)
        tokenizer.model_max_length = self.encodings.token_limit
        tokenizer.save_pretrained(folder)


def _preparing(tokenizer: Any, conventions: Conventions) -> Any:
    """A tokenizer that adds the prefix and lowers the case itself, so that whoever loads the model need not know."""
    if not (conventions.prefix or conventions.lower_case):
        return tokenizer
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    steps: list[Any] = [normalizers.Lowercase()] if conventions.lower_case else []
    words = conventions.prefix.rstrip()
    if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel) and words != conventions.prefix:
        # There a space is part of a word.
        steps.append(normalizers.Prepend(conventions.prefix.removeprefix(words)))
    prefix = backend.encode(words.lower() if conventions.lower_case else words, add_special_tokens=False)
    special = {"prefix": {"id": "prefix", "ids": prefix.ids, "tokens": prefix.tokens}}

    def template(probe: Any) -> list[str]:
        """The tokenizer's own, as it shows in what it makes of some text, with the prefix before the first part."""
        pieces = []
        for number, token, part, segment in zip(
            probe.ids, probe.tokens, probe.sequence_ids, probe.type_ids, strict=True
        ):
            if part is None:
                special[f"token{number}"] = {"id": f"token{number}", "ids": [number], "tokens": [token]}
                pieces.append(f"token{number}:{segment}")
            elif (piece := f"${'AB'[part]}:{segment}") not in pieces:
                pieces += [piece] if part else [f"prefix:{segment}", piece]
        return pieces

    single, pair = template(backend.encode("a")), template(backend.encode("a", "b"))
    backend.post_processor = processors.TemplateProcessing(single, pair, list(special.values()))
    backend.normalizer = normalizers.Sequence([*steps, *filter(None, [backend.normalizer])])
    # A tokenizer of a named class would be put together anew when it is loaded, without these changes.
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_input_names=tokenizer.model_input_names,
        **tokenizer.special_tokens_map,
    )
