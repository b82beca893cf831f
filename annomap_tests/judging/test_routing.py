import numpy as np
import pytest

from annomap_assets.judging.decisions.gold_doubts import gold_doubts
from annomap_assets.judging.decisions.routing import mistakes, route
from annomap_assets.judging.panel import MISSING
from annomap_tests.judging.corpora import corpus_of, synthetic
from annomap_tests.judging.studies import answers


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("machines", [1, 3])
def test_the_threshold_meets_its_error_rate_on_items_that_nobody_checked(rng, machines):
    met, saved = [], []
    for _ in range(60):
        truth, sureness = rng.integers(2, size=3000), 1 - 0.5 * rng.random((machines, 3000)) ** 2
        said = {f"llm{at}": answers(truth, each, 2, rng) for at, each in enumerate(sureness)}
        _, items = route(corpus_of([truth], said, voted=400, confidence=sureness), 0.1, 1)
        left = items.with_columns(truth=truth).filter(route="machine", has_votes=False)
        met.append((left["label"] != "class" + left["truth"].cast(str)).sum() <= 0.1 * left.height)
        saved.append(left.height / 2600)
    assert np.mean(met) >= 0.9
    assert np.mean(saved) > 0.4


def test_nothing_is_left_to_a_poor_machine_or_on_a_handful_of_checks(rng):
    for corpus, _ in (synthetic(rng, machines=(0.7,)), synthetic(rng, humans=(1,), machines=(1,), voted=20)):
        thresholds, items = route(corpus, 0.1, 1)
        assert not any(row["is_chosen"] for row in thresholds)
        assert set(items["route"]) == {"human"}


def test_an_item_that_no_machine_answered_goes_to_people(rng):
    corpus, _ = synthetic(rng, 900, (1,), (1,), voted=300)
    corpus.said[0, -1] = MISSING
    _, items = route(corpus, 0.1, 1)
    assert items.filter(route="human").select("label", "has_votes").rows() == [(None, False)]


def test_a_rating_is_wrong_by_its_distance_from_the_peoples_mean():
    corpus = corpus_of([[0, 0, 0], [1, 0, 1]], {"llm": np.array([1, 1, 4])}, 5, is_scale=True)
    assert mistakes(corpus, corpus.said[0], 1).tolist() == [False, True, True]
    assert mistakes(corpus, corpus.said[0], 2).tolist() == [False, False, True]


@pytest.mark.parametrize("humans", [(0.75,) * 3, (0.8,)], ids=["modelled", "single votes"])
def test_most_doubted_gold_labels_are_wrong_and_most_wrong_ones_are_doubted(rng, humans):
    corpus, truth = synthetic(rng, 2000, humans, (0.9,) * 3)
    doubts = gold_doubts(corpus, None, 1)
    is_wrong = (corpus.gold != truth)[doubts["item_id"].cast(int)]
    assert is_wrong.mean() > 0.8
    assert is_wrong.sum() > 0.5 * (corpus.gold != truth).sum()
    assert doubts["probability"].count() == doubts.height * (len(humans) > 1)


def test_a_poor_machine_casts_no_doubt_on_good_people(rng):
    assert gold_doubts(synthetic(rng, 2000, (0.95,) * 3, (0.65,))[0], None, 1).height < 10
