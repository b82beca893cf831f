"""The schedule and the sensor, ticked by hand, with their runs carried out in this process."""

import re
import time
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import duckdb
from dagster._annotations import is_public

from annomap_assets.judging import simulation
from annomap_assets.orchestration import automation
from annomap_assets.orchestration import refresher as refreshing
from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.liveness import alive
from annomap_assets.orchestration.refresher import Refresher, open_refresh
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ScheduleSettings
from annomap_assets.steps.cache import versions
from annomap_assets.steps.cache.building import Listener, build_in_turn
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import all_tasks
from annomap_assets.store.schema import Partition
from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import edit_settings, small_project, write_votes


def refreshes(tick):
    return tick.run_requests


def assets_of(tick, partition):
    requests = [request for request in refreshes(tick) if request.partition_key == partition]
    return {key.to_user_string() for request in requests for key in request.asset_selection}


def test_every_asset_has_a_description_a_schema_and_a_version(annomap):
    definitions = build_definitions(small_project(annomap).folder)
    dg.Definitions.validate_loadable(definitions)
    for spec in definitions.resolve_all_asset_specs():
        assert spec.description
        assert spec.metadata["dagster/column_schema"].columns
        assert spec.code_version


def test_the_schedule_takes_its_time_from_the_settings_and_refreshes_unwatched_data(annomap):
    annomap.configure(
        '[schedule]\ncron = "30 2 * * 1"\ntimezone = "Asia/Tokyo"\nwatch = false\nsettle_seconds = 0'
    )
    daemon = Daemon(small_project(annomap))
    schedule = daemon.definitions.resolve_schedule_def("refresh_schedule")
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 2 * * 1", "Asia/Tokyo")
    assert not refreshes(daemon.sense())
    assert "annotations" in assets_of(daemon.strike(), "votes")
    assert "simulation_scores" in assets_of(daemon.sense(), None)


def test_the_sensor_waits_until_a_file_has_stopped_changing(annomap):
    annomap.configure("[schedule]\nsettle_seconds = 3600")
    daemon = Daemon(small_project(annomap))
    assert "votes to stop changing" in daemon.sense().skip_message
    assert not daemon.strike().run_requests
    edit_settings(annomap, "3600", "0")
    assert "annotations" in assets_of(daemon.sense(), "votes")


def test_the_sensor_leaves_unchanged_files_alone(annomap):
    annomap.configure("[schedule]\nsettle_seconds = 0")
    small_project(annomap)("run", "--asset", "items")
    daemon = Daemon(annomap)
    assert not refreshes(daemon.sense())
    write_votes(annomap.folder / "votes.csv", items=40)
    assert "annotations" in assets_of(daemon.sense(), "votes")


def test_a_failed_model_rests_and_is_then_tried_again(annomap, tiny_encoder):
    annomap.configure("[schedule]\nsettle_seconds = 0\nretry_seconds = 3600")
    small_project(annomap, tiny_encoder)
    annomap.configure(f'[models.bad]\nencoder = "{tiny_encoder}"\nlearning_rate = 1e30')
    daemon = Daemon(annomap)
    daemon.strike()
    annomap("run", fails=True)
    assert annomap.rows("select state from status where asset = 'report'") == [{"state": "current"}]
    assert not refreshes(daemon.sense())
    edit_settings(annomap, "3600", "0")
    assert "epoch_probabilities" in assets_of(daemon.sense(), "votes|bad")
    assert not assets_of(daemon.sense(), "votes|tiny")


def test_with_broken_settings_the_location_loads_and_each_tick_and_asset_says_why(annomap):
    daemon = Daemon(small_project(annomap))
    annomap.configure("[ui]\nprot = 1")
    daemon.definitions = build_definitions(annomap.folder)
    assert "ui.prot is not a setting" in daemon.sense().skip_message
    assert "ui.prot is not a setting" in daemon.strike().skip_message
    assert all("ui.prot" in spec.description for spec in daemon.definitions.resolve_all_asset_specs())


