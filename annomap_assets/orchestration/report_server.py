"""A browser follows no link from the UI to a file on disk, so the reports get a port of their own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from annomap_assets.orchestration.exhibits import LOOPBACK, note_reports_port, project_query
from annomap_assets.project.folder import Project


@contextmanager
def serving_reports(project: Project, port: int) -> Iterator[int]:
    """Yields the port, which is any free one if that asked for is taken."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            if urlsplit(self.path).query in ("", project_query(project)):
                super().do_GET()
            else:
                self.send_error(HTTPStatus.NOT_FOUND, "This link is to another project's report")

        def log_message(self, format: str, *args: object) -> None: ...

    handler = partial(Handler, directory=str(project.reports))
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), handler)
    except OSError:
        server = ThreadingHTTPServer((LOOPBACK, 0), handler)
    with server:
        note_reports_port(project, server.server_port)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
