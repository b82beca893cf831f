"""Telling that a run has nothing to do from the files' sizes and times, without opening a stored table."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task, all_tasks, short_hash
from annomap_assets.steps.cache.versions import code_version
from annomap_assets.steps.context import Context
from annomap_assets.store.disk import file_state
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition
from annomap_assets.store.snapshots import Snapshots
from annomap_assets.store.tables.operations import STATUS


class _Publication(BaseModel):
    seen: str
    """What `look` gave before the states were worked out."""
    snapshot: str
    unsettled: set[str]


def look(project: Project) -> str | None:
    """A digest that changes with anything that a task's state is worked out from. None if a file is amiss."""
    store, settings = Store(project.folder), project.settings
    try:
        paths = {
            str(path)
            for task in all_tasks(project)
            for path in task.step.files(Context(project, task.partition))
        }
    except AnnomapError:
        return None
    for folder in (store.root, project.reports):
        paths.update(f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    paths.discard(str(store.path(STATUS, Partition())))  # Publishing writes it.
    paths.add(str(project.hidden / "secret"))
    # Some settings act by being given, even at their default.
    said = repr(settings), repr(settings.model_dump(exclude_unset=True))
    return short_hash([code_version(), said, [(path, file_state(path)) for path in sorted(paths)]])


def note_publication(state: ProjectState, seen: str | None) -> None:
    if seen and (snapshot := Snapshots(state.project.folder).current()):
        unsettled = {str(task) for task in state.tasks if not state[task].is_settled}
        note = _Publication(seen=seen, snapshot=snapshot.folder.name, unsettled=unsettled)
        write_text(_path(state.project), note.model_dump_json())


def is_as_published(project: Project, tasks: Iterable[Task]) -> bool:
    """Whether these tasks were current at the last publication, and nothing has been touched since."""
    try:
        note = _Publication.model_validate_json(_path(project).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    snapshot = Snapshots(project.folder).current()
    return (
        note.unsettled.isdisjoint(map(str, tasks))
        and snapshot is not None
        and snapshot.folder.name == note.snapshot
        and snapshot.sound_contents() is not None
        and note.seen == look(project)
    )


def _path(project: Project) -> Path:
    return project.hidden / "published.json"
