import numpy as np
import pytest
from scipy import optimize, sparse, special

from annomap_assets.analysis.dawid_skene import Mixture, confusions
from annomap_assets.judging import latent_class
from annomap_assets.judging.evaluation import evaluate
from annomap_assets.judging.latent_class import from_latent_class
from annomap_assets.judging.metrics import interval, score
from annomap_assets.judging.panel import MISSING, ScoredLabels, UnidentifiedError
from annomap_tests.benchmarks.estimators import measure
from annomap_tests.judging.studies import Study, answers, panel_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labellers(rng, count, accuracy=0.8, items=3000):
    truth = (rng.random(items) < 0.7).astype(int)
    return [answers(truth, accuracy, 2, rng) for _ in range(count)]


def test_the_fit_is_the_maximum_that_a_general_optimiser_finds(rng):
    votes = np.array(labellers(rng, 4, items=400)).T

    def loss(logits):
        prevalence, yes = special.expit(logits[0]), special.expit(logits[1:]).reshape(4, 2)
        given_class = np.where(votes[..., None], yes, 1 - yes).prod(axis=1)
        return -np.log(given_class @ [1 - prevalence, prevalence]).sum()

    expected = special.expit(optimize.minimize(loss, [0, *[-1, 1] * 4]).x[1:]).reshape(4, 2)
    patterns = sparse.csr_array(np.column_stack([np.eye(2)[votes].reshape(400, 8), np.ones(400)]))
    mixture = Mixture(patterns, np.ones((400, 1)), np.zeros((9, 2, 1)))
    fitted = mixture.fit(mixture.maximise(np.eye(2)[votes].mean(axis=1)[..., None]))
    assert np.exp(confusions(fitted))[:, 1, :, 0] == pytest.approx(expected, abs=1e-3)


def test_estimates_are_unbiased_and_intervals_cover():
    study = Study()
    results, warned = measure(study, "latent_class", replications=100, seed=1)
    for metric, true in [("recall", 0.84), ("precision", 0.5676)]:
        value, low, high = results[metric].T
        assert value.mean() == pytest.approx(true, abs=0.015)
        assert ((low <= true) & (true <= high)).mean() >= 0.89
        assert (high - low).mean() == pytest.approx(3.92 * value.std(), rel=0.2)
    assert warned <= 3


def test_one_human_and_one_machine_are_not_identified(rng):
    human, machine = labellers(rng, 2)
    with pytest.raises(UnidentifiedError, match="there are 0"):
        from_latent_class(panel_of([human], {"llm": machine}), "llm", rng)


@pytest.mark.parametrize("sees", [lambda first, machine: first != machine, lambda first, _: first == 1])
def test_a_second_coder_who_sees_only_chosen_items_does_not_identify_it(rng, sees):
    first, second, machine = labellers(rng, 3)
    panel = panel_of([first, np.where(sees(first, machine), second, MISSING)], {"llm": machine})
    with pytest.raises(UnidentifiedError, match="three labellers agree"):
        from_latent_class(panel, "llm", rng)


def test_a_machine_that_copies_a_coder_is_warned_of(rng):
    *coders, machine = labellers(rng, 4)
    copying = np.where(rng.random(len(machine)) < 0.3, coders[0], machine)
    assert from_latent_class(panel_of(coders, {"llm": machine}), "llm", rng).warnings == []
    assert "not independent" in from_latent_class(panel_of(coders, {"llm": copying}), "llm", rng).warnings[0]


def test_items_that_are_hard_for_everyone_are_warned_of(rng):
    *coders, machine = labellers(rng, 5, accuracy=np.where(rng.random(3000) < 0.3, 0.5, 0.95))
    assert "not independent" in from_latent_class(panel_of(coders, {"llm": machine}), "llm", rng).warnings[0]


def test_twin_machines_cannot_outvote_the_humans(rng):
    *coders, machine = labellers(rng, 3)
    rows, _ = evaluate(panel_of(coders, {"llm": machine, "twin": machine}), "No audit.")
    found = rows.filter(role="machine", estimator="latent_class", metric="agreement")["value"]
    assert found.to_list() == pytest.approx([0.8] * 6, abs=0.03)


def test_a_sparse_crowd_is_pooled_without_a_false_alarm(rng):
    *coders, machine = labellers(rng, 151, accuracy=0.85)
    votes_on = rng.random((150, 3000)).argsort(axis=0) < 3
    panel = panel_of(np.where(votes_on, coders, MISSING), {"llm": machine})
    fitted = from_latent_class(panel, "llm", rng)
    _, low, high = interval(
        score(fitted.tally(ScoredLabels.machine(panel, "llm"))[0], rng)["agreement"][:, -1]
    )
    assert low < 0.85 < high < low + 0.04
    assert fitted.warnings == []


def test_too_many_patterns_are_sampled(rng, monkeypatch):
    monkeypatch.setattr(latent_class, "MOST_CELLS", 1000)
    *coders, machine = labellers(rng, 12)
    panel = panel_of(coders, {"llm": machine})
    fitted = from_latent_class(panel, "llm", rng)
    tally, count = fitted.tally(ScoredLabels.machine(panel, "llm"))
    assert 500 <= count < 3000
    assert score(tally, rng)["agreement"][0, -1] == pytest.approx(0.8, abs=0.04)


def test_a_class_too_rare_to_measure_gets_a_remedy_and_no_figure(rng):
    rows, _ = evaluate(Study(shares=(0.02, 0.98)).draw(rng)[0], "No audit.")
    row = rows.filter(labeller="llm", estimator="latent_class", label="class0", metric="recall").row(
        0, named=True
    )
    assert row["value"] is None
    assert "annomap audit plan" in row["reason"]
