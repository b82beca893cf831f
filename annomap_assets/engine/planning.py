"""Which runs to start next. The schedule and the sensor follow this."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task
from annomap_assets.store.schema import Partition


@dataclass(frozen=True)
class Batch:
    """What one Dagster run does."""

    partition: Partition
    steps: list[Step]


def ready_batches(state: ProjectState, wanted: Iterable[Task]) -> list[Batch]:
    """The runs that can start now. `wanted` is in running order, without the tasks that were given up on."""
    due: set[Task] = set()
    groups: dict[tuple[Partition, int], list[Step]] = defaultdict(list)
    waiting = set()
    for task in wanted:
        group = _group_of(state, task)
        feeders = [each for each in state.upstream(task, task.step.inputs) if each in due]
        if (state[task].has_changed or feeders) and due.issuperset(state.lacking(task)):
            due.add(task)
            groups[group].append(task.step)
            if any(_group_of(state, each) != group for each in feeders):
                waiting.add(group)
    return [Batch(group[0], steps) for group, steps in groups.items() if group not in waiting]


def _group_of(state: ProjectState, task: Task) -> tuple[Partition, int]:
    return task.partition, state.pipeline.phases[task.step]
