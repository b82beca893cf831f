"""The review page's server, in a process of its own."""

import time
from contextlib import contextmanager

import requests

from annomap_assets.project.folder import Project
from annomap_assets.review.desk import Desk
from annomap_tests.support import background, free_port


def desk_of(annomap, name="votes"):
    return Desk(Project.load(annomap.folder), name, lambda: annomap("run", "--asset", "review_queue"))


class Server:
    def __init__(self, port, process):
        self.url, self.process = f"http://127.0.0.1:{port}", process

    def get(self, path, **query):
        return requests.get(f"{self.url}/api/{path}", query, timeout=60).json()

    def post(self, path, headers=None, **body):
        return requests.post(
            f"{self.url}/api/{path}", json=body, headers=headers or {"Origin": self.url}, timeout=60
        )

    def decide(self, item, answer, reviewer="lead", question=0, **more):
        return self.post("decide", item=item, question=question, answer=answer, reviewer=reviewer, **more)


@contextmanager
def serving(annomap, *options, **popen):
    port = free_port()
    log = annomap.folder.parent / f"review-{port}.log"
    command = annomap.command_line("review", "--no-open", "--reviewer", "lead", "--port", port, *options)
    with background(command, log, **popen) as process:
        while b"http://" not in log.read_bytes() and process.poll() is None:
            time.sleep(0.02)
        assert process.poll() is None, log.read_text()
        yield Server(port, process)