def test_a_killed_run_is_failed_but_not_a_live_one_nor_one_that_is_just_ending(annomap, monkeypatch):
    daemon = Daemon(small_project(annomap))
    killed, live, ending = (
        daemon.instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED)) for _ in range(3)
    )
    with alive(annomap.folder, live):
        with alive(annomap.folder, ending):
            daemon.sense()
        monkeypatch.setattr(automation, "time", SimpleNamespace(time=lambda: time.time() + 60))
        daemon.sense()
    finished = [daemon.instance.get_run_by_id(run.run_id).is_finished for run in (killed, live, ending)]
    assert finished == [True, False, False]


def test_a_sensor_that_has_outlived_an_upgrade_starts_nothing(annomap, monkeypatch):
    annomap.configure("[schedule]\nsettle_seconds = 0")
    daemon = Daemon(small_project(annomap))
    monkeypatch.setattr(versions, "_sources", lambda: {"new.py": annomap.folder / "annomap.toml"})
    assert "Restart" in daemon.sense().skip_message


def test_the_sensor_leaves_the_work_to_a_backfill_under_way(annomap, monkeypatch):
    annomap.configure("[schedule]\nsettle_seconds = 0")
    daemon = Daemon(small_project(annomap))
    assert refreshes(daemon.sense())
    monkeypatch.setattr(automation, "_is_backfilling", lambda _: True)
    assert not refreshes(daemon.sense())


def test_the_instance_is_used_through_its_public_methods_but_for_two():
    source = "".join(path.read_text() for path in Path(automation.__file__).parent.glob("*.py"))
    called = set(re.findall(r"(?:\binstance|DagsterInstance)\.(\w+)\(", source))
    others = {name for name in called if not is_public(getattr(dg.DagsterInstance, name))}
    assert others == {"get_backfills", "report_run_failed"}


def refresher(annomap):
    return Refresher(ProjectState(Project.load(annomap.folder)))


def build_without_publishing(annomap):
    project = Project.load(annomap.folder)
    build_in_turn(project, all_tasks(project), Listener())


def test_a_refresh_whose_last_run_died_as_it_published_is_published(annomap):
    small_project(annomap).configure("[schedule]\nsettle_seconds = 0")
    refresher(annomap).open_changed()
    build_without_publishing(annomap)
    assert not refresher(annomap).next_runs(busy=[Partition("votes")])
    assert not (annomap.folder / "annomap.duckdb").exists()
    assert not refresher(annomap).next_runs(busy=[])
    assert annomap.rows("select count(*) as n from items") == [{"n": 30}]
    assert not list((annomap.folder / ".annomap" / "refreshes").iterdir())

    with duckdb.connect(annomap.folder / "annomap.duckdb") as theirs:
        theirs.execute("create table notes as select 1 as note")
    open_refresh(Project.load(annomap.folder), "votes")
    refresher(annomap).next_runs(busy=[])
    assert annomap.rows("from notes") == [{"note": 1}]


def test_a_failed_step_of_the_whole_project_is_tried_again(annomap, monkeypatch):
    small_project(annomap).configure("[schedule]\nsettle_seconds = 0\nretry_seconds = 3600")
    refresher(annomap).open_changed()
    monkeypatch.setattr(simulation, "scores", lambda _: 1 / 0)
    annomap("run", fails=True)
    assert not refresher(annomap).next_runs(busy=[])
    edit_settings(annomap, "3600", "0")
    assert [each.partition for each in refresher(annomap).next_runs(busy=[])] == [Partition()]


def test_a_folder_that_has_just_lost_a_file_is_waited_for(annomap, monkeypatch):
    folder = annomap.folder / "exports"
    folder.mkdir()
    kept, lost = write_votes(folder / "a.csv", annotators=2), write_votes(folder / "b.csv", noise=0)
    annomap("add", folder, "--name", "votes")
    build_without_publishing(annomap)
    lost.unlink()
    settled = (kept.stat().st_ctime + folder.stat().st_ctime) / 2 + ScheduleSettings().settle_seconds
    monkeypatch.setattr(refreshing, "time", SimpleNamespace(time=lambda: settled))
    assert refresher(annomap).being_written == {"votes"}
    settled += 3600
    assert not refresher(annomap).being_written
