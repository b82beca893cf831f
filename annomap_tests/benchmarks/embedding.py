"""Embedding MDA's tweets with MiniLM, beside sentence-transformers at its defaults.

python -m annomap_tests.benchmarks.embedding

Each time covers loading the model and tokenizing, and ours writing the cache too.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

from annomap_assets.training import hub
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Host
from annomap_tests.benchmarks.training import real_texts
from annomap_tests.benchmarks.training_contenders import ENCODERS, spread

PEER, ROUNDS = "sentence-transformers", 3


def ours(texts, **options):
    with tempfile.TemporaryDirectory() as cache:
        return np.array(Encodings(ENCODERS["minilm"], Host(Path(cache), **options)).embeddings(texts), float)


def main():
    texts = real_texts("short")[::5]
    contenders = {
        PEER: lambda texts: SentenceTransformer(str(hub.locate(ENCODERS["minilm"]))).encode(texts),
        "annomap, float32": partial(ours, precision="float32"),
        "annomap": ours,
        "annomap, quantized": partial(ours, quantize=True),
    }
    seconds, found = {name: [] for name in contenders}, {}
    for some in (texts[:20], *[texts] * ROUNDS):
        for name, embed in contenders.items():
            started = time.perf_counter()
            found[name] = embed(some)
            seconds[name].append(time.perf_counter() - started)
    print("| | Texts per second | Times faster | Cosine with the peer's: mean, least |\n|---|--:|--:|--:|")
    for name, (_, *times) in seconds.items():
        ratios, cosines = np.divide(seconds[PEER][1:], times), (found[name] * found[PEER]).sum(axis=1)
        print(
            f"| {name} | {len(texts) / np.median(times):.0f} | {spread(ratios, '.2f')} "
            f"| {cosines.mean():.4f}, {cosines.min():.4f} |"
        )


if __name__ == "__main__":
    main()
