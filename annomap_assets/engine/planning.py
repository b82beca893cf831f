"""Which runs to start next. The command line and the sensor both follow this."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annomap_assets.engine.registry import phase_of
from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task
from annomap_assets.store.schema import Partition


@dataclass(frozen=True)
class Batch:
    """What one Dagster run does."""

    partition: Partition
    steps: list[Step]


def ready_batches(survey: ProjectState, wanted: Iterable[Task], forced: Collection[Task] = ()) -> list[Batch]:
    """The runs that can start now. `wanted` is in running order, without the tasks that were given up on."""
    project = survey.project
    due: set[Task] = set()
    groups: dict[tuple[Partition, int], list[Step]] = defaultdict(list)
    waiting = set()
    for task in wanted:
        finding = survey[task]
        feeders = [each for each in task.upstream(project, task.step.inputs) if each in due]
        has_changed = task in forced or not (finding.is_settled or finding.waits)
        if (has_changed or feeders) and _can_have_inputs(survey, task, due):
            due.add(task)
            groups[_group_of(task)].append(task.step)
            if any(_group_of(each) != _group_of(task) for each in feeders):
                waiting.add(_group_of(task))
    return [Batch(group[0], steps) for group, steps in groups.items() if group not in waiting]


def _group_of(task: Task) -> tuple[Partition, int]:
    return task.partition, phase_of(task.step)


def _can_have_inputs(survey: ProjectState, task: Task, due: set[Task]) -> bool:
    """A step that gathers several partitions makes do with those that exist."""
    return all(
        each in due or survey.catalog.current(each.step.writes[0], [each.partition])
        for each in task.upstream(survey.project, list(task.step.reads))
        if len(each.partition.names) <= len(task.partition.names)
    )
