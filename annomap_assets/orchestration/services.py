"""The processes behind `annomap ui`."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import requests
import yaml

from annomap_assets.orchestration.instance import dagster_home, open_instance
from annomap_assets.orchestration.report_server import LOOPBACK, URL_VARIABLE
from annomap_assets.project.folder import Project

LOCATION = "annomap"
STOP_SECONDS = 20
# It has a script and no module, and the scripts' folder need not be on the path.
_DAEMON = "from importlib.metadata import *; entry_points(group='console_scripts')['dagster-daemon'].load()()"
_RELOAD = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{LOCATION}") {{ __typename }} }}'


def environment(project: Project) -> dict[str, str]:
    """For any process that loads the definitions or the instance."""
    # Its tables are made once, here, and not by several processes at a time.
    with open_instance(project):
        home = str(dagster_home(project))
    return {**os.environ, "ANNOMAP_PROJECT": str(project.folder), "DAGSTER_HOME": home}


class Services:
    def __init__(self, port: int, processes: dict[str, subprocess.Popen[bytes]]) -> None:
        self.url = f"http://{LOOPBACK}:{port}"
        self._processes = processes
        self._session = requests.Session()
        self._session.trust_env = False  # A proxy cannot reach this machine's loopback.

    def stopped(self) -> str | None:
        return next((name for name, process in self._processes.items() if process.poll() is not None), None)

    def is_up(self) -> bool:
        try:
            return self._session.get(f"{self.url}/server_info", timeout=5).ok
        except requests.RequestException:
            return False

    def reload(self) -> bool:
        try:
            return self._session.post(f"{self.url}/graphql", json={"query": _RELOAD}, timeout=120).ok
        except requests.RequestException:
            return False


@contextmanager
def running_services(project: Project, port: int, reports_url: str) -> Iterator[Services]:
    """One code server serves both the UI and the daemon, so that one reload reaches both."""
    env = environment(project) | {URL_VARIABLE: reports_url}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="annomap-")))
        socket, workspace = str(scratch / "code"), scratch / "workspace.yaml"
        location = {"grpc_server": {"socket": socket, "location_name": LOCATION}}
        workspace.write_text(yaml.safe_dump({"load_from": [location]}), encoding="utf-8")

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            command = [sys.executable, *arguments, "--log-level", "warning"]
            process = subprocess.Popen(command, env=env, cwd=project.folder)
            stack.callback(_stop, process)
            return process

        definitions = "annomap_assets.definitions"
        code = start("-m", "dagster", "code-server", "start", "-m", definitions, "--socket", socket)
        while not Path(socket).exists() and code.poll() is None:
            time.sleep(0.1)
        web = start("-m", "dagster_webserver", "-w", str(workspace), "-h", LOOPBACK, "-p", str(port))
        daemon = start("-c", _DAEMON, "run", "-w", str(workspace))
        yield Services(port, {"code server": code, "web server": web, "daemon": daemon})


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.send_signal(signal.SIGINT)
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
