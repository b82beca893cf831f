"""annomap pull"""

from pathlib import Path

import click

from annomap_assets.label_studio.mirror import pull_all
from annomap_assets.library.live import live_projects
from annomap_assets.project.folder import Project


@click.command("pull")
@click.option("--dataset", "datasets", multiple=True, metavar="D", help="Only this dataset. May be repeated.")
@click.pass_obj
def command(folder: Path, datasets: tuple[str, ...]) -> None:
    """Fetch the new annotations of the datasets that come from a live Label Studio project.

    The token is read from $LABEL_STUDIO_API_KEY. While `annomap ui` runs, its schedule does this too.
    """
    pull_all(live_projects(Project.load(folder), datasets), click.echo)
    click.echo("Analyse them with `annomap run`.")
