"""Annotators with 40 votes each, planted on scales and sliders: five random, five constant and five strict.

python -m annomap_tests.benchmarks.scale_annotators
"""

import os
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from annomap_assets.analysis.annotators.verdicts import DOUBTING
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS
from annomap_tests.analysis.scale_crowds import judged, plant, synthetic
from annomap_tests.benchmarks.consensus_peers import print_table

SEEDS = range(3)


def studies():
    """By name, the votes and whether they are read as a slider."""
    corpora = Path(os.environ["ANNOMAP_CORPORA"])
    wide = pl.read_csv(corpora / "politeness" / "wikipedia.annotated.csv")
    polite = pl.concat(wide.select(item="Id", annotator=f"TurkId{n}", label=f"Score{n}") for n in range(1, 6))
    stars = pl.read_csv(corpora / "judges" / "cebab_stars.csv").filter(
        pl.col("annotator").str.contains(r"^w\d")
    )
    scales = {
        "Politeness, cut to 1 to 5": polite.with_columns((pl.col("label") + 4) // 5),
        "CEBaB stars": stars.select("annotator", "label", item="task").select("item", "annotator", "label"),
        "Synthetic": synthetic(),
        "Synthetic, noisy and mostly 1": synthetic(1000, 170, 9, centre=1.0, noise=1.3),
    }
    for name, votes in scales.items():
        yield f"{name}, --order", votes, False
        yield f"{name}, --interval", votes, True
    yield "Politeness, 1 to 25", polite, True
    yield (
        "Emotion, -100 to 100",
        pl.read_csv(corpora / "emotion" / "votes.csv").rename({"score": "label"}),
        True,
    )
    yield "Synthetic, 0 to 100", synthetic(is_slider=True), True


def score(rows):
    is_spammer, verdict = pl.col("role").is_in(["random", "constant"]), pl.col("verdict")
    return (
        average_precision_score(rows.select(is_spammer).to_series(), rows["spam_probability"]),
        rows.filter(is_spammer & verdict.is_in(ACCUSING_VERDICTS)).height,
        rows.filter(is_spammer & (verdict == "reliable")).height,
        rows.filter(verdict.is_in(DOUBTING), role="strict").height,
        rows.filter(verdict.is_in(ACCUSING_VERDICTS), role="other").height,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = []
    for name, votes, is_slider in studies():
        precision, *counts = np.array([score(judged(plant(votes, seed), is_slider)) for seed in SEEDS]).T
        ranged = f"{precision.mean():.2f} ({precision.min():.2f} to {precision.max():.2f})"
        table.append([name, ranged, *(f"{each.mean():.1f}" for each in counts)])
    header = [
        "Average precision",
        "Of 10, accused",
        "Called reliable",
        "Strict ones suspected",
        "Others accused",
    ]
    print_table(["Votes", *header], table)
