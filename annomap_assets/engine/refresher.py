"""What to run when nobody is watching: the policy behind the schedule and the sensor.

A refresh of a dataset is opened by the schedule or by a change to its files. It stays open, across
restarts, until every one of the dataset's steps is current and published.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from annomap_assets.engine.context import Context
from annomap_assets.engine.planning import Batch, ready_batches
from annomap_assets.engine.state import ProjectState, stored_provenance
from annomap_assets.engine.status import needs_publishing, publish_project
from annomap_assets.engine.task import Task, all_tasks, short_hash
from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.store.schema import Partition

LONGEST_WAIT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Request:
    batch: Batch
    key: str
    """The same for the same work, until it is time to try that work again."""


class Refresher:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = project.settings.schedule
        self.survey = ProjectState(project)
        self._open = project.hidden / "refreshes"
        tasks = all_tasks(project)
        self.being_written = {task.partition.dataset for task in tasks if self._has_file_being_written(task)}
        self._tasks = [task for task in tasks if task.partition.dataset not in self.being_written]

    def open(self, datasets: Iterable[str]) -> None:
        for dataset in datasets:
            write_text(self._open / dataset, "")

    def open_changed(self) -> None:
        if self.settings.watch:
            changed = {task.partition.dataset for task in self._tasks if self.survey[task].has_new_files}
            self.open(dataset for dataset in changed if dataset and not (self._open / dataset).exists())

    def next_requests(self, busy: Collection[Partition]) -> list[Request]:
        """The runs to start for the open refreshes, given the partitions that have a run under way."""
        datasets = {dataset for dataset in self.project.settings.datasets if (self._open / dataset).exists()}
        tasks = [task for task in self._tasks if datasets and task.partition.dataset in (None, *datasets)]
        batches = ready_batches(self.survey, [task for task in tasks if not self._is_resting(task)])
        if datasets and not (busy or batches):
            # The last run may have been killed as it published, or have found the disk full.
            if needs_publishing(self.survey):
                publish_project(self.project)
            self._close(datasets - self.being_written, tasks)
        return [Request(batch, self._key(batch)) for batch in batches if batch.partition not in busy]

    def _close(self, datasets: set[str], tasks: list[Task]) -> None:
        """A step of the whole project keeps them open if it failed, but not if it waits for another dataset."""
        if any(task.partition.dataset is None and self.survey[task].state == "failed" for task in tasks):
            return
        unsettled = {task.partition.dataset for task in tasks if not self.survey[task].is_settled}
        for dataset in datasets - unsettled:
            (self._open / dataset).unlink(missing_ok=True)

    def _has_file_being_written(self, task: Task) -> bool:
        """By the time of the last change, which unlike the time of modification no copying tool can set."""
        try:
            paths = list(task.step.files(Context(self.project, task.partition)))
            stored = stored_provenance(task, self.survey.catalog)
            if stored and len(paths) < len(stored.recipe.files):
                paths += {path.parent for path in paths}  # A tool may delete a file, and then write it anew.
            changes = [path.stat().st_ctime for path in paths]
        except (AnnomapError, OSError):
            return False  # The run will say what is missing.
        return any(time.time() - change < self.settings.settle_seconds for change in changes)

    def _is_resting(self, task: Task) -> bool:
        attempt = self.survey[task].attempt
        if attempt is None:
            return False
        wait = min(self.settings.retry_seconds * 2 ** min(attempt.failures - 1, 20), LONGEST_WAIT_SECONDS)
        return bool((datetime.now(UTC) - attempt.at).total_seconds() < wait)

    def _key(self, batch: Batch) -> str:
        """The period keeps a run that dies before it can leave a note from being started on every tick."""
        findings = [self.survey[Task(step, batch.partition)] for step in batch.steps]
        work = [(each.fingerprint, str(each.stored and each.stored.written_at)) for each in findings]
        period = time.time() // max(self.settings.retry_seconds, 1)
        return short_hash([batch.partition.names, [step.name for step in batch.steps], work, period])
