"""One label on every way out, and nothing old in silence."""

import json
import re
import warnings

import duckdb
import pandas as pd
import polars as pl
import pytest
import yaml

import annomap as library
from annomap_tests.analysis.scale_crowds import synthetic
from annomap_tests.support import Annomap, edit_settings, small_project


def labels_of(rows, column="label"):
    return dict(pl.DataFrame(rows).select(pl.col("item_id", column).cast(str)).rows())


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    """Ratings from 1 to 5 with the user's own split, and one review."""
    annomap = small_project(Annomap(tmp_path_factory.mktemp("scale")), datasets=())
    part = pl.when(pl.col("item") < 100).then(pl.lit("Train")).otherwise(pl.lit("dev"))
    votes = synthetic(150, 12, 4).with_columns(part=part, text=pl.format("text {}", "item"))
    votes.write_csv(annomap.folder / "votes.csv")
    (annomap.folder / "review.csv").write_text("item_id,reviewed_label,reviewer\n7,5,lead\n")
    annomap("add", annomap.folder / "votes.csv", "--name", "votes", "--order", "1..5", "--split", "part")
    annomap("add", annomap.folder / "review.csv", "--name", "votes", "--reviewed")
    annomap("add", "--name", "votes", "--exclude", "a3")
    annomap("run")
    return annomap


def test_every_way_out_has_the_final_label(scale, tmp_path):
    final = labels_of(scale.rows("from final_labels"))
    assert final["7"] == "5"
    assert final != labels_of(scale.rows("from majority_labels"))
    readers = {"csv": pl.read_csv, "xlsx": pl.read_excel, "parquet": pl.read_parquet, "jsonl": pl.read_ndjson}
    for suffix, read in readers.items():
        scale("export", "training-set", tmp_path / f"set.{suffix}")
        rows = read(tmp_path / f"set.{suffix}")
        assert labels_of(rows, "label_text") == final
        assert set(rows["split", "is_held_out"].rows()) == {("Train", False), ("dev", True)}
        assert rows.filter(source="review")["probability"].item() == pytest.approx(0.97, abs=0.03)
    scale("export", "review-sheet", tmp_path / "sheet.csv", "--top", 150)
    assert labels_of(pl.read_csv(tmp_path / "sheet.csv")) == final
    assert labels_of(scale.rows("from inferred_labels where is_top")) == final
    page = (scale.folder / "reports" / "votes.html").read_text()
    data = json.loads(re.search(r'<script type="application/json"[^>]*>(.*?)</script>', page, re.S)[1])
    shown = zip(data["items"]["name"], data["items"]["label"], strict=True)
    assert {name: data["labels"][label] for name, label in shown} == final


def test_a_label_lies_among_its_votes(scale):
    outside = (
        "select item_id from final_labels join annotations as votes using (item_id) where source = 'votes' "
    )
    outside += "group by item_id, final_labels.label "
    outside += "having final_labels.label not between min(votes.label) and max(votes.label)"
    assert scale.rows(outside) == []


def test_hugging_face_datasets_names_the_classes(scale, tmp_path):
    import datasets

    scale("export", "training-set", tmp_path / "set.parquet")
    rows = datasets.Dataset.from_parquet(str(tmp_path / "set.parquet"), cache_dir=str(tmp_path))
    assert rows.features["label"].names == ["1", "2", "3", "4", "5"]
    assert rows.features["label"].int2str(list(rows["label"])) == list(rows["label_text"])


