"""The command and the UI make the same runs, the UI shows what was built, and no green run leaves old rows."""

import random

import dagster as dg
import polars as pl
import pytest
import requests

from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.graph import ASSETS
from annomap_assets.orchestration.instance import open_instance
from annomap_assets.orchestration.report_server import URL_VARIABLE, serving_reports
from annomap_assets.project.folder import Project
from annomap_assets.steps.pipeline import MAKERS, STEPS
from annomap_assets.store.tables import all_tables
from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import Annomap, edit_settings, free_port, small_project, write_votes

pytestmark = pytest.mark.usefixtures("real_runs")
PARTITIONS = {
    "annotations": "votes",
    "majority_labels": "votes",
    "epoch_probabilities": "votes|tiny",
    "data_maps": "votes|tiny",
}


def test_each_table_has_one_step_and_each_step_one_asset_and_follows_its_inputs():
    assert sorted(table.name for step in STEPS for table in step.writes) == sorted(
        all_tables().keys() - {"status"}
    )
    assert sorted(step.name for asset in ASSETS for step in asset.steps) == sorted(
        step.name for step in STEPS
    )
    for at, step in enumerate(STEPS):
        assert {MAKERS[table] for table in step.inputs} <= set(STEPS[:at]), step.name


def test_the_command_makes_runs_that_each_build_something_and_only_that_is_green(annomap, tiny_encoder):
    small_project(annomap, tiny_encoder, datasets=("votes", "bare"))
    pl.read_csv(annomap.folder / "bare.csv").drop("text").write_csv(annomap.folder / "ids.csv")
    annomap("add", annomap.folder / "ids.csv", "--name", "bare")
    annomap("run")
    daemon = Daemon(annomap)
    records, runs = daemon.records(), [each.dagster_run for each in daemon.instance.get_run_records()]
    green = {(asset, partition) for asset, partition, _ in records}
    filled = annomap.rows(
        "select asset, nullif(concat_ws('|', dataset, model), '') as key from status where row_count"
    )
    keys = {key for asset in ASSETS for key in asset.keys}
    assert green == {(row["asset"], row["key"]) for row in filled if row["asset"] in keys}
    assert ("data_maps", "votes|tiny") in green
    for run in runs:
        logs = daemon.instance.all_logs(run.run_id)
        assert run.is_success
        assert any(each.asset_materialization for each in logs)
        assert any(not each.dagster_event for each in logs)
    annomap("run")
    assert not daemon.sense().run_requests
    assert len(daemon.instance.get_run_records()) == len(runs)


def test_a_model_has_partitions_only_for_its_datasets(annomap, tiny_encoder):
    small_project(annomap, tiny_encoder, datasets=("first", "second"))
    annomap.configure(f'[models.limited]\nencoder = "{tiny_encoder}"\ndatasets = ["second"]')
    partitions = build_definitions(annomap.folder).resolve_assets_def("data_maps").partitions_def
    assert partitions.get_partition_keys() == ["first|tiny", "second|tiny", "second|limited"]


def test_after_any_sequence_a_green_run_has_new_rows_and_a_broken_file_fails_it(annomap, tiny_encoder):
    daemon, rng = Daemon(small_project(annomap, tiny_encoder)), random.Random(0)
    items, epochs, outcomes, path = 30, 3, set(), annomap.folder / "votes.csv"
    for _ in range(10):
        match rng.choice(["votes", "votes", "settings", "broken", "nothing"]):
            case "votes":
                write_votes(path, items=(items := rng.choice([20, 30, 40])))
            case "settings":
                edit_settings(annomap, f"epochs = {epochs}", f"epochs = {(epochs := 5 - epochs)}")
            case "broken":
                path.write_bytes(b"")
                items = None
        asset = rng.choice(list(PARTITIONS))
        outcomes.add(is_green := daemon.by_hand(asset, PARTITIONS[asset]).success)
        assert is_green == (items is not None)
        if is_green:
            assert annomap.rows(f"select count(distinct item_id) as n from {asset}") == [{"n": items}]
        if is_green and "|" in PARTITIONS[asset]:
            assert annomap.rows("select max(epoch) as n from epoch_probabilities") == [{"n": epochs}]
    assert outcomes == {True, False}


def test_the_inputs_that_an_asset_builds_are_recorded_too(annomap):
    daemon = Daemon(small_project(annomap))
    assert daemon.by_hand("agreement_levels", "votes").success
    assert [each[0] for each in daemon.records()] == ["annotations", "majority_labels", "agreement_levels"]


def test_the_sensor_builds_the_report_that_a_failed_model_cost_a_backfill(annomap, tiny_encoder):
    annomap.configure("[schedule]\nwatch = false\nsettle_seconds = 0")
    small_project(annomap, tiny_encoder).configure(
        f'[models.bad]\nencoder = "{tiny_encoder}"\nlearning_rate = 1e30'
    )
    daemon = Daemon(annomap)
    assert not daemon.by_hand("epoch_probabilities", "votes|bad", {"dagster/backfill": "x"}).success
    daemon.settle()
    assert {asset for asset, partition, _ in daemon.records() if "|" in (partition or "")} == set()
    assert annomap.rows("select state from status where asset = 'report'") == [{"state": "current"}]


def test_each_link_and_chart_answers_before_the_first_report_and_after(annomap, monkeypatch):
    edit_settings(small_project(annomap), "figures = []", 'figures = ["svg"]')
    session = requests.Session()
    session.trust_env = False

    def shown():
        spec = build_definitions(annomap.folder).resolve_assets_def("agreement_levels").get_asset_spec()
        chart = spec.metadata["Chart of votes"].value.partition("](")[2].partition(")")[0]
        answers = [session.get(each) for each in (chart, spec.metadata["Reports"].value)]
        assert [each.status_code for each in answers] == [200, 200]
        return [each.content for each in answers]

    assert "http" not in str(
        build_definitions(annomap.folder).resolve_assets_def(dg.AssetKey("report")).specs
    )
    with serving_reports(Project.load(annomap.folder), free_port()) as url:
        monkeypatch.setenv(URL_VARIABLE, url)
        shown()
        annomap("run")
        (chart,) = annomap.folder.glob(".annomap/charts/votes.d/agreement_levels.svg")
        assert shown()[0] == chart.read_bytes()
        assert b"votes.html" in shown()[1]
        assert session.get(f"{url}/charts/%2e%2e/secret").text.startswith("<svg")


@pytest.mark.usefixtures("real_runs")
def test_a_folder_named_like_a_pattern_is_built_with_dagsters_telemetry_off(tmp_path):
    (folder := tmp_path / "Ann's [2]*").mkdir()
    annomap = Annomap(folder)
    annomap.configure('[analysis]\nencoder = "none"\n[datasets.demo]')
    annomap("run", "--asset", "final_labels")

    assert annomap.rows("from final_labels")
    with open_instance(Project.load(folder)) as instance:
        assert not instance.telemetry_enabled
        assert instance.get_runs()
