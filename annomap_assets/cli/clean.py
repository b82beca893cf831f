"""annomap clean"""

import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click

from annomap_assets.cli.refresh import erase_ui_records
from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import SETTINGS_FILE
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.steps.erasing import erase_texts
from annomap_assets.store.catalog import folder_of, partition_of
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition

PER_PARTITION = ("tables", "work", "attempts", "charts", "models", "requests")


@click.command("clean")
@click.option("--yes", is_flag=True, help="Delete without asking.")
@click.pass_obj
def command(folder: Path, yes: bool) -> None:
    """Delete the stored results of datasets and models that are no longer in annomap.toml.

    A dataset's reports, cached texts and records in the UI go too. Its own files and audits are never deleted.
    Until then, putting one back in annomap.toml brings its results back.
    """
    if not (folder / SETTINGS_FILE).exists():
        raise AnnomapError(
            f"{folder} has no {SETTINGS_FILE}, so nothing says what to keep. Put it back first."
        )
    project, store = Project.load(folder), Store(folder)
    removed = sorted({each for area in PER_PARTITION for each in _removed(project, area)}, key=str)
    if not removed:
        click.echo("Nothing is stored for a removed dataset or model.")
        return
    click.echo("Stored, but not in annomap.toml: " + ", ".join(map(str, removed)))
    if not yes:
        click.confirm("Delete these results, with their reports?", abort=True)
    with store.lock("files"):
        if datasets := [each.names[0] for each in removed if each.model is None]:
            erase_texts(project, store.catalog(is_locked=True), datasets)
        for area, partition in product(PER_PARTITION, removed):
            if (path := store.hidden / area / folder_of(partition)).exists():
                shutil.rmtree(path)
    notices = publish_project(project)
    erase_ui_records(project)
    click.echo("\n".join([*notices, "Deleted."]))


def _removed(project: Project, area: str) -> Iterator[Partition]:
    """By folder, since a model that never finished has checkpoints and no table."""
    root = project.hidden / area
    for folder in (*root.glob("*.d"), *root.glob("*.d/*.d")):
        stored = partition_of(folder.relative_to(root))
        if not project.asks_for(*stored.names):
            yield stored if project.asks_for(stored.dataset) else Partition(stored.dataset)
