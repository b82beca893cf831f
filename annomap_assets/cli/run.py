"""annomap run"""

from collections.abc import Sequence
from pathlib import Path

import click

from annomap_assets.cli.refresh import refresh
from annomap_assets.cli.selection import open_with, tables_named
from annomap_assets.cli.summary import no_dataset, print_summary
from annomap_assets.errors import AnnomapError
from annomap_assets.library.building import select_tasks, with_new_datasets
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cleaning import cleaning_scores, comparing_once
from annomap_assets.steps.context import Context
from annomap_assets.steps.pipeline import makers_of
from annomap_assets.steps.step import Step
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Scope


@click.command("run")
@click.option(
    "--dataset", "datasets", multiple=True, metavar="D", help="Only this dataset or study. May be repeated."
)
@click.option("--model", "models", multiple=True, metavar="M", help="Only this model. May be repeated.")
@click.option("--asset", "assets", multiple=True, metavar="A", help="Only this asset and what it needs.")
@click.option("--no-training", is_flag=True, help="Only the assets that are not partitioned by model.")
@click.option("--force", is_flag=True, help="Rebuild the assets named with --asset even if they are current.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use up to N processes. If left out, up to four are used where that saves time.",
)
@click.pass_obj
def command(
    folder: Path,
    datasets: tuple[str, ...],
    models: tuple[str, ...],
    assets: tuple[str, ...],
    no_training: bool,
    force: bool,
    jobs: int | None,
) -> None:
    """Build whatever is missing or out of date, and publish it to annomap.duckdb.

    A built-in dataset or a preset that is named here joins annomap.toml.
    """
    steps = makers_of(tables := tables_named(assets))
    if force and not assets:
        raise click.UsageError("--force needs --asset, to say what to rebuild.")
    if no_training and any(step.scope is Scope.MODEL for step in steps):
        raise click.UsageError("That asset is partitioned by model. Leave out --no-training.")
    if "cleaning_scores" in assets:
        models = models or ("quick",)
    project = with_new_datasets(open_with(folder, datasets, models), datasets)
    tasks = select_tasks(project, datasets, models, tables, training=not no_training)
    # With no dataset left, a run still has the last one's rows to take out of the database.
    if not project.settings.datasets and not (tasks if assets else Store(folder).root.exists()):
        raise AnnomapError(no_dataset(folder))
    settings = project.settings
    if chosen := datasets or list(settings.tables):
        _require_work(project, settings.datasets_in(*chosen), models, steps)
    forced = [task for task in tasks if force and task.step in steps]
    compared = [task for task in tasks if task.step is cleaning_scores and task.step in steps]
    forced += [task for task in compared if (stored := ProjectState(project)[task].stored) and stored.skipped]
    with comparing_once([Context(project, task.partition) for task in compared]):
        if compared:  # Once it is asked for, it needs more.
            tasks = select_tasks(project, datasets, models, tables)
        refresh(project, tasks, forced=forced, jobs=jobs)
    if not assets:
        print_summary(project, chosen)


def _require_work(
    project: Project, datasets: Sequence[str], models: Sequence[str], steps: Sequence[Step]
) -> None:
    """What is asked for by name and cannot be built must not pass as up to date."""
    available = {model for dataset in datasets for model in project.models_of(dataset)}
    names = " or ".join(datasets)
    for model in models:
        if model not in available:
            raise AnnomapError(
                f'The model "{model}" is not for {names}. Change models.{model}.datasets in annomap.toml.'
            )
    if not available and any(step.scope is Scope.MODEL for step in steps):
        raise AnnomapError(
            f"That asset needs a model, and there is none for {names}. Name one, such as --model quick."
        )
