from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from annomap_assets.judging.decisions import ranking
from annomap_assets.judging.decisions.scoring import Goal, scored_labellers
from annomap_tests.judging.corpora import corpus_of, synthetic
from annomap_tests.judging.studies import answers, audited


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ranked(corpus, audit=None):
    rows = ranking.rankings(scored_labellers(corpus, audit)[1], Goal.usual(corpus))
    return {(row["labeller"], row["metric"]): row for row in rows}


def test_a_scales_metrics_match_the_libraries_and_a_near_miss_beats_a_wild_one(rng):
    truth = rng.integers(5, size=800)
    near, wild = (truth + rng.integers(2, size=800)).clip(max=4), answers(truth, 0.7, 5, rng)
    rows = ranked(corpus_of([truth], {"near": near, "wild": wild}, 5, is_scale=True))
    expected = {
        "weighted_kappa": metrics.cohen_kappa_score(truth, near, weights="quadratic"),
        "mean_error": metrics.mean_absolute_error(truth, near),
        "bias": np.mean(near - truth),
        "rank_correlation": stats.spearmanr(truth, near).statistic,
        "agreement": metrics.accuracy_score(truth, near),
    }
    assert {metric: rows["near", metric]["value"] for metric in expected} == pytest.approx(expected)
    assert rows["near", "agreement"]["value"] < rows["wild", "agreement"]["value"]
    assert [rows[name, "mean_error"]["rank"] for name in ("near", "wild")] == [1, 2]


def test_people_are_scored_against_each_other_as_machines_are_against_them(rng):
    corpus, _ = synthetic(rng, 4000, machines=(0.85,))
    votes, rows = corpus.panel.votes.label.reshape(-1, 3).T, ranked(corpus)
    people = rows["all humans", "agreement"]["value"]
    assert people == pytest.approx(np.mean([one == other for one, other in permutations(votes, 2)]))
    assert rows["llm0", "agreement"]["value"] == pytest.approx(people, abs=0.015)


def test_an_audit_is_weighted_and_takes_the_place_of_the_votes(rng):
    corpus, truth = synthetic(rng, 4000, humans=(0.75,) * 3, machines=(0.9,))
    row = ranked(corpus, audited(corpus.panel, truth))["llm0", "agreement"]
    assert row["n"] < 2000
    assert row["ci_low"] < 0.9 < row["ci_high"] < row["ci_low"] + 0.07


def test_six_equal_machines_are_rarely_told_apart_and_a_better_one_is(rng):
    def verdicts(machines):
        reference, labellers = scored_labellers(synthetic(rng, 200, machines=machines)[0], None)
        rows = ranking.pairs(labellers, reference, Goal("agreement"))
        return [row["verdict"] for row in rows if row["other_role"] == "machine"]

    assert sum("better" in verdicts((0.8,) * 6) for _ in range(60)) <= 6
    assert verdicts((0.95, 0.6)) == ["better", "worse"]


def test_a_planted_weak_topic_and_class_are_found(rng):
    truth, topics = rng.integers(3, size=900), rng.choice(["food", "noise", "price"], 900)
    machines = {
        "by_topic": answers(truth, np.where(topics == "noise", 0.5, 0.9), 3, rng),
        "by_class": np.where((truth == 2) & (rng.random(900) < 0.5), 0, truth),
    }
    rows = ranking.weaknesses(scored_labellers(corpus_of([truth], machines, 3, topics=topics), None)[1])
    weak = {row["labeller"]: row for row in rows if row["is_weak"]}
    assert [weak[name]["subgroup"] for name in machines] == ["noise", "class2"]
    assert weak["by_class"]["usual_mistake"] == "class0"
