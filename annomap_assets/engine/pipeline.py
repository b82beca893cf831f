"""A set of steps: which one makes each table, and the order in which they can run."""

from collections.abc import Callable, Iterable, Iterator
from graphlib import TopologicalSorter

from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task, partitions_of
from annomap_assets.project.folder import Project
from annomap_assets.store.schema import Partition, Table


class Pipeline:
    def __init__(self, steps: Iterable[Step]) -> None:
        self._makers = {table: step for step in steps for table in step.writes}
        feeders = {step: self.makers_of(step.inputs) for step in self._makers.values()}
        # Steps with different partitions cannot share a run, so each change of scope starts a new phase.
        self.phases: dict[Step, int] = {}
        for step in TopologicalSorter(feeders).static_order():
            after = (self.phases[each] + (each.scope != step.scope) for each in feeders[step])
            self.phases[step] = max(after, default=0)
        self.steps = sorted(self.phases, key=self.phases.__getitem__)

    def makers_of(self, tables: Iterable[Table]) -> list[Step]:
        return list(dict.fromkeys(self._makers[table] for table in tables if table in self._makers))

    def with_needs(self, wanted: Iterable[Step]) -> set[Step]:
        """These steps, and all that they cannot run without."""
        return {each for step in wanted for each in (step, *self.with_needs(self.makers_of(step.reads)))}

    def with_inputs(self, wanted: Iterable[Step], is_read: Callable[[Table], bool]) -> set[Step]:
        """These steps, and all that feed them through such tables, whether or not they could do without."""
        found = set(wanted)
        for step in reversed(self.steps):
            if step in found:
                found.update(self.makers_of(filter(is_read, step.inputs)))
        return found

    def downstream(self, first: Step) -> list[Step]:
        """The steps that read what this one writes, however indirectly."""
        found = [first]
        for step in self.steps:
            if not set(self.makers_of(step.inputs)).isdisjoint(found):
                found.append(step)
        return found[1:]

    def tasks(self, project: Project) -> list[Task]:
        """In an order in which they can run."""
        return [
            Task(step, each)
            for step in self.steps
            for each in partitions_of(project, step.scope, Partition())
        ]

    def upstream(self, project: Project, task: Task, tables: Iterable[Table]) -> Iterator[Task]:
        """The tasks that make these inputs of the task."""
        for maker in self.makers_of(task.used(project, tables)):
            for partition in partitions_of(project, maker.scope, task.partition):
                yield Task(maker, partition)
