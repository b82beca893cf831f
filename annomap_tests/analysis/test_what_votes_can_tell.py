"""Spammers are found on every kind of scale, and where the votes cannot tell, nothing else is said."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import annomap
from annomap_assets.analysis.annotators.verdicts import DOUBTING
from annomap_tests.analysis.scale_crowds import judged, plant, synthetic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RANDOM = np.random.default_rng(0)


def analyze(labels, **options):
    """From a matrix of items by annotators, with -1 for no vote."""
    item, annotator = np.nonzero(labels >= 0)
    votes = pl.DataFrame({"item": item, "annotator": annotator, "label": labels[item, annotator]})
    return annomap.analyze(votes, item="item", annotator="annotator", label="label", yes=True, **options)


@pytest.mark.parametrize(
    ("design", "is_slider"),
    [({"centre": 1, "noise": 1.3}, False), ({"centre": 1, "noise": 1.3}, True), ({"is_slider": True}, True)],
)
def test_spammers_with_forty_votes_are_found_and_the_strict_are_not_accused(design, is_slider):
    rows = judged(plant(synthetic(**design)), is_slider)
    is_spammer = rows["role"].is_in(["random", "constant"])
    assert average_precision_score(is_spammer, rows["spam_probability"]) >= 0.85
    assert "reliable" not in rows.filter(is_spammer)["verdict"]
    assert (rows.filter(role="constant")["verdict"] == "constant").sum() >= 4
    assert not rows.filter(role="strict")["verdict"].is_in(DOUBTING).any()


def test_someone_who_keeps_to_a_narrow_part_of_a_slider_is_not_accused():
    votes = synthetic(200, 8, 5, is_slider=True)
    narrow = pl.when(annotator="a0").then(pl.col("label") // 12).otherwise("label")
    assert (
        judged(votes.with_columns(label=narrow), True).filter(annotator_id="a0")["verdict"].item()
        == "rates low"
    )


def test_seven_spammers_among_ten_are_all_found_and_their_noise_is_no_honest_disagreement():
    rng = np.random.default_rng(0)
    knows = rng.random((200, 10)) < np.repeat([0.85, 0], [3, 7])
    result = analyze(np.where(knows, rng.integers(2, size=(200, 1)), rng.integers(2, size=(200, 10))))
    assert (
        result["annotator_reports"].sort("annotator_id")["verdict"].to_list()
        == ["reliable"] * 3 + ["random"] * 7
    )
    assert result["final_labels"].filter(verdict="honest disagreement").height < 60
    assert result["final_labels"]["probability"].mean() > 0.87


@pytest.mark.parametrize(
    ("labels", "interval"),
    [
        pytest.param(RANDOM.integers(2, size=(200, 10)), False, id="noise"),
        pytest.param(
            np.where(np.eye(5)[np.arange(200) % 5], np.arange(200)[:, None] % 2, -1), False, id="one vote"
        ),
        pytest.param(np.array([[0, 1, 1, 1, 0]]), False, id="one item"),
        pytest.param(np.array([[0, 0], [1, 1]]), False, id="two items"),
        pytest.param(np.full((50, 4), 50), True, id="a slider that never moves"),
        pytest.param(RANDOM.integers(100, size=(100, 6)), True, id="noise on a slider"),
        pytest.param(
            np.array([[10, 12, 30, 11, 13], [50, 52, 49, 55, 60]]), True, id="two items on a slider"
        ),
    ],
)
def test_where_the_votes_cannot_tell_that_is_the_only_finding(labels, interval):
    result = analyze(labels, interval=interval)
    assert result["findings"]["topic"].to_list() == ["agreement"]
    assert "steady enough" not in result["findings"]["sentence"].item()
    assert "honest disagreement" not in result["final_labels"]["verdict"]
    assert "reliable" not in result["rater_scales" if interval else "annotator_reports"]["verdict"]


def test_one_constant_annotator_of_three_does_not_pull_the_labels_their_way():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=200)
    votes = np.where(rng.random((200, 3)) < 0.8, truth[:, None], rng.integers(4, size=(200, 3)))
    votes[:, 0] = 0
    labels = analyze(votes)["final_labels"].sort("item_id")["label"].cast(int).to_numpy()
    assert (labels == 0).mean() < (truth == 0).mean() + 0.04


def test_only_an_item_that_is_short_of_votes_asks_for_more():
    rng = np.random.default_rng(0)
    queue = analyze((np.arange(60)[:, None] + (rng.random((60, 3)) < 0.15)) % 2)["review_queue"]
    assert {"settled", "too few votes"} <= set(queue["verdict"])
    assert set(queue.filter(queue["reason"].str.contains("More votes"))["verdict"]) == {"too few votes"}


def test_on_noise_the_final_label_is_the_majority():
    result = analyze(np.random.default_rng(1).integers(2, size=(100, 5)))
    assert (
        result["final_labels"]
        .sort("item_id")["label"]
        .equals(result["majority_labels"].sort("item_id")["label"])
    )


def test_a_sliders_label_does_not_follow_a_spammer():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 100, 80)
    votes = (truth[:, None] + rng.normal(0, 6, (80, 6))).clip(0, 100).round().astype(int)
    votes[:, 0], votes[:, 1] = rng.integers(101, size=80), 50
    labels = analyze(votes, interval=True)["final_labels"].sort("item_id")["label"].cast(float).to_numpy()
    assert np.std(labels - truth) < 1.05 * np.std(votes[:, 2:].mean(axis=1) - truth)


def test_with_one_vote_on_each_item_the_texts_make_nobody_reliable():
    texts = [f"the room was {('awful', 'lovely')[item % 2]} on day {item}" for item in range(200)]
    votes = pl.DataFrame(
        {"text": texts, "annotator": ["a", "b", "c", "d", "e"] * 40, "label": ["n", "y"] * 100}
    )
    result = annomap.analyze(votes, encoder="none", yes=True)
    assert set(result["annotator_reports"]["verdict"]) == {"too few votes"}
    assert result["vote_forecasts"].is_empty()
