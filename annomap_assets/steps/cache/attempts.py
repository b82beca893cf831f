"""A note of each task that has started and not succeeded. It outlives a kill."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from annomap_assets.project.atomic import write_text
from annomap_assets.steps.cache.task import Task
from annomap_assets.store.files import Store

KILLED = "The run was killed before this step finished. The next run takes it up again."


class Attempt(BaseModel):
    at: datetime
    fingerprint: str | None
    """Null where the inputs could not even be read."""
    failures: int
    """In a row, with this fingerprint."""
    message: str


def is_held(lock: FileLock) -> bool:
    """The system frees a lock when its holder dies, so this is never true of a killed process."""
    if not Path(lock.lock_file).exists():
        return False
    try:
        with lock.acquire(timeout=0.05):  # Another process may be asking the same question.
            return False
    except Timeout:
        return True


class Attempts:
    def __init__(self, store: Store, task: Task) -> None:
        self._store, self._place = store, str(task.place)
        self._path = store.hidden / "attempts" / f"{self._place}.json"

    @cached_property
    def lock(self) -> FileLock:
        return self._store.lock("steps", self._place)

    def last(self) -> Attempt | None:
        try:
            return Attempt.model_validate_json(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def begin(self, fingerprint: str | None) -> None:
        last = self.last()
        failures = last.failures if last and last.fingerprint == fingerprint else 0
        self._write(
            Attempt(at=datetime.now(UTC), fingerprint=fingerprint, failures=failures + 1, message=KILLED)
        )

    def fail(self, message: str) -> None:
        if last := self.last():
            with suppress(OSError):  # A full disk must not hide the failure's own message.
                self._write(last.model_copy(update={"at": datetime.now(UTC), "message": message}))

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, attempt: Attempt) -> None:
        write_text(self._path, attempt.model_dump_json())
