"""The status table, and publishing it together with everything else."""

import json
from collections.abc import Iterator
from contextlib import suppress

from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import made_now
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import all_tasks
from annomap_assets.steps.cache.unchanged import look, note_publication
from annomap_assets.steps.erasing import erase_names
from annomap_assets.store.disk import naming_a_full_disk
from annomap_assets.store.files import Store
from annomap_assets.store.frames import frame_of
from annomap_assets.store.publishing import is_behind, publish
from annomap_assets.store.record import Recipe
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.operations import STATUS


def status_rows(state: ProjectState) -> Iterator[dict[str, object]]:
    for task in state.tasks:
        for table in task.step.writes:
            row: dict[str, object] = {
                "dataset": task.partition.dataset,
                "model": task.partition.model,
                "asset": table.name,
                "state": state[task].state,
                "reason": state[task].reason,
            }
            if file := state.catalog.get(table, task.partition):
                made = file.record.provenance
                if state[task].is_settled and (reason := made.left_empty.get(table.name, made.skipped)):
                    row |= {"state": "skipped", "reason": reason}
                row |= {
                    "row_count": file.record.rows,
                    "fingerprint": made.fingerprint,
                    "settings": json.dumps(made.recipe.settings),
                    "versions": json.dumps(made.versions),
                    "warnings": made.warnings,
                    "built_at": made.written_at.replace(tzinfo=None),
                    "seconds": made.seconds,
                }
            yield row


def shown_partitions(project: Project) -> set[Partition]:
    return {task.partition for task in all_tasks(project)}


def needs_publishing(state: ProjectState) -> bool:
    return is_behind(state.store, state.catalog, shown_partitions(state.project))


def publish_project(project: Project) -> list[str]:
    """Brings annomap.duckdb up to date with the stored files. Returns what the user should be told."""
    store = Store(project.folder)
    with naming_a_full_disk(project.folder), store.lock("publishing"):
        # A long run must not take out a dataset that was added, and published, since it began.
        with suppress(AnnomapError):
            project = Project.load(project.folder)
        erase_names(project)
        seen, state = None if project.is_scratch else look(project), ProjectState(project)
        recipe = Recipe(code="", settings=None, files={}, inputs={})
        with store.replacing(Partition()) as write:
            rows = frame_of(STATUS, status_rows(state))
            write(STATUS, rows, lambda: made_now(STATUS.name, [STATUS], recipe, fingerprint=""))
        replaced = publish(store, shown_partitions(project))
        note_publication(state, seen)
    return [
        f"annomap.duckdb was replaced, and had been written to. Your tables are kept in {path}."
        for path in replaced
    ]
