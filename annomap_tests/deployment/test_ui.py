"""The real web server and daemon, through a real browser."""

import re

import dagster as dg
import pytest
import requests

from annomap_assets.orchestration.instance import open_instance
from annomap_assets.project.folder import Project
from annomap_tests.support import background, free_port, small_project, wait_until

BACKFILLS = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status } } } }"


@pytest.mark.slow
def test_materialize_all_ends_despite_a_limited_and_a_failing_model(annomap, tiny_encoder, page, tmp_path):
    small_project(annomap, tiny_encoder, datasets=("first", "second"))
    annomap.configure(
        f'[models.bad]\nencoder = "{tiny_encoder}"\nlearning_rate = 1e30\ndatasets = ["second"]'
    )
    annomap.configure("[schedule]\nenabled = false\nwatch = false\n[scenarios.study]\nreplications = 100")
    port, log, session = free_port(), tmp_path / "ui.log", requests.Session()
    url, session.trust_env = f"http://127.0.0.1:{port}", False
    # A pattern, since a function would hold up every request while this test is not calling Playwright.
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    page.set_default_timeout(90_000)

    def backfill_statuses():
        answer = session.post(f"{url}/graphql", json={"query": BACKFILLS}).json()
        return [each["status"] for each in answer["data"]["partitionBackfillsOrError"]["results"]]

    with background(annomap.command_line("ui", "--port", port), log):
        wait_until(lambda: "The UI is at" in log.read_text(), "the UI is up")
        page.goto(f"{url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_text("All", exact=True).click()
        page.get_by_role("button", name=re.compile("Launch.*backfill")).click()
        wait_until(backfill_statuses, "the backfill starts")
        page.goto("about:blank")  # The graph would keep the web server busy.
        wait_until(lambda: backfill_statuses() == ["COMPLETED_FAILED"], "the backfill ends", seconds=600)
        with open_instance(Project.load(annomap.folder)) as instance:
            wait_until(
                lambda: instance.get_latest_materialization_event(dg.AssetKey("overview")), "the overview"
            )
            (failed,) = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))
        wait_until(lambda: len(annomap.rows("from report")) == 2, "both reports are published")

        page.goto(f"{url}/runs/{failed.run_id}?logs=type:STEP_FAILURE")
        page.get_by_text(re.compile("learning_rate")).first.wait_for()
        page.goto(f"{url}/assets/report")
        link = page.get_by_role("link", name=re.compile(r"(first|second)\.html")).first.get_attribute("href")
        assert "<title>" in session.get(link).text

    assert annomap.rows("select distinct dataset, model from data_maps order by all") == [
        {"dataset": "first", "model": "tiny"},
        {"dataset": "second", "model": "tiny"},
    ]
    assert annomap.rows("select distinct model from status where state not in ('current', 'skipped')") == [
        {"model": "bad"}
    ]
