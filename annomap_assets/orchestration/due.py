"""Which runs are due. The command, the schedule and the sensor all ask this."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener, build_in_turn, why_skipped
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.pipeline import STAGES, STEPS
from annomap_assets.store.schema import Partition

_STAGE = {step: number for number, steps in enumerate(STAGES) for step in steps}


@dataclass(frozen=True)
class Run:
    partition: Partition
    steps: tuple[str, ...]

    @property
    def tasks(self) -> list[Task]:
        return [Task(step, self.partition) for step in STEPS if step.name in self.steps]


def ready_runs(state: ProjectState, wanted: Iterable[Task], forced: Collection[Task] = ()) -> list[Run]:
    """Those that wait for no other. `wanted` is in running order."""
    due: set[Task] = set()
    runs: dict[tuple[Partition, int], list[str]] = defaultdict(list)
    waiting = set()
    for task in wanted:
        feeders = due.intersection(task.upstream(state.project, task.step.inputs))
        if (task in forced or feeders or state[task].has_changed) and due.issuperset(state.lacking(task)):
            due.add(task)
            runs[run := (task.partition, _STAGE[task.step])].append(task.step.name)
            if any(_STAGE[each.step] != _STAGE[task.step] for each in feeders):
                waiting.add(run)
    return [Run(run[0], tuple(steps)) for run, steps in runs.items() if run not in waiting]


def without_skipped(project: Project, run: Run, listener: Listener) -> Run | None:
    """Stores the first steps as skipped while they plainly do not apply, so that no run is made for nothing."""
    for done, task in enumerate(run.tasks):
        if not is_void(ProjectState(project), task):
            return Run(run.partition, run.steps[done:])
        build_in_turn(project, [task], listener)
    return None


def is_void(state: ProjectState, task: Task) -> bool:
    if state.lacking(task):
        return False
    ctx = task.context(state.project, state.catalog)
    return all(why_skipped(task, ctx, part) for part in task.step.parts if part.of not in task.step.writes)
