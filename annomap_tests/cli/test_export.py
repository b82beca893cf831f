import json

import polars as pl
import pytest

from annomap_tests.support import Annomap, small_project


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_encoder):
    annomap = small_project(Annomap(tmp_path_factory.mktemp("project")), tiny_encoder)
    path = annomap.folder / "votes.csv"
    path.write_text(path.read_text().replace(",the room", ",=the room"))
    annomap("run", "--asset", "review_queue", "--asset", "data_maps")
    return annomap


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("csv", pl.read_csv), ("parquet", pl.read_parquet), ("jsonl", pl.read_ndjson), ("xlsx", pl.read_excel)],
)
def test_a_table_comes_out_whole_in_each_format(project, tmp_path, suffix, read):
    project("export", "annotations", tmp_path / f"out.{suffix}")
    assert read(tmp_path / f"out.{suffix}").to_dicts() == project.rows("from annotations order by all")


def test_text_stays_text_in_csv(project, tmp_path):
    project("export", "items", tmp_path / "items.csv")
    assert pl.read_csv(tmp_path / "items.csv")["text"].str.starts_with("'=the room").all()


def test_a_training_set_has_soft_labels_in_class_order(project, tmp_path):
    project("export", "training-set", tmp_path / "train.jsonl")
    rows = pl.read_ndjson(tmp_path / "train.jsonl").to_dicts()
    assert len(rows) == 30
    for row in rows:
        assert sum(row["soft_label"]) == pytest.approx(1)
        assert sum(row["vote_counts"]) == 4
        assert (
            row["label"]
            == row["soft_label"].index(max(row["soft_label"]))
            == ["no", "yes"].index(row["label_text"])
        )


def test_the_regions_split_the_training_set(project, tmp_path):
    for region in ("easy", "ambiguous", "hard"):
        project("export", "training-set", tmp_path / f"{region}.parquet", "--region", region)
        expected = project.rows(f"select item_id from data_maps where region = '{region}' order by item_id")
        assert pl.read_parquet(tmp_path / f"{region}.parquet").select("item_id").to_dicts() == expected


def test_td_metrics_counts_correct_epochs_as_cartography_does(project, tmp_path):
    project("export", "td-metrics", tmp_path / "td_metrics.jsonl")
    counted = project.rows(
        "select item_id as guid, count(*) filter (probability > 0.5) as correctness from epoch_probabilities "
        "join items using (item_id) where not is_held_out group by item_id order by item_id"
    )
    assert pl.read_ndjson(tmp_path / "td_metrics.jsonl").select("guid", "correctness").to_dicts() == counted


def test_label_studio_tasks_follow_the_queue(project, tmp_path):
    assert 'name="reviewed_label"' in project("export", "label-studio", tmp_path / "tasks.json", "--top", 3)
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    top = project.rows("select item_id from review_queue order by rank limit 3")
    assert [{"item_id": task["data"]["item_id"]} for task in tasks] == top
    assert tasks[0]["data"]["choices"] == [{"value": "no"}, {"value": "yes"}]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["itmes", "out.csv"], 'Did you mean "items"'),
        (["items", "out.txt"], ".parquet"),
        (["items", "out.csv", "--model", "tiny"], "does not apply"),
        (["training-set", "out.md"], ".csv"),
    ],
)
def test_a_bad_request_writes_nothing(project, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    assert words in project("export", *arguments, fails=True)
    assert not list(tmp_path.iterdir())


def test_a_filled_sheet_is_not_overwritten(project, tmp_path):
    (tmp_path / "review.csv").write_text("a day's work")
    assert "--overwrite" in project("export", "review-sheet", tmp_path / "review.csv", fails=True)
    assert (tmp_path / "review.csv").read_text() == "a day's work"


def test_a_reviewed_label_comes_back_and_settles_its_item(annomap):
    small_project(annomap)("run", "--asset", "review_queue")
    path = annomap.folder / "review.csv"
    annomap("export", "review-sheet", path, "--top", 5)
    sheet = pl.read_csv(path)
    other = {"yes": "no", "no": "yes"}[sheet["label"][0]]
    sheet.with_columns(reviewed_label=pl.Series([other, None, None, None, None])).write_csv(path)
    annomap("add", path, "--name", "votes", "--reviewed")
    annomap("run", "--asset", "review_queue")
    item = sheet["item_id"][0]
    query = f"select label, probability, source, verdict from final_labels where item_id = '{item}'"
    settled = {
        "label": other,
        "probability": pytest.approx(0.95, abs=0.03),
        "source": "review",
        "verdict": "settled",
    }
    assert annomap.rows(query) == [settled]
    assert annomap.rows("select count(distinct annotator_id) as n from annotations") == [{"n": 4}]
    annomap.configure("[consensus]\nreviewer_accuracy = 1")
    annomap("run", "--asset", "review_queue")
    assert annomap.rows(query) == [settled | {"probability": pytest.approx(1)}]

    for source in (path, annomap.folder / "votes.csv"):
        before = source.read_bytes()
        for options in ([], ["--overwrite"]):
            assert "is read from" in annomap("export", "review-sheet", source, *options, fails=True)
        assert source.read_bytes() == before
    (annomap.folder / "old.csv").write_text("an old export")
    annomap("export", "review-sheet", annomap.folder / "old.csv", "--overwrite")


def test_the_sheet_says_which_labels_won_a_tie(annomap):
    votes = [("no", "no"), ("yes", "no"), ("yes", "yes")] * 10
    rows = [f"{item},{one},{two}" for item, (one, two) in enumerate(votes)]
    (annomap.folder / "votes.csv").write_text("\n".join(["id,one,two", *rows]))
    annomap.configure('[analysis]\nencoder = "none"')
    annomap("add", annomap.folder / "votes.csv", "--name", "votes", "--label", "one", "--label", "two")
    annomap("run", "--asset", "review_queue")
    annomap("export", "review-sheet", annomap.folder / "review.csv")
    sheet = pl.read_csv(annomap.folder / "review.csv")
    ties = sheet.filter(pl.col("reason").str.contains("a tie"))
    assert ties["votes"].to_list() == ["no: 1; yes: 1"] * 10
