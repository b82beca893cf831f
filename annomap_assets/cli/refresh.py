"""Building a selection of tasks in this process, and publishing them."""

from collections.abc import Collection, Sequence

from annomap_assets.cli.terminal import Terminal
from annomap_assets.engine.execution import execute_due
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline, state_of
from annomap_assets.steps.status import publish_project
from annomap_assets.store.disk import naming_a_full_disk
from annomap_assets.store.schema import Scope


def refresh(project: Project, tasks: Sequence[Task], forced: Collection[Task] = ()) -> None:
    """Builds all that can be built, publishes it, and then raises if anything failed."""
    with naming_a_full_disk(project.folder), Terminal() as terminal:
        state = state_of(project)
        if not forced and all(state[task].is_settled for task in tasks):
            terminal.console.print("Everything is up to date.")
            _publish(project, terminal)
            return
        if any(task.step.trains and (task in forced or not state[task].is_settled) for task in tasks):
            # What needs no model can be read and queried while one trains.
            first = [
                task
                for task in tasks
                if task.step.scope is not Scope.MODEL and not task.step.writes[0].accumulates
            ]
            execute_due(project, pipeline(), first, terminal, forced)
            _publish(project, terminal)
            tasks, forced = (
                [task for task in tasks if task not in terminal.failures],
                set(forced) - set(first),
            )
        execute_due(project, pipeline(), tasks, terminal, forced)
        _publish(project, terminal)
    if terminal.failures:
        raise AnnomapError(
            "\n\n".join(f"{task} failed.\n{message}" for task, message in terminal.failures.items())
        )


def _publish(project: Project, terminal: Terminal) -> None:
    for notice in publish_project(project):
        terminal.console.print(notice)
