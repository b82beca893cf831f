"""A study of 20 questions beside one of them, each in a fresh project with an empty cache.

python -m annomap_tests.benchmarks.study [--items N] [--classes K] [--tweets] [--training]

The texts are the demo's, or MDA's with --tweets, and the votes are synthetic.
It times `annomap add` and `annomap run` together.
"""

import argparse
import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.ingest.corpora.demo import generate

QUESTIONS, ANNOTATORS, VOTES_PER_ITEM = 20, 12, 3


def tweets():
    paths = Path(os.environ["ANNOMAP_CORPORA"], "mda").glob("*.json")
    texts = pl.Series([item["text"] for path in paths for item in json.loads(path.read_bytes()).values()])
    return texts.unique().sort().shuffle(seed=0)


def synthetic_votes(texts, classes):
    rng = np.random.default_rng(0)
    item = np.arange(len(texts)).repeat(VOTES_PER_ITEM)
    who = rng.random((len(texts), ANNOTATORS)).argsort(axis=1)[:, :VOTES_PER_ITEM].ravel()
    slips = (rng.random((len(item), QUESTIONS)) < 0.15) * rng.integers(1, classes, (len(item), QUESTIONS))
    answers = (rng.integers(classes, size=(len(texts), QUESTIONS))[item] + slips) % classes
    columns = {f"q{at}": np.char.add("class ", column.astype(str)) for at, column in enumerate(answers.T)}
    return pl.DataFrame({"item": item, "text": texts.gather(item), "annotator": who, **columns})


def measure(votes, questions, options):
    """Seconds on the clock and of CPU, and how many texts the encoders' caches hold."""
    with tempfile.TemporaryDirectory() as folder:
        votes.write_csv(Path(folder, "votes.csv"))
        environment = os.environ | {"ANNOMAP_CACHE": f"{folder}/cache"}
        add = ["add", "votes.csv", "--name", "study", *(f"--question=q{at}" for at in range(questions))]
        started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        for arguments in (add, ["run", *options]):
            command = [sys.executable, "-m", "annomap_assets", *arguments]
            subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
        encoded = 0
        for path in Path(folder, "cache/encoders").rglob("*.sqlite"):
            with closing(sqlite3.connect(path)) as cache:
                encoded += cache.execute("select count(*) from arrays").fetchone()[0]
        return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, encoded


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--tweets", action="store_true")
    parser.add_argument("--training", action="store_true")
    given = parser.parse_args()
    texts = tweets() if given.tweets else generate().truth["text"].unique().sort()
    votes = synthetic_votes(texts.head(given.items), given.classes)
    one, study = (
        measure(votes, each, [] if given.training else ["--no-training"]) for each in (1, QUESTIONS)
    )
    print(f"{votes['item'].n_unique():,} texts")
    for name, (seconds, cpu, encoded) in (("One question", one), (f"{QUESTIONS} questions", study)):
        print(f"{name}: {seconds:.0f} s, {cpu:.0f} s of CPU, {encoded:,} cached arrays")
    print(f"Ratio: {study[0] / one[0]:.1f} on the clock, {study[1] / one[1]:.1f} of CPU")
