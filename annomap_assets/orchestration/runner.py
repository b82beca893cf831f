"""The one resource of every run: it runs each step on the project, and publishes when the run ends."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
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


@dataclass
class StepRunner:
    folder: Path

    def run(self, project: Project, task: Task, log: Callable[[str], None], is_planned: bool) -> Outcome:
        """A task that was picked by hand, and not planned, may have inputs that are out of date."""
        if not is_planned:
            _prepare_by_hand(project, task)
        return execute(project, task, log, _progress(log))

    def as_resource(self) -> dg.ResourceDefinition:
        def open_for_run(context: dg.InitResourceContext) -> Iterator[StepRunner]:
            with alive(self.folder, context.run):
                try:
                    yield self
                finally:
                    self._publish(context.log.warning if context.log else print)

        return dg.ResourceDefinition(open_for_run, description="The project folder and its store.")

    def _publish(self, log: Callable[[str], None]) -> None:
        """Not an asset, since one failed model would then block it."""
        project = None
        with suppress(AnnomapError):  # The steps have said what is wrong with the settings.
            project = Project.load(self.folder)
        for notice in publish_project(project) if project else []:
            log(notice)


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
