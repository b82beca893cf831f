import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from annomap_assets.judging.decisions.replacement import replacement_tests
from annomap_tests.judging.corpora import LLMS, corpus_of, read_judges, synthetic

# Calderon, Reichart and Dror 2025: the margin, then each LLM's winning rate and advantage probability.
PUBLISHED = {
    "cebab_aspects": (0.1, [0.7, 0.9, 0.9, 0.6, 0.5, 0.1], [0.91, 0.94, 0.93, 0.89, 0.90, 0.81]),
    "cebab_stars": (0.1, [0.6, 0.8, 0.9, 0.6, 0.9, 0.5], [0.82, 0.87, 0.90, 0.85, 0.89, 0.83]),
    "mtbench": (0.2, [0] * 6, [0.72, 0.76, 0.77, 0.69, 0.74, 0.68]),
    "summeval": (0.2, [0] * 6, [0.46, 0.44, 0.48, 0.58, 0.54, 0.62]),
}


def at_margin(corpus, epsilon):
    return {row["labeller"]: row for row in replacement_tests(corpus) if row["epsilon"] == epsilon}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_results_are_reproduced(corpora, name):
    epsilon, rates, advantages = PUBLISHED[name]
    coders, machines, options = read_judges(corpora, name)
    rows = at_margin(corpus_of(coders, machines, **options), epsilon)
    assert [rows[llm]["winning_rate"] for llm in LLMS] == pytest.approx(rates, abs=0.01)
    assert [rows[llm]["advantage_probability"] for llm in LLMS] == pytest.approx(advantages, abs=0.01)
    assert [rows[llm]["passed"] for llm in LLMS] == [rate >= 0.5 for rate in rates]


@pytest.mark.parametrize("is_scale", [False, True])
def test_it_matches_the_test_as_the_paper_words_it(is_scale):
    humans = (0.95, 0.9, 0.8, 0.7, 0.6)
    corpus, _ = synthetic(np.random.default_rng(0), 120, humans, (0.8,), (0.3, 0.3, 0.4), is_scale=is_scale)
    votes, p_values, wins = corpus.panel.votes.label.reshape(-1, 5).T, [], []
    for left_out, own in enumerate(votes):
        rest = np.delete(votes, left_out, axis=0)
        human, machine = (
            -np.sqrt(((rest - said) ** 2).mean(0)) if is_scale else (rest == said).mean(0)
            for said in (own, corpus.said[0])
        )
        p_values.append(
            stats.ttest_1samp(1 * (human >= machine) - (machine >= human), 0.1, alternative="less")[1]
        )
        wins.append(np.mean(machine >= human))
    row = at_margin(corpus, 0.1)["llm0"]
    assert 0 < row["winning_rate"] == multipletests(p_values, method="fdr_by")[0].mean() < 1
    assert row["advantage_probability"] == pytest.approx(np.mean(wins))


def test_as_many_more_items_as_it_asks_for_settle_an_open_case():
    corpus, _ = synthetic(np.random.default_rng(1), 40)
    row = at_margin(corpus, 0.1)["llm0"]
    assert row["verdict"] == "open"
    copies = int(np.ceil(1 + row["more_items"] / 40)) + 1
    votes = np.tile(corpus.panel.votes.label.reshape(-1, 3).T, copies)
    assert (
        at_margin(corpus_of(votes, {"llm0": np.tile(corpus.said[0], copies)}), 0.1)["llm0"]["verdict"]
        != "open"
    )


def test_single_votes_cannot_be_tested_and_a_pass_that_needs_no_reading_is_flagged():
    rng = np.random.default_rng(0)
    assert at_margin(synthetic(rng, humans=(0.9,))[0], 0.1)["llm0"]["verdict"] == "untested"
    rare, _ = synthetic(rng, humans=(0.98,) * 3, machines=(0.98,), shares=(0.02, 0.98))
    assert "commonest label would pass" in at_margin(rare, 0.1)["llm0"]["warning"]
