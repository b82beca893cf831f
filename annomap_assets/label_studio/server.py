"""Talking to a Label Studio server, through its makers' SDK."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any

from annomap_assets.errors import AnnomapError

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
PAGE_SIZE, RETRIES, TIMEOUT_SECONDS = 200, 4, 120
IMPORT_SECONDS, POLL_SECONDS = 120, 1
_ADDRESS = re.compile(r"(https?://[^@?#\s]+?)/projects/(\d+)(?:[/?#].*)?", re.IGNORECASE)
_KEPT = ("id", "result", "completed_by", "was_cancelled", "last_action", "created_at", "updated_at")
_REMEDIES = {
    401: f"refused the token, which may have expired. Set ${TOKEN_VARIABLE} to a new one from Account & Settings",
    403: "does not let this token into the project. Use the token of one of its members",
    404: "has no such project. Check the address",
    429: "is limiting requests. Try again in a few minutes",
}

Task = dict[str, Any]


class Server:
    """One project on it. The token is read from the environment, and is never stored or shown."""

    def __init__(self, address: str) -> None:
        if not (parts := _ADDRESS.fullmatch(address)):
            raise AnnomapError(
                "A Label Studio project's address looks like https://HOST/projects/7, with no password in it.\n"
                "Open the project in a browser, and copy the address from there."
            )
        self._host, self._project = parts[1], int(parts[2])
        self.address = f"{self._host}/projects/{self._project}"

    def tasks(self) -> list[Task]:
        """All of them, with their annotations. Links to media stay as stored, since resolved ones are signed."""
        found: dict[int, Task] = {}
        page, total = 0, 0
        # The SDK's own paging takes any 404 for the end, so the server's count says when to stop.
        with self._client() as client:
            while not page or len(found) < total:
                page += 1
                reply = client.tasks.list(
                    project=self._project, page=page, page_size=PAGE_SIZE, fields="all", resolve_uri=False
                ).response
                tasks = {
                    task.id: _essentials(task.model_dump(mode="json", warnings=False)) for task in reply.tasks
                }
                # A deletion moves a task that is still to be read onto a page that has been.
                if reply.total < total or (tasks.keys() <= found.keys() and len(found) < reply.total):
                    raise self._failure("changed its list of tasks while it was being read")
                found, total = found | tasks, reply.total
        return list(found.values())

    def queue(self) -> tuple[int, str]:
        """To how many people a task goes, and after a skip: REQUEUE_FOR_OTHERS, REQUEUE_FOR_ME or IGNORE_SKIPPED."""
        with self._client() as client:
            project = client.projects.get(self._project)
        return project.maximum_annotations or 1, project.skip_queue or "REQUEUE_FOR_OTHERS"

    def add(self, tasks: Sequence[Task]) -> int | None:
        """The number of the import, from a server that will run it later."""
        with self._client() as client:
            # Not retried, since a request that seemed to fail may have made its tasks.
            reply = client.projects.import_tasks(
                self._project, request=tasks, request_options={"max_retries": 0}
            )
        number: int | None = reply.import_
        return number

    def import_error(self, number: int) -> str | None:
        """Waits until the import is over, and returns why it failed, if it did."""
        deadline = time.monotonic() + IMPORT_SECONDS
        with self._client() as client:
            while (state := client.tasks.create_many_status(self._project, number)).status != "completed":
                if state.status == "failed":
                    return str(state.error or "it gave no reason").strip().partition("\n")[0]
                if time.monotonic() > deadline:
                    raise self._failure("has not imported the tasks yet. The next push will wait for it")
                time.sleep(POLL_SECONDS)
        return None

    def set_overlaps(self, overlaps: dict[int, int]) -> None:
        """How many annotations each of these open tasks is to have."""
        with self._client() as client:
            for task, overlap in overlaps.items():
                client.tasks.update(str(task), overlap=overlap, is_labeled=False)

    def _failure(self, problem: str) -> AnnomapError:
        return AnnomapError(
            f"Label Studio at {self.address} {problem}.\nNothing was lost, and it is safe to try again."
        )

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            import httpx
            from label_studio_sdk import LabelStudio
            from label_studio_sdk.core.api_error import ApiError
            from label_studio_sdk.core.parse_error import ParsingError
        except ImportError:
            raise AnnomapError(
                'This needs Label Studio\'s SDK. Install it with `pip install ".[label-studio]"` in the annomap folder.'
            ) from None
        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise AnnomapError(
                f"${TOKEN_VARIABLE} is not set. Set it to a token from Label Studio's Account & Settings."
            )
        replies: list[httpx.Response] = []
        hooks = {"response": [replies.append]}
        try:
            # A redirect that was followed would carry the token, which the SDK sends in a request's body.
            with httpx.Client(timeout=TIMEOUT_SECONDS, follow_redirects=False, event_hooks=hooks) as http:
                yield LabelStudio(
                    base_url=self._host,
                    api_key=token,
                    timeout=TIMEOUT_SECONDS,
                    max_retries=RETRIES,
                    httpx_client=http,
                )
            return
        except (ApiError, ParsingError, JSONDecodeError):
            # The SDK itself refuses an expired token.
            problem = _problem(replies[-1]) if replies else _REMEDIES[401]
        except httpx.HTTPError:
            problem = "cannot be reached. Check the address, and that the server is running"
        # Raised out here, since the library's own error could quote the request's headers.
        raise self._failure(problem)


def _problem(reply: Any) -> str:
    if reply.has_redirect_location:
        target = reply.url.join(reply.headers["location"])
        return (
            f"redirects to {target.scheme}://{target.netloc.decode()}, and the token is sent only to the address that "
            "you gave. If the server has moved, correct the address (label_studio in annomap.toml)"
        )
    if reply.is_success:
        return (
            "answered with a page, and not with data. Check the address, and any login in front of the server"
        )
    if reply.status_code == 404 and reply.url.params.get("page", "1") != "1":
        return "broke off before the end of its list of tasks"
    return _REMEDIES.get(
        reply.status_code, f"answered with the status {reply.status_code}. Check the address and its logs"
    )


def _essentials(task: Task) -> Task:
    annotations = [
        {key: each[key] for key in _KEPT if each.get(key) is not None} for each in task["annotations"] or ()
    ]
    return {key: task.get(key) for key in ("id", "data", "overlap", "is_labeled")} | {
        "annotations": annotations
    }
