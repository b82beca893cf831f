"""annomap pull"""

from pathlib import Path

import click

from annomap_assets.cli.selection import require_known
from annomap_assets.errors import AnnomapError
from annomap_assets.label_studio.mirror import Mirror, mirrors, pull_all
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


def live_projects(project: Project, datasets: tuple[str, ...]) -> list[Mirror]:
    require_known("dataset", datasets, project.settings.tables)
    if not (found := mirrors(project, datasets)):
        raise AnnomapError(
            f"{' and '.join(datasets) or 'This project'} has no live Label Studio project.\n"
            "Add one with `annomap add https://HOST/projects/7 --name NAME`, or use `annomap export` for a file."
        )
    return found
