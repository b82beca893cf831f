"""The page's decisions: a plain file that is read like any filled-in review sheet."""

import json
import os
from itertools import count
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
        """A study's questions and tags share one file."""
        name = project.settings.names_of(project.settings.datasets_in(name)[0])[0]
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
        try:
            with self._lock:
                self.reload()
                line = json.dumps(decision, ensure_ascii=False)
                earlier = "" if self._set_aside_before_a_later_sheet() else self._text
                write_text(self.path, "\n".join(filter(None, [earlier.rstrip("\n"), line])) + "\n")
                for folder in (self.path.parent, self._folder):
                    descriptor = os.open(folder, os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)
                self.register()
        except OSError as error:
            raise AnnomapError(
                f"The decision was not saved in {self.path}: {error.strerror}.\n"
                "Free some space or check the folder's permissions, and decide again."
            ) from error

    def register(self) -> None:
        """Lists the file among the dataset's reviews, where a later one overrules the same reviewer's earlier ones."""
        if self.path.exists() and self._relative not in (listed := self._listed()):
            self._list([*listed, self._relative])

    def _set_aside_before_a_later_sheet(self) -> bool:
        """The decisions so far go to a file of their own, so that the sheet stands between them and the new ones."""
        if self._relative not in (listed := self._listed())[:-1]:
            return False
        names = (DECISIONS.replace("*", f"{self._name}.part-{part}") for part in count(1))
        name = next(each for each in names if not (self._folder / each).exists())
        write_text(self._folder / name, self._text)
        self._list([name if each == self._relative else each for each in listed])
        return True

    def _listed(self) -> list[str]:
        return Project.load(self._folder).settings.tables[self._name].reviews

    def _list(self, reviews: list[str]) -> None:
        with editing(self._folder) as document:
            tables: Any = document["datasets"]
            tables[self._name]["reviews"] = reviews
