"""A browser follows no link from the UI to a file on disk, so the reports and charts get a port of their own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from annomap_assets.project.folder import Project
from annomap_assets.report.paths import OVERVIEW_PAGE

LOOPBACK = "127.0.0.1"
URL_VARIABLE = "ANNOMAP_REPORTS_URL"
"""`annomap ui` sets it. Under any other Dagster nothing serves the reports, so there are no links to them."""
_NO_REPORT = (
    "<!doctype html><title>annomap</title><p>There is no report yet. Materialize all the assets first."
)
_NO_CHART = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="360" height="24"><text y="16" fill="gray" font-family="sans-serif" '
    'font-size="14">The last report drew no chart of this.</text></svg>'
)


@contextmanager
def serving_reports(project: Project, port: int) -> Iterator[str]:
    """Yields the address, which is on any free port if that asked for is taken."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            if self.path.startswith("/charts/"):
                charts = {
                    f"/{each.relative_to(project.hidden)}": each
                    for each in project.hidden.glob("charts/**/*.svg")
                }
                chart = charts.get(unquote(self.path))
                self._send("image/svg+xml", chart.read_bytes() if chart else _NO_CHART.encode())
            elif self.path in ("/", f"/{OVERVIEW_PAGE}") and not (project.reports / OVERVIEW_PAGE).exists():
                self._send("text/html", _NO_REPORT.encode())
            else:
                super().do_GET()

        def _send(self, kind: str, content: bytes) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", kind)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *args: object) -> None: ...

    handler = partial(Handler, directory=str(project.reports))
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError:
        server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{LOOPBACK}:{server.server_port}"
        server.shutdown()
