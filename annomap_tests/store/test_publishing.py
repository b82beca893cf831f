import shutil

import duckdb
import pytest

from annomap_assets.store.snapshots import Snapshots
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS
from annomap_tests.store.conftest import ONE, TWO, Bench, votes
from annomap_tests.support import analyst


def snapshots_in(bench):
    return list((bench.store.hidden / "snapshots").glob("*/annomap.duckdb"))


def test_every_table_and_column_has_a_comment(bench, real_runs):
    bench.publish_votes("x")
    for catalog in ("duckdb_tables()", "duckdb_columns()"):
        comments = bench.values(f"select comment from {catalog} where not internal")
        assert len(comments) > 30
        assert all(comments)


def test_replacing_one_partition_leaves_the_other(bench):
    bench.put({ANNOTATIONS: votes("kept")}, TWO)
    bench.publish_votes("old", "old")
    bench.publish_votes("new")
    assert bench.values("select label from annotations order by dataset") == ["new", "kept"]
    bench.publish([ONE])
    assert bench.values("select label from annotations") == ["new"]


def test_rows_made_from_old_votes_move_to_the_stale_schema_and_back(bench):
    bench.put({ANNOTATIONS: votes("old")})
    bench.put({MAJORITY_LABELS: votes("old").with_columns(is_tie=False)}, made_from=[ANNOTATIONS])
    bench.publish()
    bench.publish_votes("new")
    assert bench.values("select label from majority_labels") == []
    assert bench.values("select label from stale.majority_labels") == ["old"]
    bench.publish_votes("old")
    assert bench.values("select label from majority_labels") == ["old"]
    assert bench.values("select label from stale.majority_labels") == []


def test_old_snapshots_are_pruned(bench):
    for label in "abcd":
        bench.publish_votes(label)
    assert len(snapshots_in(bench)) == 2


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_snapshot_is_kept_until_it_is_closed(bench, read_only):
    bench.publish_votes("first")
    first = bench.database.resolve()
    with analyst(bench.database, read_only) as ask:
        assert bench.values("select label from annotations") == ["first"]
        for label in "abc":
            bench.publish_votes(label)
        assert ask("select label from annotations") == [["first"]]
        assert first.exists()
    bench.publish_votes("d")
    assert not first.exists()


@pytest.mark.parametrize("stays_open", [True, False])
def test_a_users_own_table_is_kept_and_its_place_told(bench, stays_open):
    bench.publish_votes("first")
    with analyst(bench.database, read_only=False) as ask:
        ask("create table notes as select 'mine' as note")
        ask("delete from annotations")
        told = bench.publish_votes("second") if stays_open else None
    told = told or bench.publish_votes("second")
    for label in "abc":
        bench.publish_votes(label)
    assert told == Snapshots(bench.store.project_folder).changed_by_users()
    with duckdb.connect(told[0]) as kept:
        assert kept.execute("select note from notes").fetchall() == [("mine",)]
    assert bench.values("select label from annotations") == ["c"]


def test_a_database_that_a_user_made_under_our_name_is_kept(bench):
    bench.put({ANNOTATIONS: votes("x")})
    with duckdb.connect(bench.database) as theirs:
        theirs.execute("create table notes as select 'mine' as note")
    (kept_at,) = bench.publish()
    with duckdb.connect(kept_at) as kept:
        assert kept.execute("select note from notes").fetchall() == [("mine",)]
    assert bench.values("select label from annotations") == ["x"]


def test_a_copy_that_followed_the_link_goes_on_working(bench, tmp_path):
    bench.publish_votes("x")
    copy = Bench(shutil.copytree(bench.store.project_folder, tmp_path / "copy"))
    copy.publish_votes("y")
    assert copy.values("select label from annotations") == ["y"]
    assert bench.values("select label from annotations") == ["x"]
