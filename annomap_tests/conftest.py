import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from annomap_assets.cli.refresh import Refresh
from annomap_assets.steps.cache import settling
from annomap_assets.store import publishing
from annomap_tests.support import Annomap, DirectRuns, make_tiny_encoder, require_program

os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # The tests share the cores already, so a run keeps to one process.
settling.QUIET_SECONDS = 0  # A test runs as soon as it has written its files.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


# Dagster's records, and the database's thousand comments, take longer than a small test's steps.
DAGSTER_RUNS, Refresh.runs = Refresh.runs, property(DirectRuns)
LAYOUT, _BARE = publishing._layout, re.sub(r"\ncomment on .*", "", publishing._layout())
publishing._layout = lambda: _BARE


@pytest.fixture
def real_runs(monkeypatch):
    """A command then does all that it does for a user."""
    monkeypatch.setattr(publishing, "_layout", LAYOUT)
    monkeypatch.setattr(Refresh, "runs", DAGSTER_RUNS)


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("ANNOMAP_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ANNOMAP_CORPORA does not name the folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return make_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture
def annomap(tmp_path):
    (tmp_path / "project").mkdir()
    return Annomap(tmp_path / "project")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every program and corpus that a test needs, so there only the lack of a GPU excuses a skip."""
    report = yield
    if (
        os.environ.get("ANNOMAP_TESTS_NEED_PROGRAMS")
        and report.skipped
        and re.search("not installed|corp(us|ora)", str(report.longrepr), re.IGNORECASE)
    ):
        report.outcome = "failed"
        report.longrepr = str(report.longrepr)
    return report


@pytest.fixture(scope="session")
def demo_project(tmp_path_factory, tiny_encoder):
    """The whole pipeline on the demo, with a tiny encoder. Tests only read it."""
    annomap = Annomap(tmp_path_factory.mktemp("demo"))
    annomap.configure(f"""
        [analysis]
        encoder = "{tiny_encoder}"
        [report]
        figures = ["svg"]
        [models.quick]
        encoder = "{tiny_encoder}"
        learning_rate = 0.01
        [models.disco]
        encoder = "{tiny_encoder}"
    """)
    annomap("run", "--dataset", "demo")
    return annomap


@pytest.fixture
def page():
    """A tab in the system's Chromium."""
    from playwright.sync_api import sync_playwright

    chromium = require_program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page(viewport={"width": 1366, "height": 900})
