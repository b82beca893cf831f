"""Public data of each kind, against values that were computed apart from the project."""

import polars as pl
import pytest
from sklearn.metrics import average_precision_score

from annomap_tests.studies.support import add, built, values

LABEL_STUDIO = {
    "is-review-bombing": 0.8389,
    "is-game-related": 0.5480,
    "criticism-praise-game-content": 0.7564,
    "criticism-praise-developer-publisher": 0.6023,
    "criticism-praise-ideological": 0.0833,
    "criticism-praise-political": 0.8595,
}


def alphas(annomap, coefficient):
    rows = built(annomap, "agreement_coefficients").filter(coefficient=coefficient)
    return {name.removeprefix("s."): value for name, value in values(rows, "dataset").items()}


@pytest.mark.parametrize("form", ["json", "csv"])
def test_one_add_reads_all_six_questions_of_an_export(annomap, corpora, form):
    add(annomap, corpora / f"exports/label_studio/exported_tasks_project_52575.{form}", "--all-questions")
    assert alphas(annomap, "alpha_nominal") == pytest.approx(LABEL_STUDIO, abs=5e-5)


def test_a_rubric_has_a_question_for_each_value_of_its_column(annomap, corpora):
    machines = ("gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03")
    options = [
        "--question-column",
        "question",
        "--order",
        "1..5",
        *(f"--machine={each}" for each in machines),
    ]
    add(annomap, corpora / "judges/summeval.csv", *options)
    expected = {"coherence": 0.5537, "consistency": 0.7964, "fluency": 0.5878, "relevance": 0.3967}
    assert alphas(annomap, "alpha_ordinal") == pytest.approx(expected, abs=5e-5)


def test_tags_give_agreement_by_tag_and_by_set_and_find_the_known_errors(annomap, corpora):
    add(annomap, corpora / "varierr/votes.csv", "--tags")
    expected = {"entailment": 0.4048, "neutral": 0.3059, "contradiction": 0.3914}
    assert alphas(annomap, "alpha_nominal") == pytest.approx(expected, abs=5e-5)
    by_set = values(built(annomap, "tag_agreements"), "coefficient")
    assert by_set == pytest.approx({"alpha_jaccard": 0.3568, "alpha_masi": 0.3475}, abs=5e-5)

    errors = pl.read_csv(corpora / "varierr/errors.csv").with_columns(
        dataset="s." + pl.col("label"), item_id="item"
    )
    given = built(annomap, "vote_errors").filter(label="present").unique(["dataset", "item_id"])
    scored = errors.join(given, on=["dataset", "item_id"])
    assert scored.height == 878
    assert (
        average_precision_score(scored["is_error"], scored["probability_error"]) > 0.504
    )  # the best published


def test_a_sliders_scores_are_no_further_from_the_experts_than_the_mean(annomap, corpora):
    assert "700 items, 38 annotators, 7,000 votes" in add(
        annomap, corpora / "emotion/votes.csv", "--interval"
    )
    found = values(built(annomap, "agreement_coefficients").drop_nulls("value"), "coefficient")
    assert found == pytest.approx({"alpha_interval": 0.3575, "icc_1": 0.3578, "icc_1k": 0.8478}, abs=5e-5)
    truth = pl.read_csv(corpora / "emotion/truth.csv").with_columns(item_id=pl.col("item").cast(str))
    scores = built(annomap, "item_scores").join(truth, on="item_id")
    ours, mean = (((scores[name] - scores["truth"]) ** 2).mean() ** 0.5 for name in ("score", "mean"))
    assert mean == pytest.approx(17.84, abs=0.005)
    assert ours <= mean


def test_pairs_rank_the_systems_for_people_and_for_a_machine_judge(annomap, corpora):
    votes, machine = (corpora / "llmfao" / f"{each}crowd-comparisons.csv" for each in ("", "gpt4-"))
    said = add(annomap, votes, "--pair", "left", "--pair", "right", "--item", "id", "--machine", machine)
    assert "2,139 items, 124 annotators, 8,931 votes" in said
    rankings = built(annomap, "rankings")
    scores = dict(rankings.filter(pl.col("labeller").is_null())["system", "score"].rows())
    expected = {"GPT 4": 0.991, "Platypus-2 Instruct (70B)": 0.647, "command": 0.634, "Dolly v2 (3B)": -0.888}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=5e-4)
    assert (len(scores), rankings["labeller"].count()) == (59, 59)
