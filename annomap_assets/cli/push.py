"""annomap push"""

from pathlib import Path

import click
import polars as pl

from annomap_assets.cli.exports.request import DEFAULT_TOP, Export
from annomap_assets.cli.pull import live_projects
from annomap_assets.cli.selection import only_one
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_assets.steps.truth import review_queue
from annomap_assets.store.reading import open_database
from annomap_assets.store.schema import Partition


@click.command("push")
@click.argument("what", type=click.Choice(["review-queue", "next-tasks"]))
@click.option("--dataset", metavar="D", help="The dataset.")
@click.option(
    "--budget",
    type=click.IntRange(1),
    default=DEFAULT_TOP,
    show_default=True,
    help="At most this many items.",
)
@click.pass_obj
def command(folder: Path, what: str, dataset: str | None, budget: int) -> None:
    """Send the top of the review queue, or the next tasks, to a dataset's live Label Studio project.

    An item that is already waiting there is not sent again. The answers come back with `annomap pull`.
    """
    project = Project.load(folder)
    chosen = live_projects(project, (dataset,) if dataset else ())
    dataset = only_one("dataset", dataset, [each.name for each in chosen])
    if dataset in project.settings.studies:
        raise AnnomapError(
            f"{dataset} is a study of several questions, which cannot be pushed.\n"
            "Write its tasks with `annomap export label-studio`, and import those."
        )
    if not state_of(project)[Task(review_queue, Partition(dataset))].is_settled:
        raise AnnomapError(
            f"The results of {dataset} are out of date. Run `annomap run` first, so that nothing is sent twice."
        )
    with open_database(folder) as database:
        export = Export(database, project, Path(), dataset, None, budget, None, budget)
        if what == "review-queue":
            items = (
                export.review_sheet()
                .filter(pl.col("verdict") != "settled")
                .select("item_id", "text", "reason")
            )
        else:
            items = export.next_tasks().with_columns(
                pl.format("Suggested annotator: {}", "annotator").alias("annotator")
            )
    sent = chosen[0].push("review" if what == "review-queue" else "vote", items)
    click.echo(
        f"Sent {sent:,} tasks to {chosen[0].server.address}. {items.height - sent:,} others were there already."
    )
