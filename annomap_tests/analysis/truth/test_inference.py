from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.truth.answers import corrected, possible_labels, settled
from annomap_assets.analysis.truth.confusions import confusion_rows
from annomap_assets.analysis.truth.inference import ControlTasks
from annomap_assets.analysis.truth.prototypes import prototype_model
from annomap_assets.analysis.truth.scores import score_rows
from annomap_assets.analysis.truth.subtypes import _split_at_random, typical_confusions
from annomap_assets.analysis.truth.weighted_vote import weighted_vote
from annomap_assets.analysis.votes import NO_LABEL, Votes
from annomap_tests.analysis.consensus.crowds import content_of, crowd, inferred, simulate


def accuracy(scores, truth):
    return (scores.argmax(axis=1) == truth).mean()


def full_panel(labels, classes=2, is_ordinal=False):
    """From a matrix of items by annotators."""
    item, annotator = np.indices(labels.shape).reshape(2, -1)
    return Votes(item, annotator, labels.ravel(), *labels.shape, classes, is_ordinal)


def reviewed(votes, *answers):
    """From pairs of an item and a label, in the items' order."""
    items, labels = np.array(answers, int).reshape(-1, 2).T
    return replace(votes, item=items, annotator=0 * items, label=labels)


@pytest.mark.parametrize(
    ("design", "least_gain"),
    [
        (("skill", 900, 15, 2, 3), 0.005),
        (("skill", 900, 200, 20, 3), 0.02),
        (("spam", 600, 30, 5, 5), 0.01),
        (("one-sided", 600, 8, 4, 5), 0.02),
        (("ordinal", 600, 20, 5, 5), 0.03),
        (("equal", 300, 5, 3, 5), -0.01),
        (("shared", 300, 20, 4, 15), -0.01),
    ],
)
def test_it_beats_the_majority_where_annotators_differ_and_holds_where_not(design, least_gain):
    votes, truth = crowd(*design)
    found, counts = inferred(votes), votes.counts()
    is_top = counts == counts.max(axis=1, keepdims=True)
    majority = (is_top[np.arange(len(truth)), truth] / is_top.sum(axis=1)).mean()
    assert accuracy(found * possible_labels(votes), truth) > majority + least_gain
    assert found.sum(axis=1) == pytest.approx(1)


def test_the_text_settles_what_the_votes_leave_open():
    votes, truth = simulate(400, 8, 2, per_item=2)
    texts = content_of([f"the room was {('awful', 'lovely')[each]}" for each in truth])
    without = accuracy(inferred(votes), truth)
    assert accuracy(inferred(votes, texts), truth) > without + 0.05


def test_on_a_scale_the_answer_lies_between_votes_on_either_side():
    rng = np.random.default_rng(0)
    labels = np.clip(rng.integers(5, size=(600, 1)) + rng.choice([-1, 0, 0, 1], (600, 2)), 0, 4)
    labels[0] = 1, 3
    assert inferred(full_panel(labels, 5, is_ordinal=True))[0].argmax() == 2


def test_a_typical_annotator_errs_by_distance_on_a_scale_and_evenly_otherwise():
    counts = np.array([[800.0, 100, 0], [100, 800, 100], [0, 100, 800]])
    assert typical_confusions(counts, is_ordinal=True)[:, 0] == pytest.approx([8 / 9, 1 / 9, 0], abs=0.001)
    assert typical_confusions(counts, is_ordinal=False)[:, 0] == pytest.approx(
        [6 / 7, 1 / 14, 1 / 14], abs=0.002
    )


def test_large_data_with_one_subtype_loses_no_probability_to_a_draw_of_zero():
    classes = np.broadcast_to(np.float32(0.01), (200_000, 100))
    assert np.abs(_split_at_random(classes, 1) - classes).max() < 1e-6


def test_a_label_is_one_that_was_given_or_on_a_scale_lies_between_them():
    labels, likely = np.array([[1, 3], [2, 2]]), np.tile([0.4, 0.1, 0.3, 0.2], (2, 1))
    for is_ordinal, expected in ((False, [3, 2]), (True, [2, 2])):
        votes = full_panel(labels, 4, is_ordinal)
        assert settled(likely, votes, np.full(2, NO_LABEL), reviewed(votes), 0.95)[1].tolist() == expected


