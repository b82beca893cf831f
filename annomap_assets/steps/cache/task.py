"""One step on one partition, and what its result would depend on."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_jsonable_python

from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.versions import code_version
from annomap_assets.steps.context import Context
from annomap_assets.steps.pipeline import STEPS, makers_of
from annomap_assets.steps.step import Step
from annomap_assets.store.catalog import Catalog, folder_of
from annomap_assets.store.disk import file_hash
from annomap_assets.store.record import Recipe
from annomap_assets.store.schema import Partition, Scope, Table


def partitions_of(project: Project, scope: Scope, within: Partition) -> list[Partition]:
    """Those that annomap.toml asks for, and that hold `within` or lie in it."""
    if scope is Scope.PROJECT:
        return [Partition()]
    datasets = list(project.settings.datasets) if within.dataset is None else [within.dataset]
    if scope is Scope.DATASET:
        return [Partition(dataset) for dataset in datasets]
    pairs = (Partition(dataset, model) for dataset in datasets for model in project.models_of(dataset))
    return [partition for partition in pairs if within.model in (None, partition.model)]


@dataclass(frozen=True)
class Task:
    step: Step
    partition: Partition

    def __str__(self) -> str:
        return f"{self.partition}: {self.step.name}"

    @property
    def place(self) -> Path:
        """Its own name under the folders for locks, attempts and work in progress."""
        return folder_of(self.partition) / self.step.name

    def used(self, project: Project, tables: Iterable[Table]) -> list[Table]:
        """Those of these inputs that the partition depends on."""
        unused = set(self.step.unused(Context(project, self.partition)))
        return [table for table in tables if table not in unused]

    def upstream(self, project: Project, tables: Iterable[Table]) -> Iterator["Task"]:
        """The tasks that make these of its inputs."""
        for maker in makers_of(self.used(project, tables)):
            for partition in partitions_of(project, maker.scope, self.partition):
                yield Task(maker, partition)

    def context(self, project: Project, catalog: Catalog) -> Context:
        inputs = {
            table: catalog.current(table, partitions_of(project, table.scope, self.partition))
            for table in self.used(project, self.step.inputs)
        }
        return Context(project, self.partition, inputs)

    def recipe(self, ctx: Context) -> Recipe:
        columns = [
            (table.name, column.name, column.type) for table in self.step.writes for column in table.columns
        ]
        # A scratch project never meets other code, and importing a log trains nothing.
        sources = self.step.trains_with if self.step.trains_with and not ctx.model.log else ()
        code = "" if ctx.project.is_scratch else code_version(*sources)
        return Recipe(
            code=f"{code}-{short_hash([*columns, *ctx.left_empty(self.step.writes).items()])}",
            settings=to_jsonable_python(self.step.settings(ctx)),
            files={
                ctx.anonymized(_name_in(ctx.project, path)): file_hash(path) for path in self.step.files(ctx)
            },
            inputs={file.key: file.record.digest for files in ctx.inputs.values() for file in files},
        )


def all_tasks(project: Project, steps: Iterable[Step] = STEPS) -> list[Task]:
    """In an order in which they can run."""
    return [Task(step, each) for step in steps for each in partitions_of(project, step.scope, Partition())]


def with_inputs(
    project: Project, tasks: Iterable[Task], also: Callable[[Task], bool] = lambda _: False
) -> list[Task]:
    """These tasks and all that they need, in running order. `also` picks among those that they can do without."""
    found, ordered = set(tasks), all_tasks(project)
    for task in filter(found.__contains__, reversed(ordered)):
        found.update(task.upstream(project, task.step.reads))
        found.update(filter(also, task.upstream(project, task.step.if_present)))
    return [task for task in ordered if task in found]


def fingerprint(recipe: Recipe) -> str:
    return short_hash(recipe.model_dump())


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _name_in(project: Project, path: Path) -> str:
    """Relative where it can be, so that moving the project changes nothing."""
    return str(path.relative_to(project.folder) if path.is_relative_to(project.folder) else path)
