import tracemalloc

import numpy as np
import pytest

from annomap_assets.training import controls
from annomap_assets.training.inputs import Host, Hyperparameters, TrainingSet, TrainingVotes
from annomap_assets.training.model import build
from annomap_tests.training.corpora import reviews, save_encoder


def test_shuffling_keeps_each_items_annotators_and_labels():
    corpus = reviews(300, 3)
    shuffled = controls.with_shuffled_annotators(corpus, seed=0).votes

    assert np.array_equal(shuffled.label, corpus.votes.label)
    assert (np.sort(shuffled.annotator.reshape(-1, 3)) == [0, 1, 2]).all()
    assert (shuffled.annotator == corpus.votes.annotator).mean() == pytest.approx(1 / 3, abs=0.05)


def test_base_rates_come_from_training_votes_alone():
    votes = TrainingVotes(np.array([0, 1, 2, 3, 3]), np.array([0, 0, 0, 0, 1]), np.array([1, 1, 0, 0, 0]), 2)
    corpus = TrainingSet([""] * 4, np.array([False, False, False, True]), 2, votes)

    # Everyone's smoothed share of 1 is 3/5. Annotator 0 has (2 + 3/5) / 4, and annotator 1 no training votes.
    assert np.exp(controls.base_rates(corpus))[:, 1] == pytest.approx([0.65, 0.65, 0.65, 0.65, 0.6])


def test_disco_takes_many_annotators_and_classes_without_a_dense_matrix(tmp_path):
    random, items, annotators, classes = np.random.default_rng(0), 50_000, 100_000, 500
    votes = TrainingVotes(
        np.arange(items).repeat(2),
        random.permutation(annotators),
        random.integers(0, classes, 2 * items),
        annotators,
    )
    corpus = TrainingSet(["the food"] * items, np.zeros(items, bool), classes, votes)
    recipe, host = Hyperparameters("disco", save_encoder(tmp_path / "encoder"), 2e-3), Host(tmp_path, "cpu")
    build(reviews(), recipe, host)  # Imports are not to be counted.

    tracemalloc.start()
    model = build(corpus, recipe, host)
    batch, _ = model.batch(np.array([0, 3]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < items * classes * 4 / 2
    assert batch["targets"][1, 1].nonzero().ravel().tolist() == sorted(votes.label[2:4])
    assert model.predict(model.item_batch(np.arange(2))).sum(1).tolist() == pytest.approx([1, 1])
