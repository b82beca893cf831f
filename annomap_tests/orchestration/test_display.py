"""The UI shows what `annomap status` says, and no green run leaves old rows."""

import random
import re

import polars as pl
import pytest
import requests

from annomap_assets.orchestration.exhibits import report_url
from annomap_assets.orchestration.report_server import serving_reports
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_tests.orchestration.support import Daemon, keep_steps
from annomap_tests.support import edit_settings, free_port, small_project, write_votes

PARTITIONS = {
    "ingest": "votes",
    "majority_labels": "votes",
    "epoch_probabilities": "votes|tiny",
    "data_maps": "votes|tiny",
}


@pytest.fixture
def start(annomap, tiny_encoder, monkeypatch):
    keep_steps(monkeypatch, *PARTITIONS)

    def start(watch):
        annomap.configure(
            f"[schedule]\nsettle_seconds = 0\nretry_seconds = 3600\nwatch = {str(watch).lower()}"
        )
        small_project(annomap, tiny_encoder)("run", "--asset", "data_maps")
        daemon = Daemon(annomap)
        daemon.settle()
        return daemon

    return start


def failure_of(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data.description


def assert_the_ui_agrees(daemon, annomap):
    state = state_of(Project.load(annomap.folder))
    lines = annomap("status", "--all")
    for task in state.tasks:
        word = re.search(rf"(current|stale|failed) +{task.step.name}\b", lines)[1]
        colour, check = daemon.shown(task.step.writes[-1].name, PARTITIONS[task.step.name])
        if word == "current":
            assert (colour, check.passed) == ("MATERIALIZED", True), task
        else:
            assert (check.passed, check.description) == (False, f"{word.title()}. {state[task].reason}"), task


def test_a_map_of_changed_votes_is_refused_with_the_remedy(start, annomap):
    daemon = start(watch=False)
    write_votes(annomap.folder / "votes.csv", items=40)
    message = failure_of(daemon.by_hand("data_maps", "votes|tiny"))
    assert "Files changed: votes.csv" in message
    assert "annomap run --asset data_maps" in message


def test_the_sensor_finishes_what_was_begun_by_hand(start, annomap):
    daemon = start(watch=True)
    write_votes(annomap.folder / "votes.csv", items=40)
    assert daemon.by_hand("ingest", "votes").success
    daemon.settle()
    assert annomap.rows("select count(*) as n from data_maps") == [{"n": 40}]


def test_a_file_that_is_restored_byte_for_byte_leaves_nothing_failed(start, annomap):
    daemon, path = start(watch=True), annomap.folder / "votes.csv"
    whole = path.read_bytes()
    path.write_bytes(b"")
    daemon.settle()
    assert daemon.shown("majority_labels", "votes")[0] == "FAILED"
    assert_the_ui_agrees(daemon, annomap)
    path.write_bytes(whole)
    daemon.settle()
    assert daemon.shown("majority_labels", "votes")[0] == "MATERIALIZED"
    assert_the_ui_agrees(daemon, annomap)


@pytest.mark.parametrize(("seed", "watch"), [(0, False), (1, True)])
@pytest.mark.slow
def test_after_any_sequence_the_ui_agrees_with_status_and_green_runs_have_new_rows(
    start, annomap, seed, watch
):
    daemon, rng, path = start(watch), random.Random(seed), annomap.folder / "votes.csv"
    items, epochs, outcomes = 30, 3, set()
    for _ in range(12):
        match rng.choice(["votes", "votes", "settings", "broken", "nothing"]):
            case "votes":
                write_votes(path, items=(items := rng.choice([20, 30, 40])))
            case "settings":
                edit_settings(annomap, f"epochs = {epochs}", f"epochs = {(epochs := 5 - epochs)}")
            case "broken":
                path.write_bytes(b"")
                items = None
        for step in [name for name in PARTITIONS if rng.random() < 0.5]:
            is_green = daemon.by_hand(step, PARTITIONS[step]).success
            outcomes.add(is_green)
            if is_green:
                (stored,) = annomap.folder.rglob(f"{'items' if step == 'ingest' else step}.parquet")
                assert pl.read_parquet(stored)["item_id"].n_unique() == items
            if is_green and "|" in PARTITIONS[step]:
                assert annomap.rows("select max(epoch) as n from epoch_probabilities") == [{"n": epochs}]
        if rng.random() < 0.6:
            daemon.settle()
            assert_the_ui_agrees(daemon, annomap)
    assert outcomes == {True, False}


def test_charts_and_links_stay_through_a_materialization_that_changes_nothing(annomap, monkeypatch):
    keep_steps(
        monkeypatch,
        "ingest",
        "majority_labels",
        "agreement_levels",
        "dataset_statistics",
        "pseudonyms",
        "report",
    )
    annomap.configure("[schedule]\nwatch = false")
    edit_settings(small_project(annomap), "figures = []", 'figures = ["svg"]')
    annomap("run")
    daemon = Daemon(annomap)
    with serving_reports(Project.load(annomap.folder), free_port()) as port:
        daemon.settle()
        for _ in range(2):
            shown = daemon.metadata("agreement_levels", "votes")
            assert any("data:image/png" in str(each.value) for each in shown.values())
            assert f":{port}/votes.html" in shown["Report"].value
            assert daemon.by_hand("agreement_levels", "votes").success


def test_a_link_never_opens_another_projects_report(tmp_path):
    first, second = (Project.load(tmp_path / name) for name in ("first", "second"))
    for project in (first, second):
        project.reports.mkdir(parents=True)
        (project.reports / "votes.html").write_text(project.folder.name)
    session, port = requests.Session(), free_port()
    session.trust_env = False
    with serving_reports(first, port), serving_reports(second, port):
        assert [session.get(report_url(each, "votes.html")).text for each in (first, second)] == [
            "first",
            "second",
        ]
    with serving_reports(second, port):
        assert session.get(report_url(first, "votes.html")).status_code == 404
