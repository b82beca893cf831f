"""Synthetic crowds whose truth is known."""

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.votes import Votes


def simulate(items, annotators, classes, per_item=5, seed=0):
    """Votes, and each item's class. Annotators differ in skill, and guess where it fails them."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=items)
    steps = rng.integers(1, annotators // per_item + 1, size=(items, per_item))
    annotator = np.sort(
        (rng.integers(annotators, size=(items, 1)) + steps.cumsum(axis=1)) % annotators
    ).ravel()
    item = np.repeat(np.arange(items), per_item)
    knows = rng.random(len(item)) < rng.uniform(0.2, 0.95, annotators)[annotator]
    label = np.where(knows, truth[item], rng.integers(classes, size=len(item)))
    return Votes(item, annotator, label, items, annotators, classes), truth


def content_of(texts):
    blank = pl.Series([None] * len(texts), dtype=pl.String)
    return Content(pl.Series(texts, dtype=pl.String), blank, None, np.arange(len(texts)))


def no_content(votes):
    return content_of([None] * votes.n_items)
