import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from annomap_assets.ingest.corpora.demo import MACHINE, MACHINE_ACCURACY
from annomap_assets.judging.evaluation import evaluate
from annomap_assets.judging.loading import load_panel
from annomap_tests.judging.studies import Study, answers, audited, panel_of, sources_of


def judge(*items, gold="", corrected=""):
    """Each item is its votes, a colon and the machine's label: "ab:a". A dot is a blank."""
    votes = [
        (f"i{i}", f"c{c}", v) for i, item in enumerate(items) for c, v in enumerate(item[:-2]) if v != "."
    ]
    machine = [(f"i{i}", "llm", item[-1]) for i, item in enumerate(items) if item[-1] != "."]
    given = {"gold": gold, "corrected": corrected}
    references = [(f"i{i}", kind, v) for kind in given for i, v in enumerate(given[kind]) if v != "."]
    sources = sources_of(votes, machine, references)
    return evaluate(load_panel(sources, sources["classes"]), "No audit.")


def one(rows, **where):
    where = {"labeller": "llm", "estimator": "gold", "label": None, "metric": "agreement", **where}
    return rows.filter(pl.col(name).eq_missing(value) for name, value in where.items()).row(named=True)


def test_scores_against_gold_match_scikit_learn():
    rng = np.random.default_rng(0)
    gold = rng.integers(4, size=3000)
    said = answers(gold, 0.7, 4, rng)
    rows, _ = evaluate(panel_of([gold], {"llm": said}, 4), "No audit.")
    oracles = {
        "recall": metrics.recall_score,
        "precision": metrics.precision_score,
        "f1": metrics.f1_score,
        "kappa": metrics.cohen_kappa_score,
        "agreement": metrics.accuracy_score,
    }
    for metric, oracle in oracles.items():
        assert one(rows, label="class2", metric=metric)["value"] == pytest.approx(
            oracle(gold == 2, said == 2)
        )
    assert one(rows, metric="kappa")["value"] == pytest.approx(metrics.cohen_kappa_score(gold, said))
    overall, expected = one(rows), proportion_confint((gold == said).sum(), 3000)
    assert (overall["ci_low"], overall["ci_high"]) == pytest.approx(expected, abs=0.003)


def test_ten_out_of_ten_is_not_a_certainty():
    row = one(judge(*["a:a"] * 10, *["b:b"] * 10)[0], label="a", metric="recall")
    assert (row["value"], row["ci_high"]) == (1, 1)
    assert row["ci_low"] == pytest.approx(proportion_confint(10, 10, method="jeffreys")[0], abs=0.04)


def test_ties_are_left_out_and_said_to_be():
    row = one(judge("aa:a", "bb:a", "ab:a", "bb:.")[0])
    assert (row["value"], row["n"]) == (0.5, 2)
    assert "tied votes" in row["warning"]


def test_an_adjudicated_label_stands_above_the_majority():
    assert one(judge("aa:a", "bb:a", "ab:a", gold=".aa")[0])["value"] == 1


def test_a_recoded_label_counts_only_for_corrected_which_is_marked_optimistic():
    rows, _ = judge("aa:a", "bb:a", "bb:a", "bb:b", corrected=".ab.")
    assert one(rows)["value"] == 0.5
    assert one(rows, estimator="corrected")["value"] == 0.75
    assert one(rows, estimator="corrected")["assumption"].startswith("Optimistic")


def test_a_human_is_not_scored_against_their_own_vote():
    rows, comparisons = judge("aab:a", "abb:a", "aaa:b", "a..:a")
    # Without c0, the first item is tied and the last has no vote.
    assert [one(rows, labeller="c0")[column] for column in ("value", "n")] == [0.5, 2]
    assert [one(rows, labeller="all humans")[column] for column in ("value", "n")] == [
        pytest.approx(3 / 5),
        5,
    ]
    assert one(comparisons)["difference"] == pytest.approx(1 / 5 - 3 / 5)


