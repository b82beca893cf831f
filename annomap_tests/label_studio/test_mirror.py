"""Against a stand-in on loopback, whose replies have the shape of those that Label Studio 1.23 gave."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from annomap_assets.label_studio import server as connection
from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.display import QUIET
from annomap_tests.support import small_project

TOKEN = "a-token-that-must-not-be-stored"


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.tasks, self.faults, self.made = [], {}, 0
        self.address = f"http://127.0.0.1:{self.server_port}/projects/1"

    def add(self, data):
        self.made += 1
        self.tasks.append({"id": self.made, "data": data, "annotations": [], "drafts": [], "project": 1})
        return self.tasks[-1]

    def annotate(self, task, user, label):
        self.made += 1
        result = [
            {"from_name": "tone", "to_name": "review", "type": "choices", "value": {"choices": [label]}}
        ]
        when = dict.fromkeys(("created_at", "updated_at"), "2026-03-02T09:00:00.000000Z")
        task["annotations"].append(
            {"id": self.made, "result": result, "completed_by": user, "was_cancelled": False, **when}
        )

    def pushed(self, purpose):
        return [task for task in self.tasks if task["data"].get("annomap_purpose") == purpose]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        page, size = int(query["page"][0]), int(query["page_size"][0])
        tasks = self.server.tasks[(page - 1) * size : page * size]
        if self.headers["Authorization"] != f"Token {TOKEN}":
            self.reply(401, {"detail": "Invalid token."})
        elif self.server.faults.get(page):
            self.reply(self.server.faults[page].pop(), {"detail": "Not now."})
        elif tasks:
            self.reply(
                200,
                {
                    "total": len(self.server.tasks),
                    "total_annotations": 0,
                    "total_predictions": 0,
                    "tasks": tasks,
                },
            )
        else:
            self.reply(404, {"detail": "Invalid page."})

    def do_POST(self):
        tasks = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(201, {"task_count": len([self.server.add(task["data"]) for task in tasks])})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_): ...


@pytest.fixture
def server(annomap, monkeypatch):
    """Twelve tasks on three pages, with three votes each, added as the dataset "live"."""
    monkeypatch.setenv(connection.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(connection, "PAGE_SIZE", 5)
    monkeypatch.setattr(connection, "RETRIES", 1)
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for number in range(12):
            task = server.add({"review": f"synthetic review {number}"})
            for user in range(3):
                server.annotate(task, user, ("kind", "rude")[(number + (number % 4 == user)) % 2])
        small_project(annomap, datasets=())("add", server.address, "--name", "live")
        yield server
        server.shutdown()


def votes(annomap):
    annomap("run", "--asset", "annotations")
    return annomap.rows("select count(*) as n, count(distinct item_id) as items from annotations")[0]


def test_pushed_work_is_sent_once_and_its_answers_come_back_to_their_items(server, annomap):
    annomap("run", "--asset", "next_votes")
    for _ in range(2):
        annomap("push", "next-tasks", "--budget", 4)
        annomap("push", "review-queue", "--budget", 2)
    assert (len(server.pushed("vote")), len(server.pushed("review"))) == (4, 2)
    server.annotate(server.pushed("vote")[0], 7, "kind")
    server.annotate(review := server.pushed("review")[0], 8, "rude")
    assert "Sent 0 tasks" in annomap("push", "next-tasks", "--budget", 4)
    assert "2 new annotations" in annomap("pull")
    assert "Run `annomap run` first" in annomap("push", "next-tasks", fails=True)
    assert votes(annomap) == {"n": 38, "items": 12}
    assert annomap.rows("select item_id, label from reviews") == [
        {"item_id": review["data"]["annomap_item"], "label": "rude"}
    ]
    assert not [
        path for path in annomap.folder.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]


def test_a_deleted_tasks_annotations_are_kept_and_a_passing_rate_limit_is_waited_out(server, annomap):
    del server.tasks[0]
    server.faults = {2: [429]}
    assert "1 annotated tasks are deleted" in annomap("pull")
    assert votes(annomap) == {"n": 36, "items": 12}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (429, "limiting requests"),
        (500, "status 500"),
        ("token", "may have expired"),
        ("down", "cannot be reached"),
    ],
)
def test_a_failed_pull_says_why_and_changes_nothing(server, annomap, monkeypatch, fault, words):
    before = (annomap.folder / "label-studio" / "live.json").read_bytes()
    server.annotate(server.tasks[0], 9, "kind")
    if fault == "token":
        monkeypatch.setenv(connection.TOKEN_VARIABLE, "an-expired-token")
    elif fault == "down":
        server.shutdown()
        server.server_close()
    else:
        server.faults = {2: [fault] * 2}
    message = annomap("pull", fails=True)
    assert words in message
    assert TOKEN not in message
    assert (annomap.folder / "label-studio" / "live.json").read_bytes() == before


def test_the_schedule_pulls_and_opens_a_refresh(server, annomap):
    server.annotate(server.tasks[0], 9, "kind")
    schedule = build_definitions(annomap.folder).resolve_schedule_def("pull_schedule")
    assert schedule.job.execute_in_process(QUIET).success
    assert (annomap.folder / ".annomap" / "refreshes" / "live").exists()
    assert votes(annomap)["n"] == 37
