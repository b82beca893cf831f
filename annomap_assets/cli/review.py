"""annomap review"""

import getpass
import socket
import webbrowser
from functools import partial
from pathlib import Path

import click
import uvicorn

from annomap_assets.cli.refresh import update
from annomap_assets.cli.selection import open_with
from annomap_assets.cli.summary import no_dataset
from annomap_assets.errors import AnnomapError, only_one
from annomap_assets.library.building import with_new_datasets
from annomap_assets.library.exports.download import download
from annomap_assets.project.folder import Project
from annomap_assets.project.studies import Member
from annomap_assets.review.desk import Desk
from annomap_assets.review.server import application
from annomap_assets.store.tables.consensus import REVIEW_QUEUE

PORT = 3010


@click.command("review")
@click.option("--dataset", metavar="D", help="The dataset, study or question.")
@click.option("--port", type=click.IntRange(1, 65535), help=f"If left out, {PORT} or else any free one.")
@click.option("--reviewer", metavar="NAME", help="Who decides. If left out, your login name.")
@click.option("--open/--no-open", "opens", default=True, help="Open the page in the browser.")
@click.pass_obj
def command(folder: Path, dataset: str | None, port: int | None, reviewer: str | None, opens: bool) -> None:
    """Settle doubtful labels in the browser, and download the finished dataset. Stop it with Ctrl-C.

    Each decision is saved at once in the folder reviews. The page has no login, so it listens on loopback only.
    """
    project = with_new_datasets(open_with(folder, [dataset] if dataset else []))
    if not project.settings.tables:
        raise AnnomapError(no_dataset(folder))
    name = only_one("dataset", dataset, list(project.settings.tables))
    if isinstance(member := project.settings.datasets.get(name), Member):
        name = member.question_name  # A tag is reviewed with the other tags of its question.
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        app = application(
            partial(_desk, folder, name), partial(download, folder, name, update), port, reviewer or _login()
        )
        click.echo(f"Review {name} at http://127.0.0.1:{port}. Stop with Ctrl-C: every decision is saved.")
        if opens:
            webbrowser.open(f"http://127.0.0.1:{port}")
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        uvicorn.Server(config).run([listener])


def _desk(folder: Path, name: str) -> Desk:
    return Desk(Project.load(folder), name, lambda: update(Project.load(folder), [REVIEW_QUEUE], name))


def _listening(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port or PORT))
    except OSError as error:
        if port:
            raise AnnomapError(f"Port {port} cannot be used: {error.strerror}.\nChoose another.") from error
        listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "reviewer"
