"""The page's decisions: a plain file that is read like any filled-in review sheet, and only ever grows."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.editing import editing
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DECISIONS
from annomap_assets.store.disk import file_state

Decision = dict[str, Any]


class DecisionLog:
    """A line of JSON for each decision. Several pages may share it, even from different processes."""

    def __init__(self, project: Project, name: str) -> None:
        self._folder, self._name = project.folder, name
        self._relative = DECISIONS.replace("*", name)
        self.path = project.folder / self._relative
        self._lock = FileLock(project.hidden / "locks" / f"{name}.decisions")
        self._state: tuple[int, ...] | None = None
        self._text = ""
        self.rows: list[Decision] = []

    def reload(self) -> None:
        if (state := file_state(self.path)) == self._state:
            return
        text = self.path.read_text(encoding="utf-8-sig") if state else ""
        known = self._text if text.startswith(self._text) else ""
        new = text[len(known) :].split("\n")
        try:
            rows = [json.loads(line) for line in new if line.strip()]
        except ValueError as error:
            raise AnnomapError(f"{self.path} has a line that is not JSON: {error}.\nCorrect it.") from error
        self.rows = [*(self.rows if known else []), *rows]
        self._state, self._text = state, text

    def append(self, decision: Decision) -> None:
        """On disk when it returns. The file is replaced whole, so a kill or a full disk leaves no half line."""
        with self._writing():
            self.reload()
            line = json.dumps(decision, ensure_ascii=False)
            write_text(self.path, "\n".join(filter(None, [self._text.rstrip("\n"), line])) + "\n")
            for folder in (self.path.parent, self._folder):
                descriptor = os.open(folder, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
            self.register()

    def register(self) -> None:
        """Lists the file last among the dataset's reviews, so that it overrules a reviewer's earlier sheets."""
        settings = Project.load(self._folder).settings.tables[self._name]
        if self.path.exists() and settings.reviews[-1:] != [self._relative]:
            with editing(self._folder) as document:
                tables: Any = document["datasets"]
                others = [each for each in settings.reviews if each != self._relative]
                tables[self._name]["reviews"] = [*others, self._relative]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise AnnomapError(
                f"The decision was not saved in {self.path}: {error.strerror}.\n"
                "Free some space or check the folder's permissions, and decide again."
            ) from error
