"""Talking to a Label Studio server, through its makers' SDK."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from annomap_assets.errors import AnnomapError

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"
PAGE_SIZE, RETRIES, TIMEOUT_SECONDS = 200, 4, 120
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
        with self._client() as client:
            pages = client.tasks.list(
                project=self._project, page_size=PAGE_SIZE, fields="all", resolve_uri=False
            )
            return [_essentials(task.model_dump(mode="json", warnings=False)) for task in pages]

    def add(self, data: Sequence[Task]) -> None:
        with self._client() as client:
            for start in range(0, len(data), PAGE_SIZE):
                tasks = [{"data": each} for each in data[start : start + PAGE_SIZE]]
                # Not retried, since a request that seemed to fail may have made its tasks.
                client.projects.import_tasks(self._project, request=tasks, request_options={"max_retries": 0})

    @contextmanager
    def _client(self) -> Iterator[Any]:
        try:
            import httpx
            from label_studio_sdk import LabelStudio
            from label_studio_sdk.core.api_error import ApiError
        except ImportError:
            raise AnnomapError(
                'This needs Label Studio\'s SDK. Install it with `pip install ".[label-studio]"` in the annomap folder.'
            ) from None
        if not (token := os.environ.get(TOKEN_VARIABLE, "").strip()):
            raise AnnomapError(
                f"${TOKEN_VARIABLE} is not set. Set it to a token from Label Studio's Account & Settings."
            )
        try:
            yield LabelStudio(
                base_url=self._host, api_key=token, timeout=TIMEOUT_SECONDS, max_retries=RETRIES
            )
            return
        except ApiError as error:
            problem = _REMEDIES.get(
                error.status_code or 0,
                f"answered with the status {error.status_code}. Check the address and its logs",
            )
        except httpx.HTTPError:
            problem = "cannot be reached. Check the address, and that the server is running"
        # Raised out here, since the library's own error could quote the request's headers.
        raise AnnomapError(
            f"Label Studio at {self.address} {problem}.\nNothing was lost, and it is safe to try again."
        )


def _essentials(task: Task) -> Task:
    annotations = [
        {key: each[key] for key in _KEPT if each.get(key) is not None} for each in task["annotations"] or ()
    ]
    return {"id": task["id"], "data": task["data"], "annotations": annotations}
