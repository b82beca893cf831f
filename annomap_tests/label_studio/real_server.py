"""The whole loop against a real Label Studio on loopback. Run it with `make test-label-studio`.

$LABEL_STUDIO_PROGRAM names the server's program, which is installed into an environment of its own.
"""

import os
import random

import pytest
import requests
from label_studio_sdk import LabelStudio

from annomap_tests.support import background, free_port, small_project, wait_until

TOKEN = "0123456789abcdef0123456789abcdef01234567"
OWNER = {"Authorization": f"Token {TOKEN}"}
INTERFACE = """<View><Text name="review" value="$review"/>
<Choices name="tone" toName="review"><Choice value="kind"/><Choice value="rude"/></Choices></View>"""
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@pytest.fixture
def url(tmp_path):
    port = free_port()
    command = [os.environ["LABEL_STUDIO_PROGRAM"], "start", "--no-browser", "--internal-host", "127.0.0.1"]
    command += ["--port", str(port), "--data-dir", tmp_path / "data", "--enable-legacy-api-token"]
    command += ["--username", "owner@example.org", "--password", "only-for-this-test", "--user-token", TOKEN]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | OFFLINE

    def is_up():
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
        except requests.ConnectionError:
            return False

    with background(command, tmp_path / "server.log", env=env):
        wait_until(is_up, "Label Studio is up", seconds=600)
        yield f"http://127.0.0.1:{port}"


def test_pull_analyse_push_annotate_and_pull_again(url, annomap, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", TOKEN)
    monkeypatch.setattr("annomap_assets.label_studio.server.PAGE_SIZE", 10)
    client, rng = LabelStudio(base_url=url, api_key=TOKEN), random.Random(0)
    project = client.projects.create(title="Synthetic", label_config=INTERFACE, maximum_annotations=3).id
    users = [client.users.whoami().id]
    users += [client.users.create(email=f"a{n}@example.org", username=f"a{n}").id for n in range(3)]
    client.projects.import_tasks(project, request=[{"review": f"synthetic review {n}"} for n in range(25)])

    def annotate(task, user, label):
        result = [
            {"from_name": "tone", "to_name": "review", "type": "choices", "value": {"choices": [label]}}
        ]
        client.annotations.create(task.id, result=result, completed_by=user)

    def tasks(purpose=None):
        return [
            task for task in client.tasks.list(project=project) if task.data.get("annomap_purpose") == purpose
        ]

    for number, task in enumerate(originals := tasks()):
        for user in users[:3] if number < 24 else ():
            annotate(task, user, ("kind", "rude")[(number + (rng.random() < 0.2)) % 2])

    small_project(annomap, datasets=())("add", f"{url}/projects/{project}/data?tab=1", "--name", "live")
    annomap("run")
    assert annomap.rows("select count(*) as n from annotations") == [{"n": 72}]
    assert annomap.rows("select item_id from next_votes where votes = 0") == [
        {"item_id": str(originals[24].id)}
    ]

    for _ in range(2):
        annomap("push", "next-tasks", "--budget", 4)
        annomap("push", "review-queue", "--budget", 3)
    votes, reviews = tasks("vote"), tasks("review")
    assert (len(votes), len(reviews)) == (3, 3)  # The text that nobody has labelled is waiting there already.

    assert {task.overlap for task in (*votes, *reviews)} == {1}

    # The token's owner has voted on every item but one, so the queue offers them no copy that asks for a vote.
    offered = []
    while (reply := requests.get(f"{url}/api/projects/{project}/next", headers=OWNER, timeout=60)).ok:
        offered.append(reply.json()["data"].get("annomap_purpose"))
        client.annotations.create(reply.json()["id"], result=[], was_cancelled=True)
    assert sorted(offered, key=str) == [None, "review", "review", "review"]
    annomap("pull")
    annomap("run")
    assert "Sent 0 tasks" in annomap("push", "review-queue", "--budget", 3)

    for task in votes:
        annotate(task, users[3], "kind")
    assert all(task.is_labeled for task in tasks("vote"))
    annotate(reviews[0], users[1], "rude")
    client.tasks.delete(str(originals[0].id))
    assert "4 new annotations. 1 annotated tasks are deleted" in annomap("pull")
    annomap("run")
    assert annomap.rows("select count(*) as n, count(distinct item_id) as items from annotations") == [
        {"n": 75, "items": 24}
    ]
    assert annomap.rows("select item_id, label from reviews") == [
        {"item_id": reviews[0].data["annomap_item"], "label": "rude"}
    ]

    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "expired")
    assert "refused the token" in annomap("pull", fails=True)
    assert not [
        path for path in annomap.folder.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]
