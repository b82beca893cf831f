"""The real web server and daemon, through a real browser."""

import os
import re
import sys
from collections import Counter

import pytest
import requests

from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import background, edit_settings, free_port, small_project, wait_until

# Dagster looks at a backfill every half minute, which here would only be spent waiting.
QUICK_BACKFILLS = """
import sys
if "dagster-daemon" in " ".join(sys.orig_argv):
    from dagster._daemon import controller
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 3
"""
BACKFILLS = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status } } } }"


@pytest.mark.slow
def test_materialize_all_builds_each_step_once(annomap, tiny_encoder, page, tmp_path):
    """The sensor is on, and its files settle while the backfill is under way."""
    edit_settings(small_project(annomap, tiny_encoder, datasets=("first", "second")), "[]", '["svg"]')
    edit_settings(annomap, "epochs = 3", 'epochs = 3\ndatasets = ["second"]')
    annomap.configure("[schedule]\nsettle_seconds = 3600")
    port, log, session = free_port(), tmp_path / "ui.log", requests.Session()
    url, session.trust_env = f"http://127.0.0.1:{port}", False
    # A pattern, since a function would hold up every request while this test is not calling Playwright.
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    page.set_default_timeout(90_000)
    (tmp_path / "sitecustomize.py").write_text(QUICK_BACKFILLS)
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def backfill_statuses():
        answer = session.post(f"{url}/graphql", json={"query": BACKFILLS}).json()
        return [each["status"] for each in answer["data"]["partitionBackfillsOrError"]["results"]]

    with background(annomap.command_line("ui", "--port", port), log, env=env):
        wait_until(lambda: "The UI is at" in log.read_text(), "the UI is up")
        page.goto(f"{url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_text("All", exact=True).click()
        page.get_by_role("button", name=re.compile("Launch.*backfill")).click()
        wait_until(backfill_statuses, "the backfill starts")
        page.goto("about:blank")  # The graph would keep the web server busy.
        edit_settings(annomap, "3600", "0")
        wait_until(lambda: backfill_statuses() != ["REQUESTED"], "the backfill ends", seconds=600)
        assert backfill_statuses() == ["COMPLETED_SUCCESS"]

        page.goto(f"{url}/assets/data_maps")
        chart = page.get_by_alt_text("data_maps").first
        wait_until(lambda: chart.bounding_box()["height"] > 100, "the chart shows", seconds=60)
        link = page.get_by_role("link", name=re.compile(r"index\.html")).first.get_attribute("href")
        assert "second.html" in session.get(link).text

    records = Daemon(annomap).records()
    assert set(Counter((asset, partition) for asset, partition, _ in records).values()) == {1}
    assert all(each["rebuilt"].value and each["dagster/row_count"].value for _, _, each in records)
    assert {partition for asset, partition, _ in records if asset == "data_maps"} == {"second|tiny"}
    assert annomap.rows("from status where state not in ('current', 'skipped')") == []
