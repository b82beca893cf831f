"""Building a selection of tasks in this process, one Dagster run after another."""

from collections.abc import Collection, Sequence
from contextlib import closing

from annomap_assets.cli.terminal import Terminal
from annomap_assets.engine.planning import ready_batches
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_assets.steps.status import publish_project
from annomap_assets.store.disk import naming_a_full_disk


def refresh(project: Project, tasks: Sequence[Task], forced: Collection[Task] = ()) -> None:
    """Builds all that can be built, publishes it, and then raises if anything failed."""
    with naming_a_full_disk(project.folder), Terminal() as terminal:
        if ready_batches(state_of(project), tasks, forced):
            _run_batches(project, tasks, forced, terminal)
        else:
            terminal.console.print("Everything is up to date.")
        _publish(project, terminal)
    if terminal.failures:
        raise AnnomapError(
            "\n\n".join(f"{task} failed.\n{message}" for task, message in terminal.failures.items())
        )


def _run_batches(
    project: Project, tasks: Sequence[Task], forced: Collection[Task], terminal: Terminal
) -> None:
    # Dagster takes longer to import than a refresh with nothing to do takes in all.
    from annomap_assets.orchestration.headless import Headless

    with closing(Headless(project, terminal, forced)) as headless:
        while batches := ready_batches(
            state_of(project), [t for t in tasks if t not in terminal.attempted], forced
        ):
            if any(step.trains for step in batches[0].steps):
                _publish(project, terminal)  # What is there can be queried while a model trains.
            before = len(terminal.attempted), len(terminal.failures)
            errors = headless.run(batches[0])
            if len(terminal.attempted) == before[0] or (errors and len(terminal.failures) == before[1]):
                raise AnnomapError(f"The run of {batches[0].partition} failed.\n" + "\n".join(errors))


def _publish(project: Project, terminal: Terminal) -> None:
    for notice in publish_project(project):
        terminal.console.print(notice)
