from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import estimate
from annomap_assets.analysis.truth.confusions import confusion_rows
from annomap_assets.analysis.truth.inference import ControlTasks, Observations, TruthModel, evidence_of
from annomap_assets.analysis.truth.scores import score_rows
from annomap_assets.analysis.truth.subtypes import _split_at_random, typical_confusions
from annomap_assets.analysis.votes import NO_LABEL, Votes
from annomap_tests.analysis.consensus.crowds import content_of, no_content, simulate


def observe(votes, content=None):
    choice = estimate(votes, content or no_content(votes)).crowd_choice()
    return Observations(votes, choice, np.ones_like(choice))


def accuracy(scores, truth):
    return (scores.argmax(axis=1) == truth).mean()


def full_panel(labels, classes=2, is_ordinal=False):
    """From a matrix of items by annotators."""
    item, annotator = np.indices(labels.shape).reshape(2, -1)
    return Votes(item, annotator, labels.ravel(), *labels.shape, classes, is_ordinal)


def reviewed(votes, answers):
    items = np.array(sorted(answers), int)
    return replace(
        votes, item=items, annotator=0 * items, label=np.array([answers[each] for each in items], int)
    )


@pytest.mark.parametrize("classes", [2, 5, 30])
def test_it_beats_the_majority_and_its_confidence_is_near_its_accuracy(classes):
    votes, truth = simulate(900, 15, classes, per_item=3)
    inferred = TruthModel().infer(observe(votes))
    assert accuracy(inferred, truth) > accuracy(votes.counts(), truth) + 0.01
    assert inferred.max(axis=1).mean() == pytest.approx(accuracy(inferred, truth), abs=0.15)
    assert inferred.sum(axis=1) == pytest.approx(1)


def test_the_text_settles_what_the_votes_leave_open():
    votes, truth = simulate(400, 8, 2, per_item=2)
    texts = content_of([f"the room was {('awful', 'lovely')[each]}" for each in truth])
    without = accuracy(TruthModel().infer(observe(votes)), truth)
    assert accuracy(TruthModel().infer(observe(votes, texts)), truth) > without + 0.05


def test_on_a_scale_the_answer_lies_between_votes_on_either_side():
    rng = np.random.default_rng(0)
    labels = np.clip(rng.integers(5, size=(600, 1)) + rng.choice([-1, 0, 0, 1], (600, 2)), 0, 4)
    labels[0] = 1, 3
    assert TruthModel().infer(observe(full_panel(labels, 5, is_ordinal=True)))[0].argmax() == 2


def test_a_typical_annotator_errs_by_distance_on_a_scale_and_evenly_otherwise():
    counts = np.array([[800.0, 100, 0], [100, 800, 100], [0, 100, 800]])
    assert typical_confusions(counts, is_ordinal=True)[:, 0] == pytest.approx([8 / 9, 1 / 9, 0], abs=0.001)
    assert typical_confusions(counts, is_ordinal=False)[:, 0] == pytest.approx(
        [6 / 7, 1 / 14, 1 / 14], abs=0.002
    )


def test_large_data_with_one_subtype_loses_no_probability_to_a_draw_of_zero():
    classes = np.broadcast_to(np.float32(0.01), (200_000, 100))
    assert np.abs(_split_at_random(classes, 1) - classes).max() < 1e-6


def test_a_review_outweighs_a_narrow_majority_but_not_a_crowd_unless_it_is_final():
    votes, _ = simulate(300, 12, 2, per_item=9)
    seen, counts = observe(votes), votes.counts()
    before = TruthModel().infer(seen)
    narrow, unanimous = np.abs(before[:, 0] - 0.7).argmin(), counts[:, 0].argmax()
    reviews, none = reviewed(votes, {narrow: 1, unanimous: 1}), np.full(300, NO_LABEL)
    after = TruthModel().infer(replace(seen, evidence=evidence_of(none, reviews, 0.95)))
    assert 0.75 < after[narrow, 1] < 0.99
    assert before[unanimous, 1] < after[unanimous, 1] < 0.5
    final = TruthModel().infer(replace(seen, evidence=evidence_of(none, reviews, 1)))
    assert final[[narrow, unanimous], 1] == pytest.approx(1, abs=1e-4)


@pytest.fixture(scope="module")
def leaning():
    """Everyone says yes to nearly all the true cases, and to 45% of the rest."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    labels = (rng.random((1000, 5)) < np.where(truth, 0.95, 0.45)[:, None]).astype(int)
    return observe(full_panel(labels)), truth


def test_trusted_labels_correct_a_leaning_crowd_and_are_scored_unseen(leaning):
    seen, truth = leaning
    trusted = np.where(np.arange(1000) < 200, truth, NO_LABEL)
    seen = replace(seen, evidence=evidence_of(trusted, reviewed(seen.votes, {}), 0.95))
    inferred, majority = TruthModel().infer(seen), seen.votes.counts().argmax(axis=1)
    assert inferred[np.arange(200), truth[:200]] == pytest.approx(1)
    ours, theirs = (row for row in score_rows(seen, trusted, majority) if row["metric"] == "accuracy")
    assert theirs["value"] == pytest.approx((majority == truth)[:200].mean())
    assert theirs["difference_ci_low"] > 0
    assert ours["value"] == pytest.approx(accuracy(inferred[200:], truth[200:]), abs=0.05)


def test_control_tasks_tell_which_of_two_annotators_to_believe():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=260)
    labels = np.where(rng.random((260, 2)) < [0.65, 0.98], truth[:, None], 1 - truth[:, None])
    seen = observe(full_panel(labels[:160]))
    inferred = TruthModel().infer(replace(seen, controls=ControlTasks(full_panel(labels[160:]), truth[160:])))
    assert accuracy(inferred, truth[:160]) > 0.93


def test_confusions_count_each_vote_under_its_right_answer():
    truth = np.repeat([0, 1], 100)
    labels = np.stack([truth, np.where(np.arange(200) < 30, 1, truth)], axis=1)
    votes = full_panel(labels)
    codebook = Codebook(
        pl.Series(range(200)), pl.Series(["sure", "keen"]), pl.Series(["no", "yes"]), False, None
    )
    rows = pl.concat(confusion_rows(votes, np.eye(2)[truth], codebook)).filter(true_label="no", label="yes")
    assert rows["annotator_id", "votes"].rows() == [(None, 30), ("sure", 0), ("keen", 30)]
    assert rows["probability"].to_list() == pytest.approx([0.15, 0, 0.3], abs=0.01)
    # The Wilson interval of 30 in 100.
    assert rows["ci_low", "ci_high"].row(2) == pytest.approx((0.219, 0.396), abs=0.015)
