"""annomap ui"""

import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.services import LOOPBACK, Services, running_services
from annomap_assets.project.folder import Project

POLL_SECONDS = 1


@click.command("ui")
@click.option("--port", type=click.IntRange(1, 65534), help="In place of `ui.port` in annomap.toml (3000).")
@click.pass_obj
def command(folder: Path, port: int | None) -> None:
    """Start the web UI, the schedule and the file sensor. Stop them with Ctrl-C.

    The UI has no login, so it listens on loopback only.
    """
    project = Project.load(folder)
    ui_port, reports_port = port or project.settings.ui.port, project.settings.ui.port + 1
    _require_free(ui_port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        _serving(project.reports, reports_port, ui_port),
        running_services(project, ui_port) as services,
    ):
        while not services.is_up():
            _pause(services)
        click.echo(f"The UI is at {services.url}. Stop it with Ctrl-C.")
        _follow_settings(project, services)


def _follow_settings(project: Project, services: Services) -> None:
    """Partitions and the schedule are fixed when the definitions load, so a change needs a reload."""
    complaint = None
    while True:
        _pause(services)
        try:
            latest = Project.load(project.folder)
        except AnnomapError as error:
            if str(error) != complaint:
                click.echo(f"{error}\nNothing will run until this is corrected.", err=True)
            complaint = str(error)
            continue
        complaint = None
        if latest != project and services.reload():
            click.echo("annomap.toml has changed, and was loaded again.")
            project = latest


def _pause(services: Services) -> None:
    if name := services.stopped():
        raise AnnomapError(f"Dagster's {name} has stopped. Its own message is above.")
    time.sleep(POLL_SECONDS)


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise AnnomapError(
            f"Port {port} cannot be used: {error.strerror}.\nChoose another with --port, or `ui.port` in annomap.toml."
        ) from error


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None: ...


@contextmanager
def _serving(reports: Path, port: int, ui_port: int) -> Iterator[None]:
    """A browser follows no link from the UI to a file on disk, so the reports get a port of their own."""
    server = None
    if port != ui_port:
        with suppress(OSError):
            server = ThreadingHTTPServer((LOOPBACK, port), partial(_QuietHandler, directory=str(reports)))
    if server is None:
        click.echo(
            f"Port {port} is taken, so the UI's links to reports will not work. Set another `ui.port`."
        )
        yield
        return
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield
        server.shutdown()
