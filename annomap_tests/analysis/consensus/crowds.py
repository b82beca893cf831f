"""Synthetic crowds whose truth is known."""

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.consensus.estimate import estimate
from annomap_assets.analysis.truth.inference import Observations, infer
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


def inferred(votes, content=None, controls=None):
    """The class probabilities, as the steps work them out."""
    found, every = estimate(votes, content or no_content(votes)), np.ones(votes.n_items, int)
    return infer(
        Observations(votes, found.forecast(0 * every, every).probabilities, found.crowd_choice(), controls)
    )


def crowd(kind, items, annotators, classes, per_item, is_skewed=False, seed=0):
    """Votes and classes, where a few annotators do most of the work and all err in the named way."""
    rng = np.random.default_rng(seed)
    shares = 0.1 ** np.linspace(0, is_skewed, classes)
    truth = rng.choice(classes, items, p=shares / shares.sum())
    turns = rng.normal(size=annotators) * (annotators > 10) + rng.gumbel(size=(items, annotators))
    who, item = np.sort(np.argsort(-turns, axis=1)[:, :per_item]).ravel(), np.arange(items).repeat(per_item)
    right, guess, luck = truth[item], rng.integers(classes, size=len(item)), rng.random(len(item))

    def own(low, high):
        return rng.uniform(low, high, annotators)[who]

    def sibling(labels):
        return (labels // 5 * 5 + rng.integers(5, size=len(labels))) % classes

    pull = rng.normal(0, 1.2, (items, classes)) + np.eye(classes)[truth] * rng.gamma(4, 1, (items, 1))
    place = (truth + rng.uniform(-0.5, 0.5, items))[item] + own(-0.12, 0.12) * classes
    label = {
        "equal": np.where(luck < 0.65, right, guess),
        "skill": np.where(luck < own(0.2, 0.95), right, guess),
        "spam": np.where(own(0, 1) < 0.3, own(0, classes).astype(int), np.where(luck < 0.8, right, guess)),
        "shared": (pull[item] * own(0.4, 1.5)[:, None] + rng.gumbel(size=(len(item), classes))).argmax(
            axis=1
        ),
        "one-sided": np.where(luck < 0.06, guess, np.where(1 - luck < own(0.05, 0.6), 0, right)),
        "ordinal": np.rint(place + rng.normal(size=len(item)) * own(0.08, 0.3) * classes).clip(
            0, classes - 1
        ),
        # Classes come in families of five. Each item has a lure in its family, which some items make strong.
        "confusable": np.select(
            [luck < own(0.02, 0.2), 1 - luck < own(0.3, 1) * rng.beta(1, 1.5, items)[item], luck < 0.3],
            [guess, sibling(truth)[item], sibling(right)],
            right,
        ),
    }[kind].astype(int)
    used, who = np.unique(who, return_inverse=True)
    return Votes(item, who, label, items, len(used), classes, kind == "ordinal"), truth
