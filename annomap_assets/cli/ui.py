"""annomap ui"""

import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

import click

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.report_server import LOOPBACK, serving_reports
from annomap_assets.orchestration.services import Services, running_services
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
    ui_port = port or project.settings.ui.port
    _require_free(ui_port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        serving_reports(project, ui_port + 1) as reports_url,
        running_services(project, ui_port, reports_url) as services,
    ):
        while not services.is_up():
            _pause(services)
        click.echo(f"The UI is at {services.url}, and its reports are at {reports_url}. Stop it with Ctrl-C.")
        _follow_settings(project, services)


def _follow_settings(project: Project, services: Services) -> None:
    """Partitions and the schedule are fixed when the definitions load, so a change needs a reload."""
    loaded: Project | str = project
    while True:
        _pause(services)
        try:
            latest: Project | str = Project.load(project.folder)
        except AnnomapError as error:
            latest = f"{error}\nNothing will run until this is corrected."
        if latest != loaded and services.reload():
            click.echo(
                latest if isinstance(latest, str) else "annomap.toml has changed, and was loaded again."
            )
            loaded = latest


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
