"""Reading votes, against a bare polars read of the same synthetic CSV.

python -m annomap_tests.benchmarks.ingest [VOTES]

Each measurement has a process of its own, and leaves out the imports. Ten times VOTES are read once.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.questions.reading import read_dataset

VOTES_PER_ITEM = 5
ANNOTATORS = 5_000
REPEATS = 3


def write_votes(path, votes, *, has_text, is_shuffled):
    random = np.random.default_rng(0)
    vote = random.permutation(votes) if is_shuffled else np.arange(votes)
    item = vote // VOTES_PER_ITEM
    first = random.integers(ANNOTATORS, size=item.max() + 1)
    numbers = {
        "item": item,
        "who": (first[item] + 997 * vote) % ANNOTATORS,
        "label": random.integers(3, size=votes),
    }
    text = pl.format(
        "Synthetic text number {}, which is about as long as a short post on a social network.", "item"
    )
    pl.LazyFrame(numbers).select(
        pl.format("item{}", "item").alias("item_id"),
        *([text.alias("text")] if has_text else []),
        pl.format("worker{}", "who").alias("annotator"),
        pl.col("label").replace_strict({0: "negative", 1: "neutral", 2: "positive"}),
    ).sink_csv(path)


def measure(reader, path):
    wall, cpu = time.perf_counter(), time.process_time()
    if reader == "polars":
        pl.read_csv(path)
    else:
        read_dataset(Project.load(path.parent), DatasetSettings(files=[path.name]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak]))


def in_own_process(*arguments):
    command = [sys.executable, "-m", __spec__.name, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def best_of(repeats, reader, path):
    return np.min([json.loads(in_own_process(reader, path)) for _ in range(repeats)], axis=0)


def main(votes):
    print("| File | Votes | polars, s | annomap, s | Ratio | Ratio of CPU time | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    cases = [(kind, votes, REPEATS) for kind in ("texts", "texts, shuffled", "no texts")] + [
        ("texts", 10 * votes, 1)
    ]
    for kind, count, repeats in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "votes.csv"
            # A child's peak memory starts from its parent's, so this process must stay small.
            in_own_process("write", path, count, kind)
            theirs, ours = (best_of(repeats, reader, path) for reader in ("polars", "annomap"))
        ratio = ours / theirs
        times = f"{theirs[0]:.2f} | {ours[0]:.2f} | {ratio[0]:.1f} | {ratio[1]:.1f}"
        print(f"| {kind} | {count:,} | {times} | {ours[2]:,.0f} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", path, count, kind]:
            write_votes(path, int(count), has_text=kind != "no texts", is_shuffled="shuffled" in kind)
        case [reader, path]:
            measure(reader, Path(path))
        case arguments:
            main(int(arguments[0]) if arguments else 1_000_000)
