"""What to run when nobody is watching: the policy behind the schedule and the sensor.

A refresh of a dataset is opened by the schedule or by a change to its files. It stays open, across
restarts, until every one of its steps is current and published.
"""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.due import Run, ready_runs, without_skipped
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener
from annomap_assets.steps.cache.state import ProjectState, stored_provenance
from annomap_assets.steps.cache.status import needs_publishing, publish_project
from annomap_assets.steps.cache.task import Task, short_hash
from annomap_assets.steps.context import Context
from annomap_assets.store.schema import Partition

LONGEST_WAIT_SECONDS = 24 * 3600
MOST_RUNS = 12
"""Under way at once. The daemon takes about a second to submit each."""
_UNTRAINED = "without models"


def open_refresh(project: Project, dataset: str, *, trains: bool = True) -> None:
    if trains or not _marker(project, dataset).exists():
        write_text(_marker(project, dataset), "" if trains else _UNTRAINED)


def _marker(project: Project, dataset: str) -> Path:
    return project.hidden / "refreshes" / dataset


class Refresher:
    def __init__(self, state: ProjectState) -> None:
        self.state, self.project, self.settings = state, state.project, state.project.settings.schedule
        waiting = filter(self._has_file_being_written, state.tasks)
        self.being_written = {task.partition.dataset for task in waiting}
        self._tasks = [task for task in state.tasks if task.partition.dataset not in self.being_written]

    def open_changed(self) -> None:
        """Where files have changed, or someone has read the new ones and left the rest out of date."""
        changed = (task for task in self._tasks if self.state[task].has_new_files or self._lost_rows(task))
        for dataset in {task.partition.dataset for task in changed} if self.settings.watch else ():
            if dataset:
                open_refresh(self.project, dataset)

    def _lost_rows(self, task: Task) -> bool:
        return self.state[task].stored is not None and not self.state.has_rows(task)

    def next_runs(self, busy: Collection[Partition]) -> dict[Run, str]:
        """The runs to start for the open refreshes, each with its key, given the partitions with one under way."""
        markers = (_marker(self.project, dataset) for dataset in self.project.settings.datasets)
        trains = {
            each.name: each.read_text(encoding="utf-8") != _UNTRAINED for each in markers if each.exists()
        }
        if not trains:
            return {}
        tasks = [
            task
            for task in self._tasks
            if (dataset := task.partition.dataset) is None
            or (dataset in trains and (trains[dataset] or task.partition.model is None))
        ]
        ready = ready_runs(self.state, [task for task in tasks if not self._is_resting(task)])
        if not (busy or ready):
            # The last run may have been killed as it published, or have found the disk full.
            if needs_publishing(self.state):
                publish_project(self.project)
            self._close(trains.keys() - self.being_written, tasks)
        free = [run for run in ready if run.partition not in busy][: max(0, MOST_RUNS - len(busy))]
        runs = (without_skipped(self.project, run, Listener()) for run in free)
        return {run: self._key(run) for run in runs if run}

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

    def _key(self, run: Run) -> str:
        """The same for the same work, until it is time to try again a run that died before it left a note."""
        states = [self.state[task] for task in run.tasks]
        work = [(each.fingerprint, str(each.stored and each.stored.written_at)) for each in states]
        period = time.time() // max(self.settings.retry_seconds, 1)
        return short_hash([run.partition.names, run.steps, work, period])
