"""Bringing tables up to date in this process. The rest of the library runs steps through here alone."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

from annomap_assets.errors import AnnomapError
from annomap_assets.library.collector import collecting_rarely
from annomap_assets.library.keywords import naming_keywords, with_keyword_hint
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener, build_in_turn
from annomap_assets.steps.cache.settling import wait_until_written
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.steps.cache.task import Task, all_tasks, with_inputs
from annomap_assets.steps.context import Context
from annomap_assets.steps.growth import take_in_new
from annomap_assets.steps.ingest import annotations
from annomap_assets.steps.pipeline import PARTS, makers_of
from annomap_assets.steps.training import epoch_probabilities
from annomap_assets.store.files import Store
from annomap_assets.store.record import Provenance
from annomap_assets.store.schema import Partition, Scope, Table

QUIET_SECONDS = 2


class Update(Protocol):
    """Builds and publishes these tables, with whatever has fed them before. It starts no model that never ran."""

    def __call__(
        self,
        project: Project,
        tables: Iterable[Table],
        dataset: str | None = None,
        model: str | None = None,
        *,
        trains: bool = True,
    ) -> None: ...


def update_here(
    project: Project,
    tables: Iterable[Table],
    dataset: str | None = None,
    model: str | None = None,
    *,
    trains: bool = True,
) -> None:
    tasks = due_tasks(project, tables, dataset, model, trains)
    build(replace(project, will_train=any(task.step.trains_with for task in tasks)), tasks)
    publish_project(project)


def build(project: Project, tasks: Iterable[Task]) -> None:
    progress = _Progress()
    try:
        with naming_keywords(), collecting_rarely():
            build_in_turn(project, tasks, progress)
    finally:
        progress.show("")


def reader_of(project: Project, dataset: str, tables: Iterable[Table]) -> Context:
    """These tables of one dataset as they are stored, the way a step is given them."""
    catalog, partition = Store(project.folder).catalog(), Partition(dataset)
    return Context(project, partition, {table: catalog.current(table, [partition]) for table in tables})


def due_tasks(
    project: Project, tables: Iterable[Table], dataset: str | None, model: str | None, trains: bool
) -> list[Task]:
    """What an `Update` builds."""
    state = ProjectState(project)

    def has_run(task: Task) -> bool:
        return state[task].stored is not None

    # A tag is exported with the other tags of its question.
    members = project.settings.members_of(dataset or "").values()
    datasets = [each.question_name for each in members] or [*filter(None, [dataset])]
    tasks = select_tasks(project, datasets, [*filter(None, [model])], list(tables), trains, also=has_run)
    return [
        task
        for task in tasks
        if task.partition.model is None or has_run(Task(epoch_probabilities, task.partition))
    ]


def select_tasks(
    project: Project,
    datasets: Sequence[str] = (),
    models: Sequence[str] = (),
    tables: Sequence[Table] = (),
    training: bool = True,
    also: Callable[[Task], bool] = lambda _: False,
) -> list[Task]:
    """An empty list of datasets, models or tables stands for all. `also` picks among the optional inputs."""
    chosen = {None, *project.settings.datasets_in(*datasets)}
    subjects = filter(None, (PARTS[table].of for table in tables))
    tasks = (
        with_inputs(project, all_tasks(project, makers_of([*tables, *subjects])), also)
        if tables
        else all_tasks(project)
    )
    return [
        task
        for task in tasks
        if (training or task.step.scope is not Scope.MODEL)
        and (not datasets or task.partition.dataset in chosen)
        and (not models or task.partition.model in (None, *models))
    ]


def _to_stderr(message: str) -> None:
    print("".join(filter(str.isprintable, message)), file=sys.stderr)


def with_new_datasets(project: Project, names: Sequence[str] = ()) -> Project:
    """After these studies, or all, have taken in the tags and questions that their changed files bring."""
    settings = project.settings
    chosen = settings.datasets_in(*(names or settings.studies))
    for study in settings.studies.keys() & {settings.names_of(each)[0] for each in chosen}:
        task = Task(annotations, Partition(settings.datasets_in(study)[0]))
        if ProjectState(project)[task].has_new_files:
            with suppress(AnnomapError):  # The step will say so.
                wait_until_written(
                    project, partial(annotations.files, Context(project, task.partition)), _to_stderr
                )
                take_in_new(project, study, _to_stderr)
    return replace(project, settings=Project.load(project.folder).settings)


class _Progress(Listener):
    """One line that is written over, which a notebook shows as a terminal does. Quick work shows none."""

    def __init__(self) -> None:
        self._next, self._width = time.monotonic() + QUIET_SECONDS, 0

    def started(self, task: Task) -> None:
        self.show(str(task))

    def progressed(self, what: str, done: int, total: int) -> None:
        self.show(f"{what}: {done:,} of {total:,}")

    def finished(self, task: Task, made: Provenance) -> None:
        # Those about the reading were given when the votes were added.
        for message in made.warnings if task.step is not annotations else ():
            warnings.warn(with_keyword_hint(message), stacklevel=6)

    def show(self, line: str) -> None:
        if time.monotonic() >= self._next if line else self._width:
            print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self._next, self._width = time.monotonic() + (0.5 if sys.stderr.isatty() else 2), len(line)
