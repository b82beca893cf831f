"""What a Multi-GT model is compared with, to tell whether it learnt perspectives."""

from dataclasses import replace

import numpy as np

from annomap_assets.training.histograms import Histograms
from annomap_assets.training.inputs import Array, TrainingSet


def with_shuffled_annotators(data: TrainingSet, seed: int) -> TrainingSet:
    """The same votes, with each item's annotators dealt out among them at random."""
    votes = data.votes
    order = np.lexsort([np.random.default_rng(seed).random(len(votes.item)), votes.item])
    return replace(data, votes=replace(votes, annotator=votes.annotator[order]))


def base_rates(data: TrainingSet) -> Array:
    """Each vote's log-probabilities from its annotator's label shares in training, with no text.

    One further vote, spread as everyone's are, keeps them above zero.
    """
    votes = data.votes
    seen = ~data.is_held_out[votes.item]
    everyone = np.bincount(votes.label[seen], minlength=data.classes) + 1
    histograms = Histograms(votes.annotator[seen], votes.label[seen], data.classes)
    counts = histograms.counts_of(np.arange(votes.annotators))
    counts += everyone / everyone.sum()
    counts /= counts.sum(axis=1, keepdims=True)
    return np.asarray(np.log(counts)[votes.annotator])
