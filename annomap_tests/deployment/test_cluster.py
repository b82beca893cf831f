"""Two Celery workers on a real Redis and a real PostgreSQL, all started here on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import dagster as dg
import psycopg2
import pytest

from annomap_assets.orchestration.instance import open_instance
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.store.tables import all_tables
from annomap_tests.support import (
    Annomap,
    background,
    free_port,
    require_program,
    small_project,
    wait_until,
)

# In a worker, it keeps a model in training while the file "hold" exists,
# so that the test does not depend on how long training takes.
HOLD = """
import os, pathlib, sys, time
def hold(event, arguments):
    if event == "import" and arguments[0] == "annomap_assets.training.loop" and "GATE" in os.environ:
        gate = pathlib.Path(os.environ["GATE"])
        (gate / f"training-{os.getpgrp()}").touch()
        while (gate / "hold").exists():
            time.sleep(0.2)
sys.addaudithook(hold)
"""


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    command = [require_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with background(command, tmp_path / "redis.log", cwd=tmp_path):
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture
def postgres_url(tmp_path):
    places = os.pathsep.join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
    initdb, postgres = require_program("initdb", places), require_program("postgres", places)
    port = free_port()
    url = f"postgresql://annomap@127.0.0.1:{port}/postgres"
    with tempfile.TemporaryDirectory() as data:
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if user:
            shutil.chown(data, user)
        options = {"user": user, "cwd": data}
        subprocess.run(
            [initdb, "-D", data, "-U", "annomap", "-E", "UTF8", "-N"],
            check=True,
            capture_output=True,
            **options,
        )
        command = [postgres, "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", data, "-F"]
        with background(command, tmp_path / "postgres.log", **options):
            wait_until(lambda: accepts(url), "PostgreSQL is up")
            yield url


def accepts(url):
    try:
        psycopg2.connect(url).close()
    except psycopg2.OperationalError:
        return False
    return True


def is_finished(annomap, instance):
    state = ProjectState(Project.load(annomap.folder))
    under_way = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]
    return all(state[task].is_settled for task in state.tasks) and not instance.get_runs(
        dg.RunsFilter(statuses=under_way)
    )


@pytest.mark.slow
def test_two_workers_train_at_once_survive_a_kill_and_match_one_machine(
    annomap, tiny_encoder, tmp_path, redis_url, postgres_url, monkeypatch
):
    small_project(annomap, tiny_encoder)
    annomap.configure(f'[models.other]\nencoder = "{tiny_encoder}"\nepochs = 3\nseed = 1')
    alone = Annomap(shutil.copytree(annomap.folder, tmp_path / "alone"))
    annomap.configure(
        f"[cluster]\n[schedule]\nsettle_seconds = 0\nretry_seconds = 5\n[ui]\nport = {free_port()}"
    )
    monkeypatch.setenv("ANNOMAP_BROKER_URL", redis_url)
    monkeypatch.setenv("ANNOMAP_POSTGRES_URL", postgres_url)
    (tmp_path / "sitecustomize.py").write_text(HOLD)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    (tmp_path / "hold").touch()
    held = os.environ | {"GATE": str(tmp_path)}

    with ExitStack() as stack:
        instance = stack.enter_context(open_instance(Project.load(annomap.folder)))
        stack.enter_context(background(annomap.command_line("ui"), tmp_path / "ui.log"))
        workers = [
            stack.enter_context(
                background(annomap.command_line("worker", *queues), tmp_path / f"{name}.log", env=held)
            )
            for name, queues in {"trainer": ["--queue", "training"], "survivor": []}.items()
        ]
        alone("run")
        wait_until(
            lambda: all((tmp_path / f"training-{each.pid}").exists() for each in workers), "both train"
        )
        assert annomap("status").count("running") == 2
        os.killpg(workers[0].pid, signal.SIGKILL)
        (tmp_path / "hold").unlink()
        wait_until(lambda: is_finished(annomap, instance), "the survivor has finished", seconds=600)
        assert len(instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))) == 1

    assert len(annomap.rows("select distinct model from data_maps")) == 2
    for name in all_tables().keys() - {"status", "refresh_history"}:
        query = f"from {name} order by all"
        ours, theirs = (each.rows(query) for each in (annomap, alone))
        assert [flat(row) for row in ours] == [pytest.approx(flat(row), abs=1e-6) for row in theirs], name


def flat(row):
    return [each for value in row.values() for each in (value if isinstance(value, list) else [value])]
