"""No file of a project holds an anonymized dataset's names, or the texts of one that was cleaned away."""

import numpy as np
import polars as pl
import pytest

from annomap_assets.training.cache import TextCache
from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import edit_settings, small_project, write_votes


def holding(annomap, word):
    def content(path):
        return str(pl.read_parquet(path).rows()).encode() if path.suffix == ".parquet" else path.read_bytes()

    files = (path for path in annomap.folder.rglob("*") if path.is_file() and path.name != "annomap.toml")
    return [str(path.relative_to(annomap.folder)) for path in files if word.encode() in content(path)]


@pytest.fixture
def private(annomap, tmp_path, monkeypatch):
    """A study of two questions, whose file lies outside the project, beside a dataset that stays."""
    votes = pl.read_csv(write_votes(tmp_path / "s.csv", items=12))
    votes = votes.with_columns(
        annotator="Zoltan" + pl.col("annotator"), text="Quince " + pl.col("text"), rude="label"
    )
    votes.write_csv(tmp_path / "s.csv")
    small_project(annomap)("add", tmp_path / "s.csv", "--name=s", "--question=label", "--question=rude")
    annomap("run")
    annomap("report", "--real-names", "--dataset=s")
    return annomap


def test_names_stored_before_a_dataset_was_anonymized_are_erased(private):
    Daemon(private).by_hand("annotations", "s.rude")
    assert any("dagster" in each for each in holding(private, "Zoltan"))
    as_in_0_1 = private.rows("select distinct annotator_id, number from pseudonyms where dataset <> 'votes'")
    pl.DataFrame(as_in_0_1).write_parquet(private.folder / ".annomap" / "pseudonyms" / "s.parquet")
    private("add", "--name=s", "--anonymize")
    private("run", "--asset", "annotations")
    assert holding(private, "Zoltan") == []
    assert private.rows("select count(*) as n from annotations") == [{"n": 2 * 48 + 120}]


def test_clean_leaves_no_text_of_a_removed_dataset_and_keeps_the_others(private):
    Daemon(private).by_hand("annotations", "s.rude")
    texts = [row["text"] for row in private.rows("select distinct text from items order by all")]
    cache = TextCache(private.folder / ".annomap" / "cache" / "encoders" / "any" / "tokens.sqlite", np.uint8)
    cache.put(texts, [np.frombuffer(text.encode(), np.uint8) for text in texts])
    settings = (private.folder / "annomap.toml").read_text()
    edit_settings(private, settings[settings.index("[datasets.s]") :], "")
    private("clean", "--yes")
    assert holding(private, "Quince") == holding(private, "Zoltan") == []
    assert sorted(cache.missing(texts)) == [text for text in texts if "Quince" in text]
    assert (private.folder / "reports" / "votes.html").exists()
    assert private.rows("select count(*) as n from annotations") == [{"n": 120}]