def test_hugging_face_datasets_names_a_questions_tags(tmp_path):
    import datasets

    rows = [(item, who, ["a;b", "b", "c"][(item + who // 2) % 3]) for item in range(12) for who in range(3)]
    result = library.analyze(pl.DataFrame(rows, ["item", "annotator", "label"], orient="row"), tags=True)
    path = result.export("training-set", tmp_path / "set.parquet")
    rows = datasets.Dataset.from_parquet(str(path), cache_dir=str(tmp_path))
    assert [sorted(rows.features["label"].feature.int2str(each)) for each in rows["label"]] == list(
        rows["tags"]
    )
    assert "MASI" in result.export("dataset-card", tmp_path / "card.md").read_text()


def test_the_card_has_the_stored_figures(scale, tmp_path):
    scale("export", "dataset-card", tmp_path / "README.md")
    _, front, card = (tmp_path / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front)["size_categories"] == ["n<1K"]
    (alpha,) = scale.rows("from agreement_coefficients where coefficient = 'alpha_ordinal'")
    excluded = len(scale.rows("from excluded_votes"))
    methods = card.split("## Methods\n\n")[1].split("\n")[0]
    assert "{value:.2f} (95% interval {ci_low:.2f} to {ci_high:.2f})".format(**alpha) in methods
    for figure in (
        "11 annotators",
        f"{600 - excluded} votes",
        f"{excluded} votes",
        "1 reviewer",
        "149 items",
    ):
        assert figure in methods
    assert "| Train | 100 |" in card


def test_a_label_stays_text_in_the_card(tmp_path):
    votes = pl.DataFrame(
        {"item": [1, 1, 2, 2], "annotator": ["a", "b"] * 2, "label": ["<b>x|y", "[a](b)"] * 2}
    )
    card = library.analyze(votes).export("dataset-card", tmp_path / "card.md").read_text()
    assert r"| \<b\>x\|y |" in card
    assert r"| \[a\](b) |" in card


def flip_votes(annomap):
    path = annomap.folder / "votes.csv"
    path.write_text(
        path.read_text().replace("day 0,a0,no", "day 0,a0,yes").replace("day 0,a1,no", "day 0,a1,yes")
    )


def review(annomap):
    (annomap.folder / "review.csv").write_text("item_id,reviewed_label\ni0,yes\n")
    annomap("add", annomap.folder / "review.csv", "--name", "votes", "--reviewed")


CHANGES = [
    flip_votes,
    review,
    lambda annomap: annomap("add", "--name", "votes", "--exclude", "a2"),
    lambda annomap: annomap.configure("[consensus]\nreviewer_accuracy = 0.99"),
    lambda annomap: edit_settings(annomap, "0.99", "1.0"),
]


def test_after_each_change_no_way_out_gives_the_old_result_in_silence(annomap, tmp_path):
    def exported():
        annomap("export", "training-set", tmp_path / "set.csv", "--overwrite")
        return pl.read_csv(tmp_path / "set.csv")["probability"].to_list()

    query = "select probability from final_labels order by item_id"
    small_project(annomap)
    before, opened = exported(), library.open(annomap.folder)
    for change in CHANGES:
        assert "Warning" not in annomap("sql", query)
        change(annomap)
        assert "final_labels" in annomap("sql", query).splitlines()[0]
        assert annomap.rows("select state from status where asset = 'final_labels'") == [{"state": "stale"}]
        for way in (
            lambda: library.open(annomap.folder),
            lambda: opened["final_labels"],
            lambda: opened.sql(query),
        ):
            with pytest.warns(UserWarning, match="Not up to date"):
                way()
        assert (after := exported()) != before
        with warnings.catch_warnings(action="error"):
            assert opened.sql(query)["probability"].to_list() == pytest.approx(before := after)


def test_a_report_is_not_written_from_old_tables(annomap):
    small_project(annomap)("run")
    review(annomap)
    with duckdb.connect(annomap.folder / "annomap.duckdb", read_only=True) as database:
        assert database.sql("select state from status where asset = 'final_labels'").fetchall() == [
            ("stale",)
        ]
    annomap("report")
    assert "A reviewer chose it." in (annomap.folder / "reports" / "votes.html").read_text()


def test_python_goes_from_votes_through_a_review_to_a_file_and_ids_merge(tmp_path):
    votes = synthetic(60, 6, 3).with_columns(pl.col("annotator").str.slice(1).cast(pl.Int16)).to_pandas()
    first = library.analyze(votes, order="1..5")
    sheet = pd.read_csv(first.export("review-sheet", tmp_path / "review.csv", top=5)).assign(reviewed_label=5)
    second = library.analyze(votes, order="1..5", reviewed=sheet)
    merged = votes.merge(second["final_labels"].to_pandas(), left_on="item", right_on="item_id")
    assert len(merged) == len(votes)
    assert set(merged.query("source == 'review'")["item"]) == set(sheet["item_id"])
    assert second.sql("from annotations").schema["annotator_id"] == pl.Int16
    assert (pd.read_csv(second.export("training-set", tmp_path / "set.csv"))["source"] == "review").sum() == 5
    with pytest.raises(library.AnnomapError, match="--overwrite"):
        second.export("training-set", tmp_path / "set.csv")


def test_the_guideline_sheet_has_every_disputed_item(tmp_path):
    rows = [
        {"item": item, "annotator": f"a{who}", "label": "ny"[(item + who * (item < 240)) % 2]}
        for item in range(480)
        for who in range(10)
    ]
    result = library.analyze(pl.DataFrame(rows))
    disputed = result["final_labels"].filter(verdict="honest disagreement").height
    assert pl.read_csv(result.export("guideline-sheet", tmp_path / "sheet.csv")).height == disputed > 100


def test_sheets_for_pairs_hide_the_systems_and_are_read_back(annomap):
    pairs = [("alpha", "beta"), ("beta", "gamma")]
    rows = [
        (item, left, right, f"a{who}", ("left", "right")[(item + (who + item) % 4 // 3) % 2])
        for item in range(20)
        for left, right in pairs
        for who in range(item % 3, 4)
    ]
    (folder := annomap.folder / "votes").mkdir()
    pl.DataFrame(rows, ["id", "a", "b", "annotator", "label"], orient="row").write_csv(folder / "1.csv")
    small_project(annomap, datasets=())(
        "add", folder, "--name", "v", "--item", "id", "--pair", "a", "--pair", "b"
    )
    paths = annomap.folder / "review.csv", annomap.folder / "next.csv"
    annomap("export", "review-sheet", paths[0], "--top", 3)
    annomap("export", "next-tasks", paths[1], "--budget", 4)
    assert not re.search("alpha|beta|gamma", "".join(path.read_text() for path in paths))
    top = annomap.rows("select item_id from review_queue where rank <= 3 order by all")
    wanted = annomap.rows("select item_id from next_votes where rank <= 4 order by all")
    pl.read_csv(paths[0]).with_columns(reviewed_label=pl.lit("left")).write_csv(paths[0])
    pl.read_csv(paths[1]).with_columns(label=pl.lit("left"), annotator=pl.lit("new")).write_csv(
        folder / "2.csv"
    )
    annomap("add", paths[0], "--name", "v", "--reviewed")
    annomap("run", "--asset", "reviews")
    assert annomap.rows("select item_id from reviews order by all") == top
    assert annomap.rows("select item_id from annotations where annotator_id = 'new' order by all") == wanted
