"""What an encoder makes of texts, computed once per text: tokens, states and embeddings.

torch and transformers are imported only when some text is not yet in the cache.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annomap_assets.errors import AnnomapError
from annomap_assets.training import hub
from annomap_assets.training.cache import CachedRows, TextCache
from annomap_assets.training.conventions import PACKABLE, USUAL_TOKENS, conventions_of, read_json
from annomap_assets.training.inputs import Array, Host, Text

_ENCODING_CODE = ("encodings", "pretrained", "conventions", "after_pooling", "quantized")
_TOKENIZED_AT_ONCE = 4096
_SORTED_AT_ONCE = 32768
_TOKENS_PER_WRITE = 32768


class _Output(NamedTuple):
    """What is kept of a text's states after so many layers. Negative numbers count from the output."""

    cache: TextCache
    layers: int
    reduce: Callable[[Array], Array]


def parts_of_name(encoder: str) -> tuple[str, int]:
    """The name or path, and how many of its layers are used. 0 stands for all."""
    cut = re.fullmatch(r"(.+):([1-9][0-9]?)", encoder)
    return (cut[1], int(cut[2])) if cut else (encoder, 0)


class Encodings:
    """`encoder` is an absolute path or a name on the Hub, with `:N` after it for its lowest N layers alone."""

    def __init__(self, encoder: str, host: Host, max_tokens: int = USUAL_TOKENS) -> None:
        (self.name, self._layers), self.host, self.max_tokens = parts_of_name(encoder), host, max_tokens
        self.folder = hub.locate(self.name)
        self.conventions = conventions_of(self.folder)
        code = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _ENCODING_CODE]
        reading = hashlib.sha256(repr([self.conventions, code]).encode()).hexdigest()[:8]
        self._longest = self.conventions.token_limit(max_tokens)
        self._caches = host.cache / f"{hub.identity(self.folder)}-{self._longest}-{reading}"
        config = read_json(self.folder / "config.json")
        self.is_bert_like = config.get("model_type") in PACKABLE and not config.get("is_decoder")
        self._is_quantized = host.quantize and self.is_bert_like and config.get("hidden_act") == "gelu"
        if host.quantize and not self._is_quantized:
            host.warn(f'The encoder "{self.name}" cannot be quantized, so it runs as it is.')
        depth = config.get("num_hidden_layers", 0) if self.is_bert_like else 0
        if self._layers > depth:
            raise AnnomapError(
                f'"{encoder}" asks for {self._layers} layers, which only a BERT-like encoder that deep can give. '
                f'Write "{self.name}" in annomap.toml.'
            )
        self.depth = self._layers or depth

    def load_model(self) -> Any:
        from annomap_assets.training import pretrained

        config = {"num_hidden_layers": self._layers} if self._layers else {}
        return pretrained.load_model(self.folder, **config)

    @cached_property
    def tokenizer(self) -> Any:
        from annomap_assets.training import pretrained

        return pretrained.load_tokenizer(self.folder)

    @cached_property
    def token_limit(self) -> int:
        from annomap_assets.training import pretrained

        return min(self._longest, pretrained.token_limit(self.folder, self.tokenizer))

    def tokens(self, texts: Sequence[Text]) -> CachedRows:
        """For each text, a token id and a segment id per token."""
        cache = TextCache(self._caches / "tokens.sqlite", np.int32)
        missing = cache.missing(texts)
        for start in range(0, len(missing), _TOKENIZED_AT_ONCE):
            from annomap_assets.training import pretrained

            part = missing[start : start + _TOKENIZED_AT_ONCE]
            prepared = [self.conventions.prepared(text) for text in part]
            cache.put(part, pretrained.tokenize(self.tokenizer, prepared, self.token_limit))
        return CachedRows(cache, texts, 2)

    def states(self, texts: Sequence[Text], layers: int) -> TextCache:
        """A cache that holds each token's state after the lowest `layers` of a BERT-like model."""
        output = self._states(layers)
        self._fill(texts, [output._replace(layers=-1)], depth=layers)
        return output.cache

    def embeddings(
        self, texts: Sequence[Text], frozen_layers: Collection[int] = (), lower_means: bool = False
    ) -> Array:
        """One unit-length float16 row per text.

        The same pass can cache the `states` of models that freeze so many layers, and the `lower_means`.
        """
        modules = (self.folder / place for _, place in self.conventions.modules)
        name = "-".join(
            [f"embeddings{self.depth}", *(hub.identity(each) for each in modules if each.is_dir())]
        )
        pooled = _Output(self._cache(name), -1, self._embedding)
        beside = [self._states(layers) for layers in set(frozen_layers) if 0 < layers <= self.depth]
        self._fill(texts, [pooled, *beside, *([self._lower_means()] if lower_means else [])])
        return pooled.cache.matrix(texts)

    def lower_means(self, texts: Sequence[Text]) -> Array:
        """For each text, the mean of its tokens' states under the top layer."""
        output = self._lower_means()
        self._fill(texts, [output])
        return output.cache.matrix(texts)

    def _embedding(self, states: Array) -> Array:
        vector = self.conventions.pooled(states, self._unpooled_tokens)
        vector = self._after_pooling(vector) if self.conventions.modules else vector
        return vector / float(np.linalg.norm(vector))

    @cached_property
    def _after_pooling(self) -> Callable[[Array], Array]:
        from annomap_assets.training.after_pooling import AfterPooling

        return AfterPooling(self.folder, self.conventions.modules)

    def _states(self, layers: int) -> _Output:
        return _Output(self._cache(f"layer{layers}"), layers, lambda rows: rows)

    def _lower_means(self) -> _Output:
        return _Output(self._cache(f"lower-means{self.depth}"), -2, lambda rows: rows.mean(axis=0))

    def _cache(self, name: str) -> TextCache:
        numbers = "int8" if self._is_quantized else self.host.precision
        return TextCache(self._caches / f"{name}-{numbers}.sqlite", np.float16)

    @cached_property
    def _unpooled_tokens(self) -> int:
        """How many leading tokens are the prefix's, where the encoder leaves those out."""
        if self.conventions.pools_prefix:
            return 0
        ids = self.tokenizer(self.conventions.prefix)["input_ids"]
        return len(ids) - (ids[-1] in self.tokenizer.all_special_ids)

    def _fill(self, texts: Sequence[Text], outputs: Sequence[_Output], depth: int | None = None) -> None:
        """Encodes the texts that the first of the caches lacks, with the lowest `depth` layers."""
        if not (missing := outputs[0].cache.missing(texts)):
            return
        from annomap_assets.training import hardware

        done, total = 0, sum(map(_size, missing))

        def store(share: list[Text]) -> None:
            nonlocal done
            for some, tokens in self._by_length(share):
                states = encode(tokens)
                for at, output in reversed(list(enumerate(outputs))):  # The first marks a text as done.
                    output.cache.put(some, [output.reduce(each[at]) for each in states])
                done += sum(map(_size, some))
                self.host.progress("Encoding texts", done, total)

        with hardware.explained_memory_errors(), hardware.reusing_memory():
            encode = self._encoder([output.layers for output in outputs], depth)
            outputs[0].cache.fill(texts, missing, store)

    def _by_length(self, texts: Sequence[Text]) -> Iterator[tuple[list[Text], list[Array]]]:
        """Texts of like length with their tokens, as many as are written at once."""
        for start in range(0, len(texts), _SORTED_AT_ONCE):
            tokens = list(self.tokens(texts[start : start + _SORTED_AT_ONCE]))
            lengths = np.array([len(row) for row in tokens])
            order = np.argsort(lengths, kind="stable")
            part = np.cumsum(lengths[order]) // _TOKENS_PER_WRITE
            for places in np.split(order, np.flatnonzero(np.diff(part)) + 1):
                yield [texts[start + at] for at in places], [tokens[at] for at in places]

    def _encoder(
        self, layers: Sequence[int], depth: int | None
    ) -> Callable[[Sequence[Array]], list[Sequence[Array]]]:
        from annomap_assets.training import hardware, pretrained

        model = self.load_model()
        if depth is not None:
            model.encoder.layer, model.pooler = model.encoder.layer[:depth], None
        if self._is_quantized and hardware.device_of(self.host).type == "cpu":
            from annomap_assets.training.quantized import QuantizedEncoder

            return QuantizedEncoder(model, layers)
        model.to(hardware.device_of(self.host), hardware.dtype_of(self.host))
        return partial(pretrained.states_after, model, layers)


def _size(text: Text) -> int:
    return 1 + len(text if isinstance(text, str) else "".join(text))
