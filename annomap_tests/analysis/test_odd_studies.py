"""Synthetic studies of unusual shapes end in findings. annomap_tests.benchmarks.shapes has them at size."""

import numpy as np
import polars as pl
import pytest

import annomap as library


def study(items=60, annotators=5, each=3, classes=2, noise=0.1, rare=None, islands=1):
    """The votes, and each item's right answer."""
    rng = np.random.default_rng(0)
    truth = (np.arange(items) < rare * items).astype(int) if rare else np.arange(items) % classes
    item = np.arange(items).repeat(each)
    who = np.concatenate([rng.choice(annotators, each, replace=False) for _ in range(items)])
    is_wrong = rng.random(len(item)) < noise
    label = (truth[item] + is_wrong * rng.integers(1, classes, len(item))) % classes
    votes = pl.DataFrame(
        {"item": item, "annotator": who + annotators * (item * islands // items), "label": label}
    )
    return votes.with_columns(label=pl.format("class {}", "label")), truth


def shapes(size):
    """At a size of 100, there are 300 classes and 5,000 annotators, and an item has 1,000 votes."""
    return {
        "one annotator": {"items": 60 * size, "annotators": 1, "each": 1, "noise": 0.02},
        "two annotators": {"items": 60 * size, "annotators": 2, "each": 2, "noise": 0.02},
        "unanimous": {"items": 60 * size, "noise": 0},
        "many classes": {"items": 20 * size, "classes": 3 * size},
        "many annotators": {"items": 60 * size, "annotators": 50 * size},
        "few items": {"items": 20, "annotators": 10 * size, "each": 10 * size, "noise": 0.3},
        "groups that share no item": {"items": 60 * size, "islands": 4},
        "a rare class": {"items": 100 * size, "rare": 0.005, "noise": 0.002},
    }


def accuracy(result, truth):
    top = result["inferred_labels"].filter("is_top").sort(pl.col("item_id").cast(int))["label"]
    return (top.str.slice(6).cast(int).to_numpy() == truth).mean()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("shape", shapes(1))
def test_the_labels_are_right_and_nobody_is_accused(shape):
    votes, truth = study(**shapes(8)[shape])
    result = library.analyze(votes, yes=True)
    assert accuracy(result, truth) > 0.93
    assert result["inferred_labels"].filter("is_top")["label"].n_unique() == len(set(truth))
    assert not {"random", "constant"} & set(result["annotator_reports"]["verdict"])
    assert not result["findings"]["sentence"].str.contains(r"\b(nan|None|inf)\b").any()
