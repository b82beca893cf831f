"""A dataset's copy of its Label Studio project, from which its files are written.

Work that we push becomes a new task with the data of the item's own, so that the project's interface shows it.
A few more fields say what it is for, and lead its answers back to the item. Label Studio offers a task to nobody who
has skipped it, so a copy arrives as skipped by those who have voted on its item.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl
from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.label_studio.server import PAGE_SIZE, Server, Task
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
        self._pending = self._copy.with_suffix(".import")
        self._lock = FileLock(project.hidden / "locks" / "label-studio" / name)

    def pull(self) -> str:
        """Returns what changed, in words. Nothing is written unless all the pages arrived."""
        with self._lock:
            before, live = self._stored(), self.server.tasks()
            deleted = self._store(before, live)
        known = {each["id"] for task in before for each in _answers(task)}
        new = {each["id"] for task in live for each in _answers(task)} - known
        counted = {each["id"] for task in _votes([*deleted, *live]) for each in _answers(task)}
        repeats = [each for task in live if task["data"].get(PURPOSE) == "vote" for each in _answers(task)]
        said = f"{self.name}: pulled {len(live):,} tasks, with {len(new):,} new annotations."
        if deleted:
            said += (
                f" {len(deleted):,} annotated tasks are deleted there, and their annotations are kept here."
            )
        if again := sum(each["id"] in new and each["id"] not in counted for each in repeats):
            said += f" {again:,} of the new ones are by someone who had voted on the item, whose first vote stands."
        return said

    def push(self, purpose: Purpose, items: pl.DataFrame) -> int:
        """`items` has item_id, text and a note. Returns how many became tasks, each for one more answer.

        One is passed over if it still waits for an annotator there, or has an answer that `items` cannot know of.
        """
        with self._lock:
            self._finish_import()
            overlap, after_a_skip = self.server.queue()
            stored, live = self._stored(), self.server.tasks()
            known = {each["id"] for task in stored for each in _answers(task)}
            waiting = {
                self._item_of(task)
                for task in live
                if task["data"].get(PURPOSE, "vote") == purpose
                and (_is_open(task) or any(each["id"] not in known for each in _answers(task)))
            }
            originals = {
                self._item_of(task): task for task in (*stored, *live) if PURPOSE not in task["data"]
            }
            # Where a skipped task comes back to whoever skipped it, a skip would do the opposite of what is meant.
            voters = self._voters([*stored, *live] if after_a_skip != "REQUEUE_FOR_ME" else [])
            tasks = []
            for item, text, note in items.iter_rows():
                if item in waiting:
                    continue
                own = originals.get(item) or {"id": item, "data": {_text_field(originals): text or item}}
                data = own["data"] | {PURPOSE: purpose, ITEM: item, TASK: own["id"], NOTE: note or ""}
                skips = [
                    {"completed_by": voter, "was_cancelled": True, "ground_truth": False, "result": []}
                    for voter in sorted(voters[item] if purpose == "vote" else ())
                ]
                tasks.append({"data": data, "annotations": skips})
            for start in range(0, len(tasks), PAGE_SIZE):
                if number := self.server.add(tasks[start : start + PAGE_SIZE]):
                    write_text(self._pending, str(number))
                    self._finish_import()
            if overlap > 1 or after_a_skip == "IGNORE_SKIPPED":
                self.server.set_overlaps(_overlaps(self.server.tasks() if tasks else live, after_a_skip))
        return len(tasks)

    def _finish_import(self) -> None:
        """Until the server has run an import, its tasks are not listed, and would be sent again."""
        if not self._pending.exists():
            return
        error = self.server.import_error(int(self._pending.read_text(encoding="utf-8")))
        self._pending.unlink()
        if error:
            raise AnnomapError(
                f"Label Studio at {self.server.address} could not import the tasks: {error}\n"
                "Correct that there, and push again."
            )

    def _voters(self, tasks: Sequence[Task]) -> dict[str, set[int]]:
        voters: dict[str, set[int]] = defaultdict(set)
        for task in tasks:
            voters[self._item_of(task)] |= {
                user for each in _answers(task) if (user := _user(each)) is not None
            }
        return voters

    def _item_of(self, task: Task) -> str:
        column = self.project.settings.tables[self.name].item
        own = task["data"].get(column) if column not in (None, "id") else None
        return str(task["data"].get(ITEM) or own or task["id"])

    def _stored(self) -> list[Task]:
        stored = json.loads(self._copy.read_bytes()) if self._copy.exists() else {}
        tasks: list[Task] = stored.get(self.server.address, [])
        return tasks

    def _store(self, before: Sequence[Task], live: Sequence[Task]) -> list[Task]:
        """Returns the annotated tasks that the server no longer has."""
        there = {task["id"]: task for task in live}
        deleted = [task for task in before if task["id"] not in there and _answers(task)]
        tasks = sorted([*deleted, *there.values()], key=lambda task: task["id"])
        _write(self._copy, {self.server.address: tasks})
        _write(self.project.folder / self.votes_file, list(_votes(tasks)))
        reviewed = (task for task in tasks if task["data"].get(PURPOSE) == "review")
        if reviews := [review for task in reviewed for review in self._reviews(task)]:
            _write(self.project.folder / self.reviews_file, reviews)
            with editing(self.project.folder) as document:
                table: Any = document["datasets"][self.name]
                listed = self.project.settings.tables[self.name].reviews
                table["reviews"] = list(dict.fromkeys([*listed, self.reviews_file.as_posix()]))
        return deleted

    def _reviews(self, task: Task) -> Iterator[dict[str, object]]:
        """As the rows of a filled-in review sheet. The reviewer saw the project's own choices, as voters do."""
        settings = self.project.settings.tables[self.name]
        for annotation in _answers(task):
            labels = [
                label
                for result in annotation.get("result", ())
                if not settings.label or result.get("from_name") in settings.label
                for label in _labels(result.get("value", {}))
            ]
            user = annotation.get("completed_by")
            if labels or settings.present:
                yield {
                    "item_id": task["data"][ITEM],
                    "reviewed_label": labels[0]
                    if len(labels) == 1
                    else json.dumps(labels, ensure_ascii=False),
                    "reviewer": user.get("email") or user["id"] if isinstance(user, dict) else user,
                    "written_as": "vote",
                }


