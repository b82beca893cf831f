"""annomap push"""

from pathlib import Path

import click

from annomap_assets.library.exports.request import DEFAULT_TOP
from annomap_assets.library.live import push
from annomap_assets.project.folder import Project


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
    address, sent, waiting = push(Project.load(folder), what, dataset, budget)
    click.echo(f"Sent {sent:,} tasks to {address}. {waiting:,} others were there already.")
