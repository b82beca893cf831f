"""Our assets among a user's own."""

import dagster as dg
import polars as pl

import annomap as library
from annomap_tests.support import small_project, write_votes


def test_an_upstream_table_feeds_the_assets_under_a_prefix(tmp_path):
    @dg.asset
    def warehouse_votes():
        return pl.read_csv(write_votes(tmp_path / "votes.csv")).rename({"label": "kind?"})

    folder = tmp_path / "project"
    ours = library.dagster_assets(folder, prefix=["ml", "labels"], upstream="warehouse_votes", label="kind?")
    wanted = (
        dg.AssetSelection.assets(["ml", "labels", "majority_labels"])
        .upstream()
        .required_multi_asset_neighbors()
    )
    run = dg.materialize([warehouse_votes, *ours], selection=wanted, partition_key="votes")

    keys = {event.asset_key.to_user_string() for event in run.get_asset_materialization_events()}
    assert {"warehouse_votes", "ml/labels/votes_file", "ml/labels/majority_labels"} <= keys
    assert library.open(folder).sql("select dataset, count(*) from majority_labels group by all").rows() == [
        ("votes", 30)
    ]


def test_two_projects_share_one_code_location(annomap, tmp_path):
    first = library.dagster_assets(small_project(annomap).folder, prefix="a")
    definitions = dg.Definitions(
        [dg.AssetSpec(["x", "y"]), *first, *library.dagster_assets(tmp_path, prefix="b", upstream=["x", "y"])]
    )
    dg.Definitions.validate_loadable(definitions)
    assert {key.path[0] for key in definitions.resolve_all_asset_keys()} == {"a", "b", "x"}