def mirrors(project: Project, names: Sequence[str] = ()) -> list[Mirror]:
    """Of these datasets, or of all, where they have a live project."""
    chosen = {name: each for name, each in project.settings.tables.items() if not names or name in names}
    return [Mirror(project, name, each.label_studio) for name, each in chosen.items() if each.label_studio]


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


def _answers(task: Task) -> list[Task]:
    return [each for each in task["annotations"] if not each.get("was_cancelled")]


def _user(annotation: Task) -> int | None:
    user: Any = annotation.get("completed_by")
    number: int | None = user["id"] if isinstance(user, dict) else user
    return number


def _is_open(task: Task) -> bool:
    """A task of the project's own may be waiting for several people."""
    return not _answers(task) or (PURPOSE not in task["data"] and task["is_labeled"] is False)


def _overlaps(tasks: Sequence[Task], after_a_skip: str) -> dict[int, int]:
    """For our open tasks that would go to more or fewer people than one. A skip may count as an annotation."""
    wanted = (
        (task, 1 + len(task["annotations"]) * (after_a_skip == "IGNORE_SKIPPED"))
        for task in tasks
        if PURPOSE in task["data"] and _is_open(task)
    )
    return {task["id"]: overlap for task, overlap in wanted if task["overlap"] != overlap}


def _votes(tasks: Sequence[Task]) -> Iterator[Task]:
    """A copy becomes its item's own task, without the annotations of anyone who voted on that in another."""
    voters: dict[object, set[int | None]] = defaultdict(set)
    for task in sorted(tasks, key=lambda task: (PURPOSE in task["data"], task["id"])):
        if task["data"].get(PURPOSE) == "review":
            continue
        own = task["data"].get(TASK, task["id"])
        annotations = [each for each in task["annotations"] if _user(each) not in voters[own]]
        voters[own] |= set(map(_user, _answers(task)))
        data = {key: value for key, value in task["data"].items() if key not in (PURPOSE, ITEM, TASK, NOTE)}
        yield {"id": own, "data": data, "annotations": annotations}


def _labels(value: Task) -> list[object]:
    """Spelled as those of votes are. Spans and free text have none."""
    if "start" in value:
        return []
    single = (value[key] for key in ("selected", "rating", "number") if value.get(key) is not None)
    return [*value.get("choices", ()), *(" > ".join(path) for path in value.get("taxonomy", ())), *single]


def _text_field(tasks: Mapping[str, Task]) -> str:
    """The field of the project's tasks that holds the most text."""
    data = next(iter(tasks.values()), {"data": {"text": ""}})["data"]
    return str(max(data, key=lambda field: len(str(data[field]))))


def _write(path: Path, content: object) -> None:
    """Only if it differs, so that a pull with nothing new starts no refresh."""
    text = json.dumps(content, ensure_ascii=False)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
