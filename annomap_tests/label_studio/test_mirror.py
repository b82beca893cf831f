"""Against a stand-in on loopback, whose replies have the shape of those that Label Studio 1.23 gave."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import polars as pl
import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.label_studio import server as connection
from annomap_assets.label_studio.mirror import mirrors
from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.command import QUIET
from annomap_assets.project.folder import Project
from annomap_tests.support import small_project

TOKEN = "a-token-that-must-not-be-stored"


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.tasks, self.faults, self.made = [], {}, 0
        self.project = {"id": 1, "maximum_annotations": 1, "skip_queue": "REQUEUE_FOR_OTHERS"}
        self.imports = None  # An Enterprise server's replies on the import that it runs later.
        self.queued, self.page, self.asked = [], None, []
        self.address = f"http://127.0.0.1:{self.server_port}/projects/1"

    def add(self, data, annotations=()):
        self.made += 1
        overlap = self.project["maximum_annotations"]
        self.tasks.append({"id": self.made, "data": data, "annotations": [], "overlap": overlap})
        for each in annotations:
            self.annotate(self.tasks[-1], each["completed_by"], None)
        return self.tasks[-1]

    def annotate(self, task, user, label):
        """No label is a skip."""
        self.made += 1
        value = label if isinstance(label, dict) else {"choices": [label]}
        result = [{"from_name": "tone", "to_name": "review", "value": value}] if label else []
        when = dict.fromkeys(("created_at", "updated_at"), f"2026-03-02T09:00:00.{self.made:06}Z")
        task["annotations"].append(
            {"id": self.made, "result": result, "completed_by": user, "was_cancelled": not label, **when}
        )

    def is_labeled(self, task):
        counts_skips = self.project["skip_queue"] == "IGNORE_SKIPPED"
        return (
            sum(counts_skips or not each["was_cancelled"] for each in task["annotations"]) >= task["overlap"]
        )

    def work(self, user, label):
        """Someone labels all that the server's queue offers them. Returns how many that is."""
        unseen = (
            task for task in self.tasks if user not in [each["completed_by"] for each in task["annotations"]]
        )
        return len([self.annotate(task, user, label) for task in unseen if not self.is_labeled(task)])

    def pushed(self, purpose):
        return [task for task in self.tasks if task["data"].get("annomap_purpose") == purpose]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.page:
            self.reply(*self.server.page)
        elif "/imports/" in self.path:
            if (state := self.server.imports.pop(0)) == "completed":
                self.add(self.server.queued)
            self.reply(200, {"id": 1, "status": state, "error": "No room."})
        elif self.path.startswith("/api/projects/"):
            self.reply(200, self.server.project)
        else:
            self.list_tasks(parse_qs(urlsplit(self.path).query))

    def list_tasks(self, query):
        page, size = int(query["page"][0]), int(query["page_size"][0])
        if self.server.faults.get(page) == "deletion":
            del self.server.tasks[0], self.server.faults[page]
        tasks = self.server.tasks[(page - 1) * size : page * size]
        tasks = [task | {"is_labeled": self.server.is_labeled(task)} for task in tasks]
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
        self.server.asked.append(self.path)
        tasks = self.body()
        if self.server.page:
            self.reply(*self.server.page)
        elif self.server.imports:
            self.server.queued = tasks
            self.reply(201, {"import": 1})
        else:
            self.reply(201, {"task_count": self.add(tasks)})

    def do_PATCH(self):
        task = next(task for task in self.server.tasks if self.path == f"/api/tasks/{task['id']}/")
        task["overlap"] = self.body()["overlap"]
        self.reply(200, task)

    def add(self, tasks):
        return len([self.server.add(**task) for task in tasks])

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_): ...


