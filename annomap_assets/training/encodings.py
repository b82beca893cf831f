"""What an encoder makes of texts, computed once per text: tokens, states and embeddings.

torch and transformers are imported only when some text is not yet in the cache.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from annomap_assets.training import hub
from annomap_assets.training.cache import CachedRows, TextCache
from annomap_assets.training.conventions import Conventions, conventions_of
from annomap_assets.training.inputs import Array, Host, Text

_TOKENIZED_AT_ONCE = 4096
_TOKENS_PER_WRITE = 32768


class Encodings:
    """`encoder` is an absolute path or a name on the Hub."""

    def __init__(self, encoder: str, host: Host, max_tokens: int = 256) -> None:
        self.name, self.host, self.max_tokens = encoder, host, max_tokens
        self.folder = hub.locate(encoder)
        self.conventions = conventions_of(self.folder)
        # Plain encoders have no suffix, so that the caches which 0.1 made of them stay in use.
        is_plain = self.conventions == Conventions() and not hub.was_misread_by_0_1(encoder)
        suffix = "" if is_plain else "-" + hashlib.sha256(repr(self.conventions).encode()).hexdigest()[:8]
        self._caches = host.cache / f"{hub.identity(self.folder)}-{max_tokens}{suffix}"

    @cached_property
    def tokenizer(self) -> Any:
        from annomap_assets.training import pretrained

        return pretrained.load_tokenizer(self.folder)

    @cached_property
    def token_limit(self) -> int:
        from annomap_assets.training import pretrained

        return min(self.max_tokens, pretrained.token_limit(self.folder, self.tokenizer))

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
        cache = TextCache(self._caches / f"layer{layers}-{self.host.precision}.sqlite", np.float16)
        self._fill(cache, texts, lambda states: states, layers)
        return cache

    def embeddings(self, texts: Sequence[Text]) -> Array:
        """One unit-length float16 row per text."""
        cache = TextCache(self._caches / f"embeddings-{self.host.precision}.sqlite", np.float16)
        self._fill(cache, texts, lambda states: self.conventions.pooled(states, self._unpooled_tokens), None)
        return cache.matrix(texts)

    @cached_property
    def _unpooled_tokens(self) -> int:
        """How many leading tokens are the prefix's, where the encoder leaves those out."""
        if self.conventions.pools_prefix:
            return 0
        ids = self.tokenizer(self.conventions.prefix)["input_ids"]
        return len(ids) - (ids[-1] in self.tokenizer.all_special_ids)

    def _fill(
        self,
        cache: TextCache,
        texts: Sequence[Text],
        reduce: Callable[[Array], Array],
        layers: int | None,
    ) -> None:
        if not (missing := cache.missing(texts)):
            return
        from annomap_assets.training import hardware, pretrained

        tokens = self.tokens(missing)
        done, total = 0, int(tokens.lengths.sum())
        with hardware.explained_memory_errors(), hardware.reusing_memory():
            model = pretrained.load_model(self.folder)
            if layers is not None:
                model.encoder.layer, model.pooler = model.encoder.layer[:layers], None
            model.to(hardware.device_of(self.host), hardware.dtype_of(self.host))
            for part in _by_length(tokens.lengths):
                states = pretrained.last_states(model, tokens[part])
                cache.put([missing[index] for index in part], [reduce(row) for row in states])
                done += sum(len(row) for row in states)
                self.host.progress("Encoding texts", done, total)


def _by_length(lengths: Array) -> Iterator[Array]:
    order = np.argsort(lengths, kind="stable")
    part = np.cumsum(lengths[order]) // _TOKENS_PER_WRITE
    yield from np.split(order, np.flatnonzero(np.diff(part)) + 1)