def test_every_null_has_a_reason_and_every_row_an_assumption():
    rows, _ = judge("a:a", "b:a", "a:a")
    assert rows["assumption"].null_count() == 0
    assert (rows["value"].is_null() == rows["reason"].is_not_null()).all()
    assert "gave this label to none" in one(rows, label="b", metric="precision")["reason"]
    assert "two people's" in one(rows, estimator="latent_class")["reason"]
    assert "--corrected" in one(rows, estimator="corrected")["reason"]


def test_a_tie_breaker_does_not_make_a_better_machine_look_worse():
    panel, truth = Study(items=8000).draw(np.random.default_rng(0))
    votes = np.column_stack([panel.votes.item, panel.votes.annotator, panel.votes.label]).astype(str).tolist()
    sources = sources_of(votes, [(str(i), "llm", str(said)) for i, said in enumerate(panel.machines["llm"])])
    by_gold = one(evaluate(load_panel(sources, sources["classes"]), "No audit.")[1])
    assert by_gold["ci_high"] < 0
    assert by_gold["verdict"] == "unclear"
    _, comparisons = evaluate(panel, audited(panel, truth))
    for estimator in ("latent_class", "audit"):
        row = one(comparisons, estimator=estimator)
        assert row["verdict"] == "better"
        assert row["difference"] == pytest.approx(0.84 - 0.8, abs=0.02)


def test_a_fixed_panel_can_call_a_machine_worse():
    assert one(judge(*["aaa:b", "bbb:b", "aab:a", "aaa:a"] * 5, *["bbb:a"] * 20)[1])["verdict"] == "worse"


def test_a_crowd_with_many_classes_is_scored_within_bounds():
    rng = np.random.default_rng(0)
    truth = rng.integers(100, size=500)
    coders = [np.where(rng.random(500) < 0.02, truth, -1) for _ in range(200)]
    rows, _ = evaluate(panel_of(coders, {"llm": truth}, 100, truth), "No audit.")
    assert rows.filter(role="human")["labeller"].n_unique() == 20
    assert one(rows, labeller="all humans")["n"] == (np.array(coders) >= 0).sum()
    assert "at most 30 classes" in one(rows, estimator="latent_class")["reason"]


def test_the_demo_machines_planted_accuracy_is_inside_the_interval(annomap):
    annomap("run", "--dataset", "demo", "--asset", "labeller_evaluations")
    rows = pl.DataFrame(
        annomap.rows("from labeller_evaluations where value is not null"), infer_schema_length=None
    )
    row = one(rows, labeller=MACHINE, estimator="latent_class")
    assert row["ci_low"] < MACHINE_ACCURACY < row["ci_high"] < row["ci_low"] + 0.06
    assert "not independent" in row["warning"]  # The camps part on the same items.
    assert annomap.rows(f"from annotations where annotator_id = '{MACHINE}'") == []


def test_an_hs_brexit_annotator_is_judged_in_the_machines_place(annomap, corpora):
    files = sorted((corpora / "hs_brexit").glob("*.json"))
    items = [item for path in files for item in json.loads(path.read_text(encoding="utf-8")).values()]
    votes = np.array([item["annotations"].split(",") for item in items], dtype=int)
    annomap("add", *files, "--name", "brexit", "--machine", "Ann1")
    annomap("run", "--asset", "labeller_evaluations")
    rows = pl.DataFrame(annomap.rows("from labeller_evaluations"), infer_schema_length=None)
    expected = metrics.recall_score(votes[:, 1:].sum(axis=1) >= 3, votes[:, 0] == 1)
    assert one(rows, labeller="Ann1", label="1", metric="recall")["value"] == pytest.approx(expected)
    assert "not independent" in one(rows, labeller="Ann1", estimator="latent_class")["warning"]


def test_a_coder_with_too_few_votes_gets_no_latent_class_score_of_their_own():
    rows, _ = judge(*["aa.:a", "bb.:b", "ab.:a"] * 30, "aaa:a")
    assert one(rows, labeller="c0", estimator="latent_class")["value"] > 0.5
    assert "too few votes" in one(rows, labeller="c2", estimator="latent_class")["reason"]
