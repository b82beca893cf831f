"""Bringing a selection of tasks up to date by Dagster runs, and publishing them."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from annomap_assets.cli.aside import ENCODING, Aside, half_the_cores, partition_to_set_aside
from annomap_assets.cli.parallel import share, usual_jobs
from annomap_assets.cli.terminal import Terminal
from annomap_assets.errors import AnnomapError
from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.library.building import due_tasks
from annomap_assets.orchestration.due import Run, is_void, ready_runs
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.cache.unchanged import is_as_published
from annomap_assets.steps.consensus import consensus
from annomap_assets.steps.erasing import ui_records_to_erase
from annomap_assets.steps.labels import agreement_levels
from annomap_assets.steps.pipeline import STAGES
from annomap_assets.steps.report import report
from annomap_assets.steps.studies import overview, study_annotators
from annomap_assets.steps.training import epoch_probabilities
from annomap_assets.store.disk import naming_a_full_disk
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.votes import ITEMS

if TYPE_CHECKING:
    from annomap_assets.orchestration.command import CommandRuns

FIRST_PUBLISHED = (
    "The votes and their agreement can be queried now. All that reads the texts is still to come."
)
SECOND_PUBLISHED = "All that needs no model can be read and queried now. The data maps are still to come."


def refresh(
    project: Project, tasks: Sequence[Task], forced: Collection[Task] = (), jobs: int | None = None
) -> None:
    """Builds all that can be built, publishes it, and then raises if anything failed."""
    project = replace(project, will_train=any(task.step.trains_with for task in tasks))
    with naming_a_full_disk(project.folder), Refresh(project, forced, jobs) as running:
        for dataset in project.settings.datasets:
            AuditFiles(project, dataset).move_into_view()
        if forced or not is_as_published(project, tasks):
            running.build_all(tasks)
            running.publish()
        if not running.has_built:
            running.console.print("Everything is up to date.")
    if running.failures:
        raise AnnomapError("\n\n".join(f"{task} failed.\n{why}" for task, why in running.failures.items()))


def update(
    project: Project,
    tables: Iterable[Table],
    dataset: str | None = None,
    model: str | None = None,
    *,
    trains: bool = True,
) -> None:
    """Builds and publishes these tables, with whatever has fed them before. It starts no model that never ran."""
    refresh(project, due_tasks(project, tables, dataset, model, trains))


class Refresh(Terminal):
    """Before each slow stage it publishes what needs none of it, to be read meanwhile."""

    def __init__(self, project: Project, forced: Collection[Task], jobs: int | None) -> None:
        super().__init__()
        self.project, self._forced, self._jobs = project, forced, jobs
        self._aside: Aside | None = None
        self.has_built = self._has_published = False

    @cached_property
    def runs(self) -> "CommandRuns":
        """Only a command with work to do waits for Dagster to load."""
        from annomap_assets.orchestration.command import CommandRuns

        return CommandRuns(self.project, self)

    def build_all(self, tasks: Sequence[Task]) -> None:
        if not self._forced and (partition := partition_to_set_aside(self.project, tasks, self._jobs)):
            self._aside = Aside(self.project, partition)
        try:
            for stage in STAGES:
                self.build([task for task in tasks if task.step in stage], tasks)
        finally:
            if self._aside:
                self._aside.process.terminate()

    def build(self, tasks: Sequence[Task], everything: Sequence[Task] = ()) -> None:
        state = ProjectState(self.project)
        runs = ready_runs(state, tasks, self._forced)
        self.has_built |= bool(runs)
        if any(task.step is report for task in everything) and any(_trains(state, run) for run in runs):
            for step in (report, study_annotators, overview):
                self.build([task for task in everything if task.step is step])
            self.publish(SECOND_PUBLISHED)
        if (aside := self._aside) and aside.task in tasks:
            with half_the_cores() if aside.process.is_alive() else nullcontext():
                self._carry_out([run for run in runs if run.partition != aside.task.partition])
            tried = [aside.task] if aside.finish(self) else []
            rest = [task for task in tasks if task.partition == aside.task.partition and task not in tried]
            runs = ready_runs(ProjectState(self.project), rest)
        self._carry_out(runs)

    def _carry_out(self, runs: Sequence[Run]) -> None:
        if (jobs := self._jobs or usual_jobs(self.project, runs)) > 1 and len(runs) > 1:
            forced = [Run(task.partition, (task.step.name,)) for task in self._forced]
            for done, failures in enumerate(share(self.project, runs, forced, jobs), 1):
                self.failures |= failures
                self.progressed("Datasets", done, len({run.partition.dataset for run in runs}))
        elif runs:
            self.runs.carry_out(runs, self._forced)

    def started(self, task: Task) -> None:
        if task.step is consensus and not self._has_published:
            ctx = task.context(self.project, ProjectState(self.project).catalog)
            if ctx.encoder != "none" and ctx.scan(ITEMS).select(pl.col("text").count()).collect().item():
                self.publish(FIRST_PUBLISHED)
        super().started(task)
        if self._aside and task.partition.dataset == self._aside.task.partition.dataset:
            if task.step is agreement_levels:
                self._aside.begin()
            elif task.step is consensus:
                self._aside.wait_for(ENCODING, self)

    def publish(self, *message: str) -> None:
        self._has_published = True
        for line in (*publish_project(self.project), *message):
            self.console.print(line)
        if not message:
            erase_ui_records(self.project)


def _trains(state: ProjectState, run: Run) -> bool:
    first = run.tasks[0]
    is_training = first.step is epoch_probabilities and not is_void(state, first)
    return is_training and not first.context(state.project, state.catalog).model.log


def erase_ui_records(project: Project) -> None:
    """A cluster's records may be out of this command's reach, so its sensor erases them."""
    if not project.settings.cluster and any(ui_records_to_erase(project).glob("*")):
        from annomap_assets.orchestration.erasing import erase_records
        from annomap_assets.orchestration.instance import open_instance

        with open_instance(project) as instance:
            erase_records(project, instance)
