"""What to run when nobody is watching: the policy behind the schedule and the sensor.

A refresh of a dataset is opened by the schedule or by a change to its files. It stays open, across
restarts, until every one of its steps is current and published.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from annomap_assets.engine.context import Context
from annomap_assets.engine.planning import Batch, ready_batches
from annomap_assets.engine.state import ProjectState, stored_provenance
from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task, short_hash
from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline
from annomap_assets.steps.status import needs_publishing, publish_project
from annomap_assets.store.schema import Partition

LONGEST_WAIT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Request:
    batch: Batch
    key: str
    """The same for the same work, until it is time to try that work again."""

    @classmethod
    def of(cls, project: Project, batch: Batch, work: object) -> Self:
        """The period keeps a run that dies before it can leave a note from being started on every tick."""
        period = time.time() // max(project.settings.schedule.retry_seconds, 1)
        return cls(
            batch, short_hash([batch.partition.names, [each.name for each in batch.steps], work, period])
        )


def open_refresh(project: Project, dataset: str, steps: Iterable[Step] = ()) -> None:
    """Of these steps, or else of all."""
    names = {step.name for step in steps or pipeline().steps} | _opened(project, dataset)
    write_text(_marker(project, dataset), " ".join(sorted(names)))


def _opened(project: Project, dataset: str) -> set[str]:
    try:
        names = _marker(project, dataset).read_text(encoding="utf-8").split()
        return set(names or (step.name for step in pipeline().steps))
    except FileNotFoundError:
        return set()


def _marker(project: Project, dataset: str) -> Path:
    return project.hidden / "refreshes" / dataset


class Refresher:
    def __init__(self, state: ProjectState) -> None:
        self.state, self.project, self.settings = state, state.project, state.project.settings.schedule
        self.being_written = {
            task.partition.dataset for task in state.tasks if self._has_file_being_written(task)
        }
        self._tasks = [task for task in state.tasks if task.partition.dataset not in self.being_written]

    def open_changed(self) -> None:
        """Where files have changed, or someone has read the new ones and left the rest out of date."""
        changed = (task for task in self._tasks if self.state[task].has_new_files or self._lost_rows(task))
        for dataset in {task.partition.dataset for task in changed} if self.settings.watch else ():
            if dataset and len(_opened(self.project, dataset)) < len(pipeline().steps):
                open_refresh(self.project, dataset)

    def _lost_rows(self, task: Task) -> bool:
        return self.state[task].stored is not None and not self.state.has_rows(task)

    def next_requests(self, busy: Collection[Partition]) -> list[Request]:
        """The runs to start for the open refreshes, given the partitions that have a run under way."""
        opened: dict[str | None, set[str]] = {
            each: _opened(self.project, each) for each in self.project.settings.datasets
        }
        datasets = {dataset for dataset, steps in opened.items() if dataset and steps}
        opened[None] = set().union(*opened.values())
        tasks = [task for task in self._tasks if task.step.name in opened[task.partition.dataset]]
        batches = ready_batches(self.state, [task for task in tasks if not self._is_resting(task)])
        if datasets and not (busy or batches):
            # The last run may have been killed as it published, or have found the disk full.
            if needs_publishing(self.state):
                publish_project(self.project)
            self._close(datasets - self.being_written, tasks)
        return [self._request(batch) for batch in batches if batch.partition not in busy]

    def _close(self, datasets: set[str], tasks: list[Task]) -> None:
        """A step of the whole project keeps them open if it failed, but not if it waits for another dataset."""
        if any(task.partition.dataset is None and self.state[task].state == "failed" for task in tasks):
            return
        unsettled = {task.partition.dataset for task in tasks if not self.state[task].is_settled}
        for dataset in datasets - unsettled:
            _marker(self.project, dataset).unlink(missing_ok=True)

    def _has_file_being_written(self, task: Task) -> bool:
        """By the time of the last change, which unlike the time of modification no copying tool can set."""
        try:
            paths = list(task.step.files(Context(self.project, task.partition)))
            stored = stored_provenance(task, self.state.catalog)
            if stored and len(paths) < len(stored.recipe.files):
                paths += {path.parent for path in paths}  # A tool may delete a file, and then write it anew.
            changes = [path.stat().st_ctime for path in paths]
        except (AnnomapError, OSError):
            return False  # The run will say what is missing.
        return any(time.time() - change < self.settings.settle_seconds for change in changes)

    def _is_resting(self, task: Task) -> bool:
        attempt = self.state[task].attempt
        if attempt is None:
            return False
        wait = min(self.settings.retry_seconds * 2 ** min(attempt.failures - 1, 20), LONGEST_WAIT_SECONDS)
        return bool((datetime.now(UTC) - attempt.at).total_seconds() < wait)

    def _request(self, batch: Batch) -> Request:
        states = [self.state[Task(step, batch.partition)] for step in batch.steps]
        work = [(each.fingerprint, str(each.stored and each.stored.written_at)) for each in states]
        return Request.of(self.project, batch, work)
