import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from annomap_assets.judging.simulation import scores, sweep
from annomap_assets.project.simulation import Ability, Scenario
from annomap_tests.judging.studies import Study

# Recall and precision, worked out by hand from the study's set-up.
CLOSED_FORM = {
    ("better", "truth"): (0.8400, 0.5676),
    ("better", "gold"): (0.6244, 0.5535),
    ("better", "corrected_by_truth"): (0.8635, 0.6125),
    ("better", "corrected_by_human"): (0.8447, 0.6782),
    ("worse", "truth"): (0.7600, 0.4419),
    ("worse", "gold"): (0.5951, 0.4540),
    ("worse", "corrected_by_truth"): (0.7999, 0.4999),
    ("worse", "corrected_by_human"): (0.8120, 0.5907),
}


def run(**settings):
    return {(row["labeller"], row["reference"], row["metric"]): row for row in scores(Scenario(**settings))}


@pytest.mark.parametrize(("who", "expected"), CLOSED_FORM.items())
def test_the_study_matches_its_closed_form_within_monte_carlo_error(who, expected):
    rows = run()
    for metric, value in zip(("recall", "precision"), expected, strict=True):
        row = rows[*who, metric]
        assert row["closed_form"] == pytest.approx(value, abs=5e-5)
        assert row["mean"] == pytest.approx(value, abs=3.5 * row["sd"] / row["replications"] ** 0.5)


def test_the_humans_and_the_gold_have_their_own_scores():
    rows = run()
    assert rows["coder_2", "truth", "recall"]["closed_form"] == pytest.approx(0.8)
    assert rows["gold", "truth", "recall"]["closed_form"] == pytest.approx(0.896)
    assert rows["coder_1", "coder_2", "agreement"]["closed_form"] == pytest.approx(0.68)
    assert rows["coder_1", "truth", "agreement"]["sd"] == pytest.approx((0.8 * 0.2 / 100) ** 0.5, rel=0.03)


def test_mean_and_spread_match_a_study_drawn_item_by_item():
    rng = np.random.default_rng(0)
    panels = [Study(items=100, misleading=0.1).draw(rng)[0] for _ in range(300)]
    kappas = [cohen_kappa_score(panel.gold, panel.machines["llm"]) for panel in panels]
    row = run(misleading_share=0.1)["better", "gold", "kappa"]
    assert row["mean"] == pytest.approx(np.mean(kappas), abs=0.018)
    assert row["sd"] == pytest.approx(np.std(kappas), rel=0.12)


def test_sensitivity_specificity_and_misleading_items_are_each_honoured():
    rows = run(prevalence=0.5, misleading_share=0.1, coder_2=Ability(sensitivity=0.9, specificity=0.6))
    recall, false_alarms = 0.9 * 0.9 + 0.1 * 0.4, 0.9 * 0.4 + 0.1 * 0.9
    assert rows["coder_2", "truth", "recall"]["closed_form"] == pytest.approx(recall)
    assert rows["coder_2", "truth", "precision"]["closed_form"] == pytest.approx(
        recall / (recall + false_alarms)
    )


def test_replications_without_a_positive_item_are_left_out_of_recall():
    row = run(items=10, prevalence=0.02)["better", "truth", "recall"]
    assert row["replications"] == pytest.approx(10_000 * (1 - 0.98**10), rel=0.07)


def test_the_sweep_shows_gold_flattering_a_precision_under_one_half():
    rows = [row for row in sweep(Scenario()) if (row["ability"], row["metric"]) == (0.8, "precision")]
    exact = {(row["prevalence"], row["reference"]): row["closed_form"] for row in rows}
    assert exact[0.02, "gold"] > exact[0.02, "truth"]
    assert exact[0.5, "gold"] < exact[0.5, "truth"] == pytest.approx(0.8)


def test_simulate_stores_the_study_and_the_users_scenarios(annomap):
    annomap.configure(
        "[scenarios.mute]\nreplications = 50\nmachines.llm = {sensitivity = 0, specificity = 1}"
    )
    assert "undefined" in annomap("simulate", "--scenario", "mute")
    assert annomap.rows(
        "select scenario, labeller, round(closed_form, 2) as recall from simulation_scores "
        "where role = 'machine' and reference = 'truth' and metric = 'recall' order by all"
    ) == [
        {"scenario": "mute", "labeller": "llm", "recall": 0},
        {"scenario": "study", "labeller": "better", "recall": 0.84},
        {"scenario": "study", "labeller": "worse", "recall": 0.76},
    ]


def test_an_impossible_scenario_is_refused_by_its_key(annomap):
    annomap.configure("[scenarios.odd]\ncoder_1.sensitivity = 80")
    assert "scenarios.odd.coder_1.sensitivity" in annomap("simulate", fails=True)
