import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.maps.cleaning import cleaning_rows
from annomap_assets.ingest.texts import read_texts
from annomap_assets.project.datasets import DatasetSettings
from annomap_tests.studies.support import add, mixed_rows, write
from annomap_tests.support import Annomap, small_project, write_votes

MODELS = {"top": "trained_layers = 1", "whole": "trained_layers = 2", "tasks": 'preset = "multitask"'}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_encoder):
    annomap = small_project(Annomap(tmp_path_factory.mktemp("predict")))
    write_votes(annomap.folder / "votes.csv", items=150)
    for name, extra in MODELS.items():
        cut = ":1" if name == "tasks" else ""
        settings = f'encoder = "{tiny_encoder}{cut}"\nlearning_rate = 0.01\nepochs = 2\nprecision = "float32"'
        annomap.configure(f"[models.{name}]\n{settings}\n{extra}")
    annomap("run", "--asset", "item_predictions")
    return annomap


@pytest.mark.parametrize("model", MODELS)
def test_a_stored_model_and_its_transformers_form_give_what_training_gave(trained, model, tmp_path):
    from transformers import pipeline

    query = "select text, probability from item_predictions join items using (item_id) where label = 'yes'"
    stored = pl.DataFrame(trained.rows(f"{query} and model = '{model}'"))
    stored.select("text").write_csv(tmp_path / "new.csv")
    trained("predict", tmp_path / "new.csv", "--model", model, "--save-model", tmp_path / "saved")
    found = pl.read_csv(tmp_path / "new-predicted.csv")
    assert stored["probability"].std() > 0.01
    assert found["probability_yes"].to_list() == pytest.approx(stored["probability"].to_list(), abs=2e-3)
    assert found["expected_disagreement"].is_between(0.05, 0.35).all()  # Two votes differ 18% of the time.
    loaded = pipeline("text-classification", str(tmp_path / "saved"), top_k=None)(
        stored["text"].to_list()[:10]
    )
    theirs = [each["score"] for scores in loaded for each in scores if each["label"] == "yes"]
    assert theirs == pytest.approx(found["probability_yes"].to_list()[:10], abs=1e-3)


def test_rows_without_a_text_get_no_label_and_no_column_is_lost(trained, tmp_path):
    (tmp_path / "new.csv").write_text("id;text;label\n1;;old\n2;the room was lovely;=old\n")
    trained("predict", tmp_path / "new.csv", tmp_path / "out.jsonl", "--model", "top")
    rows = pl.read_ndjson(tmp_path / "out.jsonl")
    assert rows["label"].to_list() == ["old", "=old"]
    assert rows["predicted_label"].is_null().to_list() == [True, False]


def test_a_result_can_be_labelled_again(trained, tmp_path):
    (tmp_path / "new.csv").write_text("text,Label,predicted_label\nthe room was lovely,old,older\n")
    trained("predict", tmp_path / "new.csv", "--model", "top")
    row = pl.read_csv(tmp_path / "new-predicted.csv").row(0, named=True)
    assert (row["Label"], row["predicted_label"]) == ("old", "older")
    assert row["predicted_predicted_label"] in ("yes", "no")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_new_texts_have_an_encoding_of_their_own(tmp_path, encoding):
    (tmp_path / "new.csv").write_text("id,text\n1,Café\n", encoding=encoding)
    dataset = DatasetSettings(files="votes.csv", encoding="cp1252")
    assert read_texts(tmp_path / "new.csv", [], dataset, False, encoding, None)[1] == ["Café"]


def test_a_study_asks_which_of_its_questions_to_predict(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--question", "rude", "--question", "anger")
    assert "--dataset: s.rude, s.anger" in annomap("predict", "new.csv", "--dataset", "s", fails=True)


def test_an_untrained_model_is_refused_with_the_command_that_trains_it(annomap, tiny_encoder, tmp_path):
    message = small_project(annomap, tiny_encoder)(
        "predict", "--model", "tiny", "--save-model", tmp_path / "m", fails=True
    )
    assert "annomap run --dataset votes --model tiny" in message


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_naming_the_cleaning_asset_trains_once_and_the_findings_say_when_nothing_helped(
    annomap, tiny_encoder
):
    small_project(annomap).configure(f'[models.quick]\nencoder = "{tiny_encoder}"\nepochs = 2')
    write_votes(annomap.folder / "votes.csv", items=200, noise=0)
    annomap("run", "--asset", "cleaning_scores", "--asset", "findings")
    rows = annomap.rows("from cleaning_scores where metric = 'vote_accuracy'")
    assert {"majority", "inferred", "soft", "easy"} <= {row["trained_on"] for row in rows}
    assert {row["seeds"] for row in rows} == {3}
    assert annomap.rows("from findings where sentence like 'No way of cleaning made the model quick%'")
    assert "Training on" not in annomap("run")
    assert annomap.rows("from cleaning_scores where metric = 'vote_accuracy'") == rows
    write_votes(annomap.folder / "votes.csv", items=40)
    assert "Training on" not in annomap("run")
    assert "since the comparison" in annomap.rows("from status where asset = 'cleaning_scores'")[0]["reason"]
    annomap("run", "--asset", "cleaning_scores")
    assert "are held out" in annomap.rows("from status where asset = 'cleaning_scores'")[0]["reason"]


def test_a_gain_counts_only_if_it_holds_over_items_and_seeds():
    votes = np.tile([[3.0, 0], [0, 3.0]], (50, 1))
    right, half = votes / 3 * 0.8 + 0.1, np.tile([0.6, 0.4], (100, 1))
    predictions = {"majority": [half] * 3, "inferred": [right] * 3, "soft": [right, right, 1 - right]}
    rows = {
        row["trained_on"]: row
        for row in cleaning_rows(predictions, votes, np.full(100, -1))
        if row["metric"] == "vote_accuracy"
    }
    assert [row["value"] for row in rows.values()] == pytest.approx([0.5, 1, 2 / 3])
    assert rows["inferred"]["difference_ci_low"] > 0.3
    assert rows["soft"]["difference_ci_low"] < 0


@pytest.mark.parametrize("mark", ";|\t,")
@pytest.mark.parametrize(
    ("is_quoted", "head"), [(False, "text"), (True, "text"), (True, "New reviews\n\ntext")]
)
def test_one_column_of_texts_is_not_split_where_a_few_hold_a_separator(tmp_path, mark, is_quoted, head):
    texts = [f"good{mark} very good", "bad", "fine", f"so{mark} so", "dull", "lovely"]
    (tmp_path / "t.csv").write_text(
        "\n".join([head, *(f'"{each}"' if is_quoted else each for each in texts)])
    )
    assert (
        read_texts(tmp_path / "t.csv", [], DatasetSettings(files="v.csv"), False, "utf-8", None)[1] == texts
    )
