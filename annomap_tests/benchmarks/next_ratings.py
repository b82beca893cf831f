"""Replays the emotion ratings, buying two more votes per item where annomap would, evenly or at random.

python -m annomap_tests.benchmarks.next_ratings
"""

import os
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.analysis.scales.next_votes import gains
from annomap_assets.analysis.scales.scores import Ratings, Uncertainty, fit

ROUNDS, SEEDS = 8, 10
PRIORITIES = {
    "annomap": lambda some: gains(Uncertainty.of(some, fit(some)), some.per_item),
    "Evenly": lambda some: -some.per_item,
    "At random": lambda some: np.zeros(len(some.per_item)),
}


def replay(ratings, start, priority, rng):
    order = np.lexsort((rng.random(len(ratings.item)), ratings.item))
    turns = order.argsort() - np.searchsorted(ratings.item, ratings.item)
    cast = np.full(len(ratings.per_item), start)
    for _ in range(ROUNDS):
        scores = priority(Ratings.of(ratings.frame.filter(turns < cast[ratings.item])))
        order = np.lexsort((rng.random(len(cast)), -scores))
        cast[order[(cast < ratings.per_item)[order]][: 2 * len(cast) // ROUNDS]] += 1
    return fit(Ratings.of(ratings.frame.filter(turns < cast[ratings.item]))).scores


if __name__ == "__main__":
    folder, item = Path(os.environ["ANNOMAP_CORPORA"], "emotion"), pl.col("item").cast(str).alias("item_id")
    votes = pl.read_csv(folder / "votes.csv").select(
        item, rater="annotator", value=pl.col("score").cast(float)
    )
    ratings = Ratings.of(votes)
    experts = pl.read_csv(folder / "truth.csv").select(item, "truth").sort("item_id")["truth"].to_numpy()
    print("Root mean squared error against the scores from all ten votes, and against the experts")
    for start in (2, 3):
        for name, priority in PRIORITIES.items():
            found = np.array(
                [replay(ratings, start, priority, np.random.default_rng(at)) for at in range(SEEDS)]
            )
            errors = (
                np.sqrt(((found - each) ** 2).mean(axis=1)).mean() for each in (fit(ratings).scores, experts)
            )
            print(f"From {start} votes to {start + 2}, {name}:", *(f"{each:.2f}" for each in errors))
