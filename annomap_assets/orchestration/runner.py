"""The one resource of every run: it opens the project, and publishes when the run ends."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg

from annomap_assets.engine.execution import Outcome, execute
from annomap_assets.engine.listener import Listener
from annomap_assets.engine.status import publish_project
from annomap_assets.engine.task import Task
from annomap_assets.orchestration.liveness import alive
from annomap_assets.project.folder import Project

PROGRESS_LOG_SECONDS = 15


@dataclass
class StepRunner:
    folder: Path
    listener: Listener = field(default_factory=Listener)
    forced: Collection[Task] = ()

    def run(self, task: Task, log: Callable[[str], None]) -> Outcome | None:
        """None for a model that is not meant for the dataset."""
        project = Project.load(self.folder)
        if not project.asks_for(*task.partition.names):
            log(f"annomap.toml does not ask for {task.partition}.")
            return None
        self.listener.started(task)
        try:
            outcome = execute(project, task, self._both(log), self._progress(log), task in self.forced)
        except Exception as error:
            self.listener.failed(task, error)
            raise
        self.listener.finished(task, outcome)
        return outcome

    def as_resource(self, publishes: bool = True) -> dg.ResourceDefinition:
        def open_for_run(context: dg.InitResourceContext) -> Iterator[StepRunner]:
            with alive(self.folder, context.run):
                try:
                    yield self
                finally:
                    # Not an asset, since one failed model would then block it.
                    for notice in publish_project(Project.load(self.folder)) if publishes else []:
                        self._both(context.log.warning if context.log else print)(notice)

        return dg.ResourceDefinition(open_for_run, description="The project folder and its store.")

    def _both(self, log: Callable[[str], None]) -> Callable[[str], None]:
        def say(message: str) -> None:
            log(message)
            self.listener.said(message)

        return say

    def _progress(self, log: Callable[[str], None]) -> Callable[[str, int, int], None]:
        last_logged = time.monotonic()

        def report(what: str, done: int, total: int) -> None:
            nonlocal last_logged
            self.listener.progressed(what, done, total)
            if time.monotonic() - last_logged >= PROGRESS_LOG_SECONDS:
                last_logged = time.monotonic()
                log(f"{what}: {done:,} of {total:,}")

        return report
