"""Building a selection of tasks in this process, and publishing them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import polars as pl

from annomap_assets.cli.parallel import Builder, builder
from annomap_assets.cli.terminal import Terminal
from annomap_assets.engine.context import Context
from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.task import Task
from annomap_assets.engine.unchanged import is_as_published
from annomap_assets.errors import AnnomapError
from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.library.building import due_tasks
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline, state_of
from annomap_assets.steps.consensus import consensus, hidden_votes
from annomap_assets.steps.erasing import ui_records_to_erase
from annomap_assets.steps.labels import silhouettes
from annomap_assets.steps.operations import refresh_history
from annomap_assets.steps.status import publish_project
from annomap_assets.steps.training import epoch_probabilities
from annomap_assets.store.disk import naming_a_full_disk
from annomap_assets.store.schema import Scope, Table
from annomap_assets.store.tables.votes import ITEMS

ENCODING = (consensus, hidden_votes, silhouettes)
FIRST_PUBLISHED = (
    "The votes and their agreement can be queried now. All that reads the texts is still to come."
)
SECOND_PUBLISHED = "All that needs no model can be read and queried now. The data maps are still to come."


def refresh(
    project: Project, tasks: Sequence[Task], forced: Collection[Task] = (), jobs: int | None = None
) -> None:
    """Builds all that can be built, publishes it, and then raises if anything failed."""
    project = replace(project, will_train=any(task.step.trains for task in tasks))
    with naming_a_full_disk(project.folder), Terminal() as terminal:
        for dataset in project.settings.datasets:
            AuditFiles(project, dataset).move_into_view()
        state, is_published = state_of(project), is_as_published(project, pipeline(), tasks)
        tasks = [] if is_published and not forced else state.affected(tasks, set(forced))
        if not tasks:
            terminal.console.print("Everything is up to date.")
            if not is_published:
                _publish(project, terminal)
            return
        with builder(state, tasks, jobs) as building:
            _build(project, building, tasks, set(forced), terminal)
        _publish(project, terminal)
    if terminal.failures:
        raise AnnomapError(
            "\n\n".join(f"{task} failed.\n{message}" for task, message in terminal.failures.items())
        )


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


def _build(
    project: Project, building: Builder, tasks: Sequence[Task], forced: set[Task], terminal: Terminal
) -> None:
    """Before each slow stage, what needs none of it is built and published, to be read meanwhile."""

    def build(chosen: Iterable[Task]) -> None:
        due = [task for task in chosen if task not in terminal.failures]
        building.build(due, terminal, forced)
        forced.difference_update(due)

    def has_texts_due(chosen: Iterable[Task]) -> bool:
        state = state_of(project)
        due = (task for task in chosen if task in forced or state[task].has_changed)
        return any(not state.lacking(task) and _has_texts(state, task) for task in due)

    first = [task for task in tasks if pipeline().phases[task.step] == 0]
    slow = {each for step in ENCODING for each in (step, *pipeline().downstream(step))}
    build(task for task in first if task.step not in slow)
    if has_texts_due(
        task for task in first if task.step in ENCODING and Context(project, task.partition).encoder != "none"
    ):
        _publish(project, terminal)
        terminal.console.print(FIRST_PUBLISHED)
    build(first)
    if has_texts_due(task for task in tasks if task.step is epoch_probabilities):
        # The history would count the figures so far as a refresh of their own.
        build(
            task for task in tasks if task.step.scope is not Scope.MODEL and task.step is not refresh_history
        )
        _publish(project, terminal)
        terminal.console.print(SECOND_PUBLISHED)
    build(tasks)


def _has_texts(state: ProjectState, task: Task) -> bool:
    """Without any, there is no slow stage to wait for."""
    texts = task.context(state.project, state.catalog).scan(ITEMS).select(pl.col("text").is_not_null().any())
    return bool(texts.collect().item())


def _publish(project: Project, terminal: Terminal) -> None:
    for notice in publish_project(project):
        terminal.console.print(notice)
    erase_ui_records(project)


def erase_ui_records(project: Project) -> None:
    """A cluster's records may be out of this command's reach, so its sensor erases them."""
    if not project.settings.cluster and any(ui_records_to_erase(project).glob("*")):
        from annomap_assets.orchestration.erasing import erase_records
        from annomap_assets.orchestration.instance import open_instance

        with open_instance(project) as instance:
            erase_records(project, instance)
