"""What a Dagster run does: each of its tasks, and then publishing."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import dagster as dg

from annomap_assets.engine.execution import Outcome, execute, remedy
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.liveness import alive
from annomap_assets.orchestration.refresher import open_refresh
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_assets.steps.status import publish_project

PROGRESS_LOG_SECONDS = 15


def run_task(project: Project, task: Task, log: Callable[[str], None], is_planned: bool) -> Outcome:
    """A task that was picked by hand, and not planned, may have inputs that are out of date."""
    if not is_planned:
        _prepare_by_hand(project, task)
    return execute(project, task, log, _progress(log))


def publisher(folder: Path) -> dg.ResourceDefinition:
    """It is not an asset, since one failed model would then block it."""

    def around_the_run(context: dg.InitResourceContext) -> Iterator[None]:
        with alive(folder, context.run):
            try:
                yield
            finally:
                project = None
                with suppress(AnnomapError):  # The steps have said what is wrong with the settings.
                    project = Project.load(folder)
                for notice in publish_project(project) if project else []:
                    (context.log.warning if context.log else print)(notice)

    return dg.ResourceDefinition(around_the_run, description="Publishes annomap.duckdb when the run ends.")


def _progress(log: Callable[[str], None]) -> Callable[[str, int, int], None]:
    last_logged = time.monotonic()

    def report(what: str, done: int, total: int) -> None:
        nonlocal last_logged
        if time.monotonic() - last_logged >= PROGRESS_LOG_SECONDS:
            last_logged = time.monotonic()
            log(f"{what}: {done:,} of {total:,}")

    return report


def _prepare_by_hand(project: Project, task: Task) -> None:
    """Refuses to build on old rows. A model that failed holds nothing back, nor one dataset the overview."""
    state, dataset = state_of(project), task.partition.dataset
    needed = state.pipeline.with_needs([task.step])
    for cause in state.awaited(task):
        if cause.step in needed or (dataset and state[cause].state != "failed"):
            why = state[cause].reason or "Another run is building it."
            raise AnnomapError(
                f"{cause.step.writes[0].name} is not up to date for {cause.partition}. {why}\n{remedy(task)}"
            )
    if dataset and state[task].has_new_files and not task.step.inputs and project.settings.schedule.watch:
        open_refresh(project, dataset)  # The sensor would have, had it seen the files first.
