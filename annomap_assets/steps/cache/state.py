"""The state of every task, worked out from the settings and the stored files alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import SETTINGS_FILE
from annomap_assets.steps.cache.attempts import Attempt, Attempts, is_held
from annomap_assets.steps.cache.task import Task, all_tasks, fingerprint
from annomap_assets.steps.context import Context
from annomap_assets.store.catalog import Catalog
from annomap_assets.store.files import Store
from annomap_assets.store.record import Provenance, Recipe

State = Literal["current", "skipped", "stale", "running", "failed"]


@dataclass(frozen=True)
class TaskState:
    state: State
    reason: str | None
    stored: Provenance | None
    fingerprint: str | None = None
    """What a run would be fingerprinted with now."""
    attempt: Attempt | None = None
    has_new_files: bool = False
    awaits: Task | None = None
    """Where nothing has changed for the task itself: the earlier one that has to run."""

    @property
    def is_settled(self) -> bool:
        return self.state in ("current", "skipped")

    @property
    def has_changed(self) -> bool:
        """Whether it has to run, even if nothing before it gives new rows."""
        return not (self.is_settled or self.awaits)


def stored_provenance(task: Task, catalog: Catalog) -> Provenance | None:
    """That of the step as a whole, which was skipped if each of its tables was."""
    first = catalog.get(task.step.writes[0], task.partition)
    if not (first and catalog.is_whole(first)):
        return None
    files = (catalog.get(part.tables[0], task.partition) for part in task.step.parts)
    parts = [file.record.provenance for file in files if file]
    whole = {
        "skipped": parts[0].skipped if all(each.skipped for each in parts) else None,
        "warnings": list(dict.fromkeys(warning for each in parts for warning in each.warnings)),
        "seconds": sum(each.seconds for each in parts),
    }
    return parts[0].model_copy(update=whole)


def why_rebuild(task: Task, ctx: Context, recipe: Recipe, stored: Provenance | None) -> str | None:
    """None if what is stored is what a run would give."""
    if stored is None:
        return "It has not been built yet."
    old = stored.recipe
    if old.code != recipe.code:
        return "This version of annomap computes it differently."
    if old.settings != recipe.settings:
        return f"Settings changed: {_differing(old.settings, recipe.settings) or 'see annomap.toml'}."
    if old.files != recipe.files:
        return f"Files changed: {_differing(old.files, recipe.files)}."
    if old.inputs != recipe.inputs:
        tables = _differing(old.inputs, recipe.inputs).replace(".parquet", "").replace(".d/", "/")
        return f"Its inputs changed: {tables}."
    gone = [path.name for path in task.step.makes(ctx) if not path.exists()]
    return f"{gone[0]} is gone." if gone and not stored.skipped else None


def _differing(old: Any, new: Any) -> str:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return ""
    keys = sorted(key for key in old | new if old.get(key) != new.get(key))
    return ", ".join(keys[:3]) + (f" and {len(keys) - 3} more" if len(keys) > 3 else "")


class ProjectState:
    """One look at a project. `annomap status`, the table `status` and every run go by it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.store = Store(project.folder)
        self.catalog = self.store.catalog()
        self._states: dict[Task, TaskState] = {}
        if not (project.folder / SETTINGS_FILE).exists() and any(self.store.root.glob("*.d/*.parquet")):
            raise AnnomapError(
                f"{project.folder} has stored results, but its {SETTINGS_FILE} is gone. Nothing was changed.\n"
                "Put the file back, or add the datasets again with `annomap add`."
            )

    @cached_property
    def tasks(self) -> list[Task]:
        return all_tasks(self.project)

    def has_rows(self, task: Task) -> bool:
        """Whether what the task stored still follows from the stored votes."""
        return bool(self.catalog.current(task.step.writes[0], [task.partition]))

    def lacking(self, task: Task) -> list[Task]:
        """The makers of the needed inputs that have no rows. A step that gathers partitions needs none of them."""
        needed = task.upstream(self.project, task.step.reads)
        depth = len(task.partition.names)
        return [each for each in needed if len(each.partition.names) <= depth and not self.has_rows(each)]

    def __getitem__(self, task: Task) -> TaskState:
        if task not in self._states:
            self._states[task] = self._examine(task)
        return self._states[task]

    def _examine(self, task: Task) -> TaskState:
        stored = stored_provenance(task, self.catalog)
        attempts = Attempts(self.store, task)
        attempt = attempts.last()
        if attempt and is_held(attempts.lock):
            return TaskState("running", None, stored)
        try:
            ctx = task.context(self.project, self.catalog)
            recipe = task.recipe(ctx)
            expected, reason = fingerprint(recipe), why_rebuild(task, ctx, recipe, stored)
            has_new_files = recipe.files != (stored.recipe.files if stored else {})
        except AnnomapError as error:
            expected, reason, has_new_files = None, str(error), True
        if reason and attempt and attempt.fingerprint == expected:
            return TaskState("failed", attempt.message, stored, expected, attempt, has_new_files)
        if reason or stored is None:
            return TaskState("stale", reason, stored, expected, has_new_files=has_new_files)
        if cause := next(self.awaited(task), None):
            return TaskState("stale", f"It waits for {cause}.", stored, expected, awaits=cause)
        return TaskState("skipped" if stored.skipped else "current", stored.skipped, stored, expected)

    def awaited(self, task: Task) -> Iterator[Task]:
        """The first causes of the task's inputs being out of date.

        An optional input counts only if its old rows are in use: a model that never ran holds nothing back.
        """
        used = filter(self.has_rows, task.upstream(self.project, task.step.if_present))
        for each in (*task.upstream(self.project, task.step.reads), *used):
            if not self[each].is_settled:
                yield self[each].awaits or each
