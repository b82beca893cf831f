"""Telling whoever reads stored results which of them are out of date, and why."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.report.wording import listed
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.status import needs_publishing, status_rows
from annomap_assets.steps.cache.unchanged import is_as_published
from annomap_assets.store.frames import frame_of
from annomap_assets.store.reading import open_database
from annomap_assets.store.tables.operations import STATUS

MOST_NOTICES = 5


def notices(
    state: ProjectState, tables: Collection[str] | None = None, *, built_only: bool = False
) -> list[str]:
    """One for each cause of these tables, or of any, not being current."""
    affected: dict[str, dict[str, None]] = defaultdict(dict)
    for task in state.tasks:
        names = [each.name for each in task.step.writes if tables is None or each.name in tables]
        if not names or state[task].is_settled or (built_only and not state[task].stored):
            continue
        first = state[task].awaits or task
        why = state[first].reason or "It is being built now."
        affected[f"{first.partition}: {why}"] |= dict.fromkeys(names)
    found = [
        f"Not up to date: {listed(list(names), 3)}, in {cause} Update with `annomap run`."
        for cause, names in affected.items()
    ]
    more = [f"{len(found) - MOST_NOTICES:,} more are not up to date. See `annomap status`."]
    return found[:MOST_NOTICES] + more * (len(found) > MOST_NOTICES)


@contextmanager
def database_for(folder: Path, query: str) -> Iterator[tuple[duckdb.DuckDBPyConnection, list[str]]]:
    """The published database, with today's states in `status`, and what to say of the tables in the query."""
    words = set(re.findall(r"\w+", query.lower()))
    with open_database(folder) as connection:
        try:
            project = Project.load(folder)
            state = ProjectState(project)
            tasks = [task for task in state.tasks if any(each.name in words for each in task.step.writes)]
            if STATUS.name in words:
                connection.register(STATUS.name, frame_of(STATUS, status_rows(state)))
            found = []
            if tasks and not is_as_published(project, tasks):
                behind = "The database is behind the stored results. A run that ends brings it up to date."
                found = notices(state, words) or [behind] * needs_publishing(state)
        except AnnomapError as error:
            found = [f"These results may be out of date. {error}"]
        yield connection, found
