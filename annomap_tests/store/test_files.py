import polars as pl
import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.store import catalog
from annomap_assets.store.tables import all_tables
from annomap_assets.store.tables.labels import AGREEMENT_LEVELS
from annomap_assets.store.tables.votes import ANNOTATIONS, REFERENCE_LABELS
from annomap_tests.store.conftest import ONE, votes

LEVEL = {"item_id": "i", "votes": 2, "agreement": 0.5, "entropy": 1.0}


@pytest.mark.parametrize(
    ("table", "rows", "rule"),
    [
        (ANNOTATIONS, [votes("x"), votes("y")], "item_id, annotator_id is unique"),
        (ANNOTATIONS, votes("x", None), "label is not null"),
        (AGREEMENT_LEVELS, pl.DataFrame([LEVEL | {"agreement": 1.5}]), "agreement is from 0 to 1"),
        (AGREEMENT_LEVELS, pl.DataFrame([LEVEL | {"entropy": float("nan")}]), "entropy is finite"),
        (REFERENCE_LABELS, votes("x").with_columns(kind=pl.lit("silver")), "kind is one of"),
    ],
)
def test_rows_that_break_the_declaration_are_not_stored(bench, table, rows, rule):
    with pytest.raises(AnnomapError, match=rule):
        bench.put({table: rows})
    assert not [path for path in bench.store.root.rglob("*") if path.is_file()]


def test_one_invalid_table_keeps_all_of_a_steps_old_tables(bench):
    bench.put({ANNOTATIONS: votes("old"), REFERENCE_LABELS: ()})
    with pytest.raises(AnnomapError):
        bench.put({ANNOTATIONS: votes("new"), REFERENCE_LABELS: votes("x").with_columns(kind=None)})
    bench.publish()
    assert bench.values("select label from annotations") == ["old"]


def test_the_digest_follows_the_rows_and_not_their_order_or_batches(bench):
    def digest(rows):
        bench.put({ANNOTATIONS: rows})
        return bench.store.catalog().get(ANNOTATIONS, ONE).record.digest

    rows = votes("x", "y", "z")
    assert digest(rows) == digest([rows.tail(1), rows.head(2).reverse()]) != digest(votes("y", "x", "z"))


def test_tables_of_one_step_from_two_runs_are_not_current(bench):
    bench.put({ANNOTATIONS: votes("old"), REFERENCE_LABELS: ()}, fingerprint="first")
    path = bench.store.path(REFERENCE_LABELS, ONE)
    old = path.read_bytes()
    bench.put({ANNOTATIONS: votes("new"), REFERENCE_LABELS: ()}, fingerprint="second")
    assert bench.store.catalog().current(ANNOTATIONS, [ONE])
    path.write_bytes(old)
    assert not bench.store.catalog().current(ANNOTATIONS, [ONE])


@pytest.mark.parametrize("kept_bytes", [0, 5, 300])
def test_a_damaged_file_counts_as_missing(bench, kept_bytes):
    bench.put({ANNOTATIONS: votes("x")})
    path = bench.store.path(ANNOTATIONS, ONE)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    assert bench.store.catalog().get(ANNOTATIONS, ONE) is None


def test_a_file_of_a_newer_format_is_refused(bench):
    bench.put({ANNOTATIONS: votes("x")})
    votes("x").write_parquet(bench.store.path(ANNOTATIONS, ONE), metadata={"annomap_format": "99"})
    with pytest.raises(AnnomapError, match="newer annomap"):
        bench.publish()


@pytest.mark.parametrize("table", all_tables().values(), ids=all_tables())
def test_a_declaration_states_its_grain_and_names_each_column_once(table):
    names = [column.name for column in table.all_columns]
    assert table.description.startswith("One row per")
    assert len(set(names)) == len(names)
    assert set(table.key) <= set(names)


def test_a_listing_that_another_runs_renames_cut_through_is_made_again(bench, monkeypatch):
    bench.put({ANNOTATIONS: votes("old"), REFERENCE_LABELS: ()}, fingerprint="first")

    def while_another_run_stores(path):
        monkeypatch.undo()
        record = catalog.read_record(path)
        bench.put({ANNOTATIONS: votes("new"), REFERENCE_LABELS: ()}, fingerprint="second")
        return record

    monkeypatch.setattr(catalog, "read_record", while_another_run_stores)
    assert bench.store.catalog().current(ANNOTATIONS, [ONE])
