"""A model that is trained in a second process, beside the other steps."""

import os
import shutil
import signal
from collections import Counter

import polars as pl
import pytest

from annomap_assets.cli import aside
from annomap_assets.library.building import select_tasks
from annomap_assets.orchestration.assets import STEPS_TAG
from annomap_assets.orchestration.instance import open_instance
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener
from annomap_assets.store.schema import Partition
from annomap_tests.support import Annomap, edit_settings, small_project

MAP = "select * from data_maps order by all"


@pytest.fixture
def project(annomap, tiny_encoder):
    small_project(annomap, tiny_encoder)
    edit_settings(annomap, 'encoder = "none"', f'encoder = "{tiny_encoder}"')
    return annomap


def test_each_step_is_built_once_and_gives_the_map_of_one_process(project, tmp_path, real_runs):
    alone = Annomap(shutil.copytree(project.folder, tmp_path / "alone"))

    said = project("run", "--jobs", 2)
    alone("run", "--jobs", 1, "--asset", "data_maps")

    with open_instance(Project.load(project.folder)) as instance:
        runs = [run.tags[STEPS_TAG] for run in instance.get_runs() if run.is_success]
    assert "epoch_probabilities" in runs
    assert said.count("✓ votes/tiny: epoch_probabilities") == 1
    steps = Counter(" ".join(runs).split())
    assert [steps[name] for name in ("consensus", "epoch_probabilities", "data_maps")] == [1, 1, 1]
    assert len(project.rows(MAP)) > 0
    assert project.rows(MAP) == [pytest.approx(row, abs=1e-3) for row in alone.rows(MAP)]


def test_if_that_process_is_killed_the_first_does_its_work(project, monkeypatch):
    killed = []
    monkeypatch.setattr(aside.Aside, "begin", lambda self: killed.append(self.process.kill()))

    assert "votes/tiny: epoch_probabilities" in project("run", "--jobs", 2)
    assert killed
    assert len(project.rows(MAP)) > 0


def test_a_training_that_fails_there_is_told_and_not_repeated(project, real_runs):
    edit_settings(project, "epochs = 3", "epochs = 3\nlearning_rate = 1e30")

    said = project("run", "--jobs", 2, "--asset", "consensus", "--asset", "data_maps", fails=True)

    assert said.count("Training diverged") == 1
    with open_instance(Project.load(project.folder)) as instance:
        assert [run.tags[STEPS_TAG] for run in instance.get_runs() if run.is_failure] == [
            "epoch_probabilities"
        ]


@pytest.mark.parametrize("text", ["", "word " * 200], ids=["none", "long"])
def test_texts_that_do_not_suit_it_end_that_process_at_once(project, text):
    votes = pl.read_csv(project.folder / "votes.csv")
    votes.with_columns(text=pl.lit(text)).write_csv(project.folder / "votes.csv")
    project("run", "--asset", "majority_labels")

    second = aside.Aside(Project.load(project.folder), Partition("votes", "tiny"))
    second.begin()

    assert not second.process.is_alive()
    assert not second.finish(Listener())


def test_an_interrupt_while_that_process_starts_is_left_to_the_first(project):
    handler = signal.getsignal(signal.SIGINT)
    second = aside.Aside(Project.load(project.folder), Partition("votes", "tiny"))
    os.kill(second.process.pid, signal.SIGINT)
    second.process.join(0.2)
    was_alive = second.process.is_alive()
    second.process.kill()

    assert was_alive
    assert signal.getsignal(signal.SIGINT) is handler


def test_only_a_large_datasets_one_slow_model_is_set_aside(project, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)

    def chosen(jobs=None, **selection):
        loaded = Project.load(project.folder)
        return aside.partition_to_set_aside(loaded, select_tasks(loaded, **selection), jobs)

    assert chosen() is None
    monkeypatch.setattr(aside, "FEWEST_BYTES", 100)
    assert chosen() == Partition("votes", "tiny")
    assert chosen(jobs=1) is None
    assert chosen(training=False) is None
    project.configure('[models.whole]\npreset = "minilm"')
    assert chosen() is None
