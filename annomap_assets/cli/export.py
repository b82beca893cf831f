"""annomap export"""

from pathlib import Path
from typing import Any

import click

from annomap_assets.cli.refresh import update
from annomap_assets.library.building import with_new_datasets
from annomap_assets.library.exports.kinds import REGIONS, export
from annomap_assets.library.exports.request import DEFAULT_TOP
from annomap_assets.project.folder import Project


@click.command("export")
@click.argument("what")
@click.argument("path", metavar="FILE", type=click.Path(path_type=Path))
@click.option("--dataset", metavar="D", help="Only this dataset or study.")
@click.option("--model", metavar="M", help="Only this model.")
@click.option(
    "--top",
    type=click.IntRange(1),
    help=f"How many items.  [default: {DEFAULT_TOP}; for guideline-sheet, all]",
)
@click.option("--region", type=click.Choice(REGIONS), help="Only this region of the map.")
@click.option("--budget", type=click.IntRange(1), help=f"How many next tasks.  [default: {DEFAULT_TOP}]")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@click.pass_obj
def command(folder: Path, /, what: str, path: Path, overwrite: bool, **options: Any) -> None:
    """Write WHAT to FILE, in the format that its name ends in. What it needs is brought up to date first.

    \b
    WHAT is one of:
      TABLE            any table: .csv, .parquet, .jsonl or .xlsx
      review-sheet     the top of the review queue, to fill in: .xlsx or .csv
      label-studio     the same as Label Studio tasks: .json
      guideline-sheet  the items on which people honestly disagree: .xlsx or .csv
      next-tasks       where one more vote helps most: .xlsx, .csv, or .json for Label Studio
      training-set     texts with their final labels: .csv, .xlsx, .parquet or .jsonl;
                       spans also as .conll, or as .json for Label Studio
      dataset-card     how the labels were made, for a paper or the Hugging Face Hub: .md
      feedback         a page for each annotator, with their overruled votes: FILE is a folder
      td-metrics       a map as cartography's td_metrics.jsonl
    """
    project = with_new_datasets(Project.load(folder))
    export(project, what, path, update=update, say=click.echo, overwrite=overwrite, **options)
    click.echo(f"Wrote {path}.")
