"""Studies with many classes, or with one vote on each item, as a user sees them."""

import numpy as np
import polars as pl
import pytest

import annomap as package
from annomap_assets.analysis.consensus import estimate
from annomap_tests.analysis.consensus.crowds import crowd
from annomap_tests.support import small_project


def sheet(items, classes, per_item):
    """Ten annotators who are right 65% of the time, and else guess."""
    votes, _ = crowd("equal", items, 10, classes, per_item)
    return pl.DataFrame({"item_id": votes.item, "annotator_id": votes.annotator}).with_columns(
        label="class" + pl.Series(votes.label).cast(pl.String)
    )


def test_a_unanimous_vote_is_believed_though_each_class_has_few_votes():
    votes = sheet(600, 300, 3)
    unanimous = votes.filter(pl.col("label").n_unique().over("item_id") == 1)
    labels = package.analyze(votes)["final_labels"].join(unanimous, on="item_id", how="semi")
    assert labels["probability"].mean() > 0.85


def test_among_many_classes_only_a_real_lean_is_strict():
    votes = sheet(600, 100, 3)
    leans = (pl.col("annotator_id") == 0) & pl.Series(np.random.default_rng(1).random(len(votes)) < 0.06)
    votes = votes.with_columns(label=pl.when(leans).then(pl.lit("class7")).otherwise("label"))
    reports = package.analyze(votes)["annotator_reports"]
    assert reports.filter(verdict="strict")["annotator_id", "leans_to"].rows() == [(0, "class7")]


@pytest.mark.filterwarnings("ignore:No item has two votes", "ignore:Items with a single vote")
@pytest.mark.parametrize("classes", [2, 20, 100])
def test_lone_votes_without_texts_are_not_taken_for_noise(classes):
    votes = sheet(1500, classes, 1)
    result = package.analyze(votes, yes=True)
    assert result["final_labels"]["probability"].mean() > 0.35
    assert set(result["annotator_reports"]["verdict"]) == {"too few votes"}


@pytest.mark.parametrize("is_unanimous", [False, True])
def test_a_refused_study_ends_with_the_reason_and_with_what_is_left(
    annomap, tmp_path, monkeypatch, is_unanimous
):
    """Only where the annotators agree well does a finding advise an export."""
    monkeypatch.setitem(estimate.MOST_BY_CLASS, "annotators", 150)
    small_project(annomap, datasets=())
    votes = sheet(300, 30, 3)
    if is_unanimous:
        votes = votes.with_columns(pl.col("label").first().over("item_id"))
    votes.write_csv(tmp_path / "votes.csv")
    annomap("add", tmp_path / "votes.csv", "--name", "votes")
    ending = " ".join(annomap("run").partition("Findings for")[2].split())
    assert "no final labels. With 30 classes the consensus takes at most 5 annotators" in ending
    assert "export majority_labels majority.csv --dataset votes" in ending
    assert "review --dataset" not in ending
    page = (annomap.folder / "reports" / "votes.html").read_text(encoding="utf-8")
    assert "the consensus takes at most 5 annotators" in page
    assert "training-set" not in page + ending
