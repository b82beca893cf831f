"""A dataset's copy of its Label Studio project, from which its files are written.

Work that we push becomes a new task with the data of the item's own, so that the project's interface shows it.
A few more fields say what it is for, and lead its answers back to the item.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl
from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.label_studio.server import Server, Task
from annomap_assets.project.atomic import write_text
from annomap_assets.project.editing import editing
from annomap_assets.project.folder import Project

Purpose = Literal["review", "vote"]
PURPOSE, ITEM, TASK, NOTE = "annomap_purpose", "annomap_item", "annomap_task", "annomap_note"


class Mirror:
    def __init__(self, project: Project, name: str, address: str) -> None:
        self.project, self.name, self.server = project, name, Server(address)
        self.votes_file, self.reviews_file = (
            Path("label-studio", f"{name}{end}") for end in (".json", ".reviews.json")
        )
        self._copy = project.hidden / "label-studio" / f"{name}.json"
        self._lock = FileLock(project.hidden / "locks" / "label-studio" / name)

    def pull(self) -> str:
        """Returns what changed, in words. Nothing is written unless all the pages arrived."""
        with self._lock:
            before, live = self._stored(), self.server.tasks()
            deleted = self._store(before, live)
        known = {each["id"] for task in before for each in task["annotations"]}
        new = sum(each["id"] not in known for task in live for each in task["annotations"])
        kept = (
            f" {len(deleted):,} annotated tasks are deleted there, and their annotations are kept here."
            if deleted
            else ""
        )
        return f"{self.name}: pulled {len(live):,} tasks, with {new:,} new annotations.{kept}"

    def push(self, purpose: Purpose, items: pl.DataFrame) -> int:
        """`items` has item_id, text and a note. Returns how many became tasks.

        One is passed over if it still waits for an annotator there, or has an answer that `items` cannot know of.
        """
        with self._lock:
            known = {each["id"] for task in self._stored() for each in task["annotations"]}
            live = self.server.tasks()
            waiting = {
                self._item_of(task)
                for task in live
                if task["data"].get(PURPOSE, "vote") == purpose
                and (not task["annotations"] or any(each["id"] not in known for each in task["annotations"]))
            }
            originals = {
                self._item_of(task): task for task in (*self._stored(), *live) if PURPOSE not in task["data"]
            }
            data = [
                (originals[item]["data"] if item in originals else {_text_field(originals): text or item})
                | {
                    PURPOSE: purpose,
                    ITEM: item,
                    TASK: originals[item]["id"] if item in originals else item,
                    NOTE: note or "",
                }
                for item, text, note in items.iter_rows()
                if item not in waiting
            ]
            self.server.add(data)
        return len(data)

    def _item_of(self, task: Task) -> str:
        column = self.project.settings.tables[self.name].item
        return str(
            task["data"].get(ITEM)
            or (task["data"].get(column) if column not in (None, "id") else None)
            or task["id"]
        )

    def _stored(self) -> list[Task]:
        stored = json.loads(self._copy.read_bytes()) if self._copy.exists() else {}
        tasks: list[Task] = stored.get(self.server.address, [])
        return tasks

    def _store(self, before: Sequence[Task], live: Sequence[Task]) -> list[Task]:
        """Returns the annotated tasks that the server no longer has."""
        there = {task["id"]: task for task in live}
        deleted = [task for task in before if task["id"] not in there and task["annotations"]]
        tasks = sorted([*deleted, *there.values()], key=lambda task: task["id"])
        _write(self._copy, {self.server.address: tasks})
        _write(
            self.project.folder / self.votes_file,
            [_as_original(each) for each in tasks if each["data"].get(PURPOSE) != "review"],
        )
        if reviews := [
            review
            for each in tasks
            if each["data"].get(PURPOSE) == "review"
            for review in self._reviews(each)
        ]:
            _write(self.project.folder / self.reviews_file, reviews)
            with editing(self.project.folder) as document:
                table: Any = document["datasets"][self.name]
                listed = self.project.settings.tables[self.name].reviews
                table["reviews"] = list(dict.fromkeys([*listed, self.reviews_file.as_posix()]))
        return deleted

    def _reviews(self, task: Task) -> Iterator[dict[str, object]]:
        """As the rows of a filled-in review sheet."""
        questions = self.project.settings.tables[self.name].label
        for annotation in task["annotations"]:
            for result in () if annotation.get("was_cancelled") else annotation.get("result", ()):
                value, user = result.get("value", {}), annotation.get("completed_by")
                answer = next(iter(value.get("choices", ())), value.get("rating", value.get("number")))
                if answer is not None and (not questions or result.get("from_name") in questions):
                    reviewer = user.get("email") or user["id"] if isinstance(user, dict) else user
                    yield {"item_id": task["data"][ITEM], "reviewed_label": answer, "reviewer": reviewer}


def mirrors(project: Project, names: Sequence[str] = ()) -> list[Mirror]:
    """Of these datasets, or of all, where they have a live project."""
    chosen = (
        (name, each.label_studio)
        for name, each in project.settings.tables.items()
        if not names or name in names
    )
    return [Mirror(project, name, address) for name, address in chosen if address]


def pull_all(chosen: Sequence[Mirror], say: Callable[[str], None]) -> None:
    """One server that is down holds back no other."""
    problems = []
    for mirror in chosen:
        try:
            say(mirror.pull())
        except AnnomapError as error:
            problems.append(str(error))
    if problems:
        raise AnnomapError("\n\n".join(dict.fromkeys(problems)))


def _as_original(task: Task) -> Task:
    data = {key: value for key, value in task["data"].items() if key not in (PURPOSE, ITEM, TASK, NOTE)}
    return task | {"id": task["data"].get(TASK, task["id"]), "data": data}


def _text_field(tasks: Mapping[str, Task]) -> str:
    """The field of the project's tasks that holds the most text."""
    data = next(iter(tasks.values()), {"data": {"text": ""}})["data"]
    return str(max(data, key=lambda field: len(str(data[field]))))


def _write(path: Path, content: object) -> None:
    """Only if it differs, so that a pull with nothing new starts no refresh."""
    text = json.dumps(content, ensure_ascii=False)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
