"""A run that has nothing to do says so without opening a stored table, and misses no change."""

import shutil

import pytest

from annomap_assets.store import catalog
from annomap_tests import support
from annomap_tests.support import Annomap, edit_settings, small_project, write_votes


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    annomap = small_project(Annomap(tmp_path_factory.mktemp("built")))
    annomap("run")
    return annomap.folder


@pytest.fixture
def settled(built, tmp_path):
    """The project was moved, which rebuilds nothing."""
    annomap = Annomap(shutil.copytree(built, tmp_path / "moved", symlinks=True))
    assert "Everything is up to date" in annomap("run")
    return annomap


def test_no_stored_table_is_opened(settled, monkeypatch):
    monkeypatch.delattr(catalog, "read_record")
    assert "Findings for votes\n- " in settled("run")


@pytest.mark.parametrize(
    ("change", "rebuilt"),
    [
        (lambda annomap: write_votes(annomap.folder / "votes.csv", seed=1), "annotations"),
        (lambda annomap: edit_settings(annomap, "figures = []", "figures = []\ntexts = false"), "report"),
        (lambda annomap: (annomap.folder / "reports/votes.html").unlink(), "report"),
        (
            lambda annomap: next(annomap.folder.rglob("class_shares.parquet")).write_text("PAR1"),
            "agreement_levels",
        ),
    ],
    ids=["votes", "settings", "page", "truncated table"],
)
def test_a_change_is_seen(settled, change, rebuilt):
    change(settled)
    assert f"✓ votes: {rebuilt} " in settled("run")


def test_a_deleted_database_is_published_again(settled):
    (settled.folder / "annomap.duckdb").unlink()
    settled("run")
    assert settled.rows("select count(*) as n from annotations") == [{"n": 120}]


def test_what_was_not_asked_for_before_is_built(annomap):
    small_project(annomap)("run", "--asset", "items")
    assert "✓ votes: majority_labels" in annomap("run", "--asset", "majority_labels")


def test_a_change_to_one_dataset_sends_no_task_of_another_to_be_built(annomap):
    small_project(annomap, datasets=("first", "second"))("run")
    write_votes(annomap.folder / "first.csv", seed=5)
    found = support.built(annomap("run"))
    assert {"first: annotations", "first: report", "project: overview"} <= found
    assert not any(task.startswith("second") for task in found)