def test_a_review_settles_its_item_against_any_votes_and_reviewers_who_differ_do_not():
    votes, likely = full_panel(np.zeros((4, 9), int), 3), np.tile([0.98, 0.015, 0.005], (4, 1))
    reviews = reviewed(votes, (0, 1), (1, 0), (2, 1), (2, 2))
    found, labels = settled(likely, votes, np.array([NO_LABEL] * 3 + [2]), reviews, 0.95)
    assert labels.tolist() == [1, 0, 1, 2]
    # The second is Bayes' rule, with a reviewer's odds of 0.95 to 0.025. The third shares 0.95 as 15 to 5.
    assert found[range(4), labels] == pytest.approx([0.95, 0.98 * 38 / (0.98 * 38 + 0.02), 0.7125, 1])
    assert found.sum(axis=1) == pytest.approx(1)


@pytest.fixture(scope="module")
def leaning():
    """Everyone says yes to nearly all the true cases, and to 55% of the rest."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    votes = full_panel((rng.random((1000, 5)) < np.where(truth, 0.95, 0.55)[:, None]).astype(int))
    return inferred(votes), votes, truth


def test_a_random_sample_of_trusted_labels_corrects_a_leaning_crowd_and_is_scored_unseen(leaning):
    before, votes, truth = leaning
    trusted, majority = np.where(np.arange(1000) < 200, truth, NO_LABEL), votes.counts().argmax(axis=1)
    reached = accuracy(corrected(before, votes, trusted)[200:], truth[200:])
    assert reached > accuracy(before[200:], truth[200:]) + 0.05
    ours, theirs = (
        row for row in score_rows(before, votes, trusted, majority) if row["metric"] == "accuracy"
    )
    assert theirs["value"] == pytest.approx((majority == truth)[:200].mean())
    assert theirs["difference_ci_low"] > 0
    assert ours["value"] == pytest.approx(reached, abs=0.06)


def test_answers_for_the_doubtful_items_alone_say_nothing_of_the_rest(leaning):
    before, votes, _ = leaning
    is_doubtful = before.max(axis=1).argsort().argsort() < 200
    assert (corrected(before, votes, np.where(is_doubtful, 0, NO_LABEL)) == before).all()


def test_trusted_labels_that_show_no_clear_fault_move_no_label():
    votes, truth = crowd("equal", 600, 5, 3, 5)
    before = inferred(votes)
    after = corrected(before, votes, np.where(np.arange(600) < 100, truth, NO_LABEL))
    assert (after.argmax(axis=1) == before.argmax(axis=1)).all()
    misses = [abs(each.max(axis=1).mean() - accuracy(each, truth)) for each in (before, after)]
    assert misses[1] < misses[0]


@pytest.mark.parametrize("classes", [2, 5])
def test_control_tasks_tell_which_of_two_annotators_to_believe(classes):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=260)
    wrong = (truth[:, None] + rng.integers(1, classes, (260, 2))) % classes
    labels = np.where(rng.random((260, 2)) < [0.65, 0.98], truth[:, None], wrong)
    controls = ControlTasks(full_panel(labels[160:], classes), truth[160:])
    assert accuracy(inferred(full_panel(labels[:160], classes), controls=controls), truth[:160]) > 0.93


@pytest.mark.parametrize(
    ("model", "name", "published"),
    [
        (weighted_vote, "truth_scales/valence5", 0.330),
        (prototype_model, "truth_scales/web", 0.819),
        (prototype_model, "truth_scales/valence5", 0.560),
        (prototype_model, "truth/face", 0.656),
    ],
)
def test_the_simple_models_reach_their_published_accuracy(corpora, model, name, published):
    rows = pl.read_csv(corpora / name / "votes.csv").unique(["item", "annotator"], keep="last")
    codes = rows.with_columns(pl.col("item", "annotator").rank("dense").cast(int) - 1).sort(
        "item", "annotator"
    )
    votes = Votes(
        *(codes[each].to_numpy() for each in ("item", "annotator", "label")),
        *(codes.max().row(0) + np.ones(3, int)),
    )
    found = rows.select(pl.col("item").unique().sort()).with_columns(
        label=model(votes, np.full(votes.n_items, NO_LABEL)).argmax(axis=1)
    )
    known = found.join(pl.read_csv(corpora / name / "truth.csv"), on="item")
    assert (known["label"] == known["truth"]).mean() == pytest.approx(published, abs=0.011)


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
