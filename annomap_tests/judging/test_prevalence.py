import numpy as np
import pytest

from annomap_assets.judging.decisions.prevalence import estimate_mean, prevalences
from annomap_assets.judging.decisions.sampling_check import sampling_warning
from annomap_tests.judging.corpora import corpus_of, synthetic
from annomap_tests.judging.studies import answers, audited


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def estimates(corpus, audit=None, label="class0", subgroup=None):
    rows = prevalences(corpus, audit, corpus.machines[0])
    return {row["estimator"]: row for row in rows if (row["label"], row["subgroup"]) == (label, subgroup)}


@pytest.mark.parametrize(
    ("share", "accuracy"), [(0.3, 0.9), (0.3, 0.5), (0.02, 0.9), (0.3, 0.98), (0.3, 0.995)]
)
def test_intervals_cover_whether_the_machine_is_good_useless_or_nearly_perfect(rng, share, accuracy):
    truth = (rng.random(3000) < share).astype(int)
    machine, covered = answers(truth, accuracy, 2, rng), []
    for order in (rng.permutation(3000) for _ in range(300)):
        found = estimate_mean(1.0 * truth[order[:150]], 1.0 * machine[order, None], np.array([0, 1]), 3000)
        covered.append(found.low <= truth.mean() <= found.high)
    assert np.mean(covered) >= 0.92


def test_a_biased_machine_is_corrected_in_each_topic_and_is_worth_labels(rng):
    topics = rng.choice(["a", "b", "rare"], 8000, p=[0.5, 0.49, 0.01])
    truth = (rng.random(8000) < np.where(topics == "a", 0.2, 0.7)).astype(int)
    machine = np.where(rng.random(8000) < 0.2, 0, truth)
    corpus = corpus_of([truth], {"llm": machine}, voted=400, topics=topics)
    for subgroup, inside in [(None, topics != ""), ("b", topics == "b")]:
        rows, true = estimates(corpus, subgroup=subgroup), np.mean(truth[inside] == 0)
        assert rows["combined"]["ci_low"] < true < rows["combined"]["ci_high"] < rows["machine"]["value"]
        assert rows["combined"]["worth"] > 1.5 * rows["combined"]["n"]
    assert "fewer than 20" in estimates(corpus, subgroup="rare")["combined"]["reason"]
    assert sampling_warning(corpus) is None


def test_an_audits_rates_correct_people_who_lean_one_way(rng):
    covered = []
    for seed in range(30):
        truth = (rng.random(3000) < 0.7).astype(int)
        leaning = np.where(rng.random(3000) < 0.2, 0, truth)
        corpus = corpus_of([leaning], {"llm": answers(truth, 0.9, 2, rng)}, voted=800)
        row = estimates(corpus, audited(corpus.panel, truth, seed, 0.15, 0.7))["combined"]
        covered.append(row["ci_low"] < np.mean(truth == 0) < row["ci_high"] < row["ci_low"] + 0.12)
        assert estimates(corpus)["combined"]["ci_low"] > np.mean(truth == 0)
    assert sum(covered) >= 27


def test_a_sample_picked_by_the_machines_label_is_warned_of_and_a_random_one_rarely(rng):
    truth = np.sort(rng.integers(2, size=2000))
    picked = corpus_of([truth], {"llm": answers(truth, 0.8, 2, rng)}, voted=100)
    assert 'the labels of "llm"' in sampling_warning(picked)
    assert (
        sum(bool(sampling_warning(synthetic(rng, machines=(0.8,) * 4, voted=100)[0])) for _ in range(50)) <= 2
    )