@pytest.fixture
def server(annomap, monkeypatch):
    """Twelve tasks on three pages, with three votes each, added as the dataset "live"."""
    monkeypatch.setenv(connection.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(connection, "PAGE_SIZE", 5)
    monkeypatch.setattr(connection, "RETRIES", 1)
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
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
    assert votes(annomap) == {"n": 37, "items": 12}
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
        (404, "broke off"),
        ("deletion", "changed its list"),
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
        server.faults = {2: fault if fault == "deletion" else [fault] * 2}
    message = annomap("pull", fails=True)
    assert words in message
    assert TOKEN not in message
    assert (annomap.folder / "label-studio" / "live.json").read_bytes() == before


def push(annomap, tasks, purpose="vote"):
    items = pl.DataFrame({"item_id": [str(task["id"]) for task in tasks], "text": "", "note": ""})
    return mirrors(Project.load(annomap.folder))[0].push(purpose, items)


@pytest.mark.parametrize("after_a_skip", ["REQUEUE_FOR_OTHERS", "IGNORE_SKIPPED"])
def test_each_pushed_task_buys_one_vote_from_someone_new(server, annomap, after_a_skip):
    server.project |= {"maximum_annotations": 3, "skip_queue": after_a_skip}
    assert push(annomap, server.tasks[:4]) == 4
    assert [server.work(user, "kind") for user in range(6)] == [0, 0, 0, 4, 0, 0]
    annomap("pull")
    assert votes(annomap) == {"n": 40, "items": 12}
    assert annomap.rows("from ingest_notes where kind = 'skipped'") == []


def test_an_answer_to_a_copy_never_replaces_the_same_persons_vote(server, annomap):
    votes(annomap)
    before = annomap.rows("from annotations order by all")
    push(annomap, server.tasks[:2])
    for copy in server.pushed("vote"):
        server.annotate(copy, 2, "rude")
    assert "2 of the new ones" in annomap("pull")
    votes(annomap)
    assert annomap.rows("from annotations order by all") == before


def test_a_task_that_is_skipped_or_short_of_its_overlap_is_still_waiting(server, annomap):
    skipped, short = server.tasks[:2]
    short["overlap"] = 4
    assert push(annomap, [skipped, short]) == 1
    server.annotate(server.pushed("vote")[0], 7, None)
    annomap("pull")
    assert push(annomap, [skipped, short]) == 0


def test_an_import_that_runs_later_is_waited_for_and_its_failure_told(server, annomap, monkeypatch):
    monkeypatch.setattr(connection, "POLL_SECONDS", 0)
    server.imports = ["created", "in_progress", "failed"]
    with pytest.raises(AnnomapError, match="No room"):
        push(annomap, server.tasks[:2])
    server.imports = ["in_progress", "in_progress", "completed"]
    with monkeypatch.context() as patch:
        patch.setattr(connection, "IMPORT_SECONDS", 0)
        with pytest.raises(AnnomapError, match="not imported the tasks yet"):
            push(annomap, server.tasks[:2])
    assert push(annomap, server.tasks[:2]) == 0
    assert len(server.pushed("vote")) == 2


@pytest.mark.parametrize(
    ("answers", "options", "expected"),
    [
        ([{"taxonomy": [["tone", each]]} for each in ("kind", "rude")], [], "tone > rude"),
        ([{"selected": "left"}, {"selected": "right"}], [], "right"),
        ([{"rating": 5}, {"rating": 1}], ["--cut", 3], "0"),
        ([{"choices": ["a"]}, {"choices": ["a", "b"]}], ["--present", "b"], "present"),
    ],
)
def test_a_review_is_read_as_the_votes_on_its_question_are(server, annomap, answers, options, expected):
    for number, task in enumerate(server.tasks):
        for annotation in task["annotations"]:
            annotation["result"][0]["value"] = answers[number % 2]
    (annomap.folder / "annomap.toml").unlink()
    small_project(annomap, datasets=())("add", server.address, "--name", "other", "--yes", *options)
    push(annomap, server.tasks[:1], "review")
    server.work(8, answers[1])
    annomap("pull")
    votes(annomap)
    assert annomap.rows("select item_id, label from reviews") == [{"item_id": "1", "label": expected}]


@pytest.mark.parametrize("is_personal", [False, True], ids=["legacy token", "personal token"])
@pytest.mark.parametrize(("status", "words"), [(307, "redirects to"), (502, "status 502"), (200, "a page")])
def test_a_page_in_place_of_data_is_explained_and_a_redirect_is_not_followed(
    server, annomap, monkeypatch, is_personal, status, words
):
    token = jwt.encode({"token_type": "refresh", "exp": 2**33}, "k" * 32) if is_personal else TOKEN
    monkeypatch.setenv(connection.TOKEN_VARIABLE, token)
    monkeypatch.setattr(connection, "RETRIES", 0)
    server.page = status, "<html>Not here.</html>"
    assert words in annomap("pull", fails=True)
    assert "/elsewhere" not in server.asked


def test_the_schedule_pulls_and_opens_a_refresh(server, annomap):
    server.annotate(server.tasks[0], 9, "kind")
    schedule = build_definitions(annomap.folder).resolve_schedule_def("pull_schedule")
    assert schedule.job.execute_in_process(QUIET).success
    assert (annomap.folder / ".annomap" / "refreshes" / "live").exists()
    assert votes(annomap)["n"] == 37
