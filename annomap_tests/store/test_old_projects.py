"""Each archive here is a synthetic project as a release stored it. None is ever written again.

Its rows.json holds what every table held then.
"""

import json
import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest

from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.project.folder import Project
from annomap_assets.report.stored import where
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.store.format import FORMAT_VERSION

# What no run could make again: the votes under their pseudonyms, and people's answers.
IRREPLACEABLE = ("annotations", "reference_labels", "audit_items", "refresh_history")
LOGS = ("epoch_probabilities", "seed_probabilities", "control_probabilities")


def unpacked(annomap, name):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(annomap.folder)
    return json.loads((annomap.folder / "rows.json").read_text(encoding="utf-8"))


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored_rows(request, annomap):
    return unpacked(annomap, f"format_{request.param}")


def missing(annomap, table, rows):
    """Later versions may add columns, and hold rows in the schema `stale` until they are rebuilt."""
    places = annomap.rows(f"select schema_name from duckdb_tables() where table_name = '{table}'")
    found = [row for place in places for row in annomap.rows(f"from {place['schema_name']}.{table}")]
    kept = [{column: row[column] for column in rows[0]} for row in found]
    return [row for row in rows if row not in kept]


def test_every_stored_row_is_published_again(annomap, stored_rows):
    (annomap.folder / "annomap.duckdb").unlink()
    shutil.rmtree(annomap.folder / ".annomap" / "snapshots")
    publish_project(Project.load(annomap.folder))
    assert len(stored_rows) > 30
    for table, rows in stored_rows.items():
        assert missing(annomap, table, rows) == [], table


def test_its_database_opens_and_a_run_keeps_what_cannot_be_made_again(annomap, stored_rows):
    assert missing(annomap, "data_maps", stored_rows["data_maps"]) == []
    annomap("run")
    for table in IRREPLACEABLE:
        lacking = missing(annomap, table, stored_rows[table])
        # The first release kept a review among the votes.
        assert not (lacking and (table != "annotations" or missing(annomap, "reviews", lacking))), table


def test_its_audit_moves_into_view_whole(annomap, stored_rows):
    hidden, visible = annomap.folder / ".annomap" / "audits", annomap.folder / "audits"
    files = {path.relative_to(hidden): path.read_bytes() for path in hidden.rglob("*.parquet")}
    assert len(AuditFiles(Project.load(annomap.folder), "votes").paths()) == len(files) == 2
    annomap("run", "--asset", "audit_items")
    assert {path.relative_to(visible): path.read_bytes() for path in visible.rglob("*.parquet")} == files
    assert not hidden.exists()
    assert missing(annomap, "audit_items", stored_rows["audit_items"]) == []


def test_an_export_rebuilds_what_it_needs(annomap, stored_rows):
    dataset = stored_rows["review_queue"][0]["dataset"]
    annomap("export", "training-set", annomap.folder / "t.jsonl", "--dataset", dataset)
    items = {row["item_id"] for row in where(stored_rows["review_queue"], dataset=dataset)}
    assert set(pl.read_ndjson(annomap.folder / "t.jsonl")["item_id"]) == items


def test_a_reviewed_audited_and_trained_project_opens_whole_before_and_after_a_run(annomap):
    stored = unpacked(annomap, "format_1_reviewed")
    assert missing(annomap, "data_maps", stored["data_maps"]) == []
    publish_project(Project.load(annomap.folder))
    for table, rows in stored.items():
        assert missing(annomap, table, rows) == [], table
    # The reviews were counted among its votes, so there are fewer now, from the same files.
    assert "cut short" not in annomap("run", "--asset", "audit_items")
    for table in ("reviews", "audit_items", "refresh_history", "epoch_probabilities"):
        assert missing(annomap, table, stored[table]) == [], table


@pytest.fixture
def trained(annomap):
    """A project with a Single-GT model in two seeds, and DisCo with its controls."""
    with tarfile.open(Path(__file__).with_name("format_1_trained.tar.xz")) as archive:
        archive.extractall(annomap.folder)
    return annomap


def test_its_models_rows_are_published_again(trained):
    publish_project(Project.load(trained.folder))
    for table in LOGS:
        files = list((trained.folder / ".annomap" / "tables").rglob(f"{table}.parquet"))
        rows = pl.read_parquet(files).select("model", "item_id", "epoch", "probability").to_dicts()
        assert rows
        assert missing(trained, table, rows) == [], table
