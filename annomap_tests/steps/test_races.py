"""What changes under a run's feet."""

import os
import signal
import sys
import threading
import time

import pytest

from annomap_assets.cli.terminal import Terminal
from annomap_assets.project.folder import Project
from annomap_assets.questions import reading
from annomap_assets.steps.cache import settling
from annomap_assets.steps.cache.status import publish_project
from annomap_tests.support import small_project, write_votes

ITEMS = ("run", "--asset", "items")
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")


def test_half_a_file_is_not_stored_under_the_hash_of_the_whole(annomap, monkeypatch):
    path, read_dataset = small_project(annomap).folder / "votes.csv", reading.read_dataset

    def while_it_is_exported_again(*arguments):
        write_votes(path, items=10)
        half = read_dataset(*arguments)
        write_votes(path)
        return half

    with monkeypatch.context() as patch:
        patch.setattr(reading, "read_dataset", while_it_is_exported_again)
        assert "votes.csv changed while it was being read" in annomap(*ITEMS, fails=True)
    annomap(*ITEMS)
    assert annomap.rows("select count(*) as n from items") == [{"n": 30}]


@pytest.mark.parametrize("stays_open", [False, pytest.param(True, marks=LINUX)])
def test_a_run_waits_for_a_file_that_is_still_being_written(annomap, monkeypatch, stays_open):
    path = small_project(annomap).folder / "votes.csv"
    annomap(*ITEMS)
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0 if stays_open else 1)
    lines = write_votes(path, items=40).read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:9]))

    def write_the_rest(held):
        with held:
            for start in range(9, len(lines), 20):
                time.sleep(0.2)
                with path.open("a") as file:
                    file.writelines(lines[start : start + 20])

    writer = threading.Thread(target=write_the_rest, args=[path.open("a" if stays_open else "r")])
    writer.start()
    annomap(*ITEMS)
    writer.join()
    assert annomap.rows("select count(*) as n from items") == [{"n": 40}]


def test_a_long_run_keeps_a_dataset_that_was_added_since_it_began(annomap):
    as_it_began = Project.load(small_project(annomap).folder)
    annomap("add", write_votes(annomap.folder / "later.csv"), "--name", "later")
    annomap(*ITEMS, "--dataset", "later")
    publish_project(as_it_began)
    assert annomap.rows("select distinct dataset from items") == [{"dataset": "later"}]


def test_settings_that_break_during_a_run_do_not_stop_it(annomap, monkeypatch, real_runs):
    path = small_project(annomap).folder / "annomap.toml"
    monkeypatch.setattr(Terminal, "finished", lambda *_: path.write_text("[analysis"))
    annomap("run", "--asset", "majority_labels")
    assert annomap.rows("select count(*) as n from majority_labels") == [{"n": 30}]


@pytest.fixture
def interruptible():
    """A shell makes the jobs in its background ignore Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_ends_a_run_quietly(annomap, monkeypatch, real_runs, interruptible):
    small_project(annomap)
    monkeypatch.setattr(Terminal, "started", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    assert annomap(*ITEMS, fails=True).split() == ["Aborted!"]
