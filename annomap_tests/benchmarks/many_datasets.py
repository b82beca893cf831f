"""How a run's cost grows with the number of datasets, each of 1,000 synthetic votes without texts.

python -m annomap_tests.benchmarks.many_datasets [COUNT]...
"""

import statistics
import sys
from pathlib import Path

import numpy as np
import polars as pl

from annomap_tests.benchmarks.training_commands import fresh_project, timed

ITEMS, ANNOTATORS, VOTES_PER_ITEM = 200, 20, 5


def write_votes(path, seed):
    rng, item = np.random.default_rng(seed), np.arange(ITEMS).repeat(VOTES_PER_ITEM)
    who = rng.random((ITEMS, ANNOTATORS)).argsort(axis=1)[:, :VOTES_PER_ITEM].ravel()
    says_yes = (rng.random(ITEMS) < 0.4)[item] ^ (rng.random(len(item)) < 0.15)
    pl.DataFrame({"item": item, "annotator": who, "label": np.where(says_yes, "yes", "no")}).write_csv(path)


def write_project(folder, count):
    for number in range(count):
        write_votes(folder / f"votes{number}.csv", number)
    tables = (f'[datasets.d{number}]\nfiles = "votes{number}.csv"\n' for number in range(count))
    (folder / "annomap.toml").write_text("".join(tables), encoding="utf-8")


def measure(count):
    """Seconds for the first run, for one with nothing changed, and for one after a dataset changed."""
    with fresh_project() as annomap:
        folder, run = Path(annomap[-1]), [*annomap, "run"]
        write_project(folder, count)
        cold = timed(run)[0]
        unchanged = statistics.median(timed(run)[0] for _ in range(3))
        write_votes(folder / "votes0.csv", count)
        return cold, unchanged, timed(run)[0]


if __name__ == "__main__":
    print("| Datasets | First run | Nothing changed | One changed |\n|--:|--:|--:|--:|")
    for count in map(int, sys.argv[1:] or (1, 10, 100)):
        print(f"| {count} | {' | '.join(f'{each:.1f}' for each in measure(count))} |", flush=True)
