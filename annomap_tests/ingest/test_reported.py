"""Files with faults that users of other tools have reported, against values that were computed without this code."""

import krippendorff
import pytest


@pytest.fixture
def reported(corpora):
    return corpora / "reported"


@pytest.mark.parametrize("options", [[], ["--interval"]])
def test_a_slider_that_was_seen_and_not_answered_is_no_vote(files, reported, options):
    files.add_as_told(reported / "qualtrics-minus-99" / "survey.csv", *options)
    ratings = files.added().tables["ratings"]
    matrix = ratings.pivot("item_id", index="rater", values="value").drop("rater").to_numpy()
    assert ratings.height == 27
    assert krippendorff.alpha(matrix, level_of_measurement="interval") == pytest.approx(0.9566, abs=5e-5)


def test_a_class_label_has_its_names_and_no_negative_class(files, reported):
    files.add_as_told(reported / "classlabel-negative" / "train.parquet")
    found = files.added()
    assert (len(found.votes), found.classes) == (20, ["negative", "neutral", "positive"])
    assert found.alpha() == pytest.approx(5 / 7)


@pytest.mark.parametrize("options", [[], ["--tags"]])
def test_options_that_hold_commas_stay_whole(files, annomap, reported, options):
    files.add_as_told(reported / "comma-in-option" / "responses.csv", *options)
    assert set(files.study()) == {
        "Price",
        "Quality",
        "Delivery (late, lost, damaged)",
        "Staff, in shop or by phone",
    }
    if options:
        annomap("run", "--asset", "tag_agreements")
        alphas = [row["value"] for row in annomap.rows("select value from tag_agreements order by value")]
        assert alphas == pytest.approx([0.4378, 0.5206], abs=5e-5)


@pytest.mark.parametrize(
    "machine",
    ["openai-batch/batch_output.jsonl", "think-then-answer/llm.csv", "think-then-answer/llm_json.csv"],
)
@pytest.mark.parametrize("is_named", [True, False])
def test_a_language_models_output_is_read_whole(files, reported, machine, is_named):
    path = reported / machine
    files.add_as_told(*([path.parent / "votes.csv", "--machine", path] if is_named else [path.parent]))
    found = files.added()
    truth = {item: label for item, _, label in found.votes}
    matches = [
        label == truth[item] for item, who, label, _ in found.rows("machine_labels") if who == path.stem
    ]
    assert (len(found.votes), len(matches), sum(matches)) == (24, 12, 10)


def test_rayyans_decisions_are_votes(files, reported):
    files.add_as_told(reported / "rayyan-notes" / "articles.csv")
    found = files.added()
    assert (len(found.votes), {who for _, who, _ in found.votes}) == (19, {"Ann", "Bob"})
    assert found.alpha() == pytest.approx(41 / 92)
    assert found.texts["rayyan-100"].startswith("Walking and sleep, trial 0\n\nWe followed")


def test_a_real_slider_keeps_its_minus_99_and_is_not_taken_for_classes(files, corpora):
    assert files.suggested(corpora / "emotion" / "votes.csv") == "--interval"
    assert len(files.added().votes) == 7000
