"""annomap status"""

from collections import defaultdict
from pathlib import Path

import click

from annomap_assets.cli.summary import no_dataset
from annomap_assets.cli.text import print_table, printable
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.status import needs_publishing
from annomap_assets.steps.cache.task import Task
from annomap_assets.store.schema import Partition
from annomap_assets.store.snapshots import Snapshots

WORST_FIRST = ("failed", "running", "stale", "current", "skipped")


@click.command("status")
@click.option(
    "--all", "each_step", is_flag=True, help="A line for every step, not just each dataset and model."
)
@click.pass_obj
def command(folder: Path, each_step: bool) -> None:
    """Show whether each dataset and model is current, stale, running or failed, and why."""
    state = ProjectState(Project.load(folder))
    if not (state.project.settings.datasets or state.catalog.files):
        click.echo(no_dataset(folder))
        return
    groups: dict[Partition, list[Task]] = defaultdict(list)
    for task in state.tasks:
        groups[task.partition].append(task)
    rows = []
    for partition in sorted(groups, key=lambda each: (not each.names, each.names)):
        worst = min(groups[partition], key=lambda task: WORST_FIRST.index(state[task].state))
        rows += [_row(state, task, each_step) for task in (groups[partition] if each_step else [worst])]
    print_table(["dataset", "model", "state", "step", "why"], rows)
    for task in state.tasks:
        for warning in stored.warnings if (stored := state[task].stored) else []:
            click.echo(printable(f"Warning from {task}: {warning}"))
    if state.catalog.files and not Snapshots(folder).link.exists():
        click.echo("annomap.duckdb is missing. `annomap run` makes it from the stored results.")
    elif needs_publishing(state):
        click.echo(
            "annomap.duckdb is behind the stored results, as it is during a run, after one that was stopped, and "
            "after an upgrade. The next run to end brings it up to date."
        )
    for path in Snapshots(folder).changed_by_users():
        click.echo(f"Kept, since it has been written to: {path}")


def _row(state: ProjectState, task: Task, each_step: bool) -> list[str | None]:
    found = state[task]
    step = task.step.name if each_step or found.state != "current" else None
    return [task.partition.dataset or "(project)", task.partition.model, found.state, step, found.reason]
