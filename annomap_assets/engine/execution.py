"""Running a task: under its lock, only if something changed, and leaving a note if it fails."""

import shutil
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import polars as pl

from annomap_assets.engine.attempts import Attempts, is_held
from annomap_assets.engine.context import Context
from annomap_assets.engine.pipeline import Pipeline
from annomap_assets.engine.settling import wait_until_written
from annomap_assets.engine.state import ProjectState, stored_provenance, why_rebuild
from annomap_assets.engine.task import Task, fingerprint
from annomap_assets.errors import AnnomapError, NotApplicable
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DECISIONS
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.disk import file_state, naming_a_full_disk
from annomap_assets.store.files import Store
from annomap_assets.store.record import Provenance, Recipe

RECORDED_PACKAGES = ("annomap", "duckdb", "polars", "numpy", "scipy", "scikit-learn", "torch", "transformers")

FileStates = Mapping[Path, tuple[int, ...]]


@dataclass(frozen=True)
class Outcome:
    files: list[StoredFile]
    was_rebuilt: bool


class Listener:
    """Told what a run does. The command line overrides this to draw on the terminal."""

    def started(self, task: Task) -> None: ...
    def said(self, message: str) -> None: ...
    def progressed(self, what: str, done: int, total: int) -> None: ...
    def finished(self, task: Task, outcome: Outcome) -> None: ...
    def failed(self, task: Task, error: Exception) -> None: ...


def execute_due(
    project: Project,
    pipeline: Pipeline,
    tasks: Iterable[Task],
    listener: Listener,
    forced: Collection[Task] = (),
) -> None:
    """Runs in turn those that are out of date and have their inputs. One that fails holds back no other."""
    state = ProjectState(project, pipeline)
    for task in tasks:
        if not (task in forced or state[task].has_changed) or state.lacking(task):
            continue
        listener.started(task)
        try:
            outcome = execute(project, task, listener.said, listener.progressed, task in forced)
        except Exception as error:
            listener.failed(task, error)
        else:
            listener.finished(task, outcome)
        state = ProjectState(project, pipeline)


def execute(
    project: Project,
    task: Task,
    log: Callable[[str], None],
    progress: Callable[[str, int, int], None],
    force: bool = False,
) -> Outcome:
    store = Store(project.folder)
    attempts = Attempts(store, task)
    with naming_a_full_disk(project.folder):
        if is_held(attempts.lock):
            log("Another run is building this. Waiting for it.")
        with attempts.lock:
            catalog = store.catalog()
            ctx = task.context(project, catalog)
            ctx.log, ctx.progress = log, progress
            recipe = None
            try:
                wait_until_written(project, lambda: task.step.files(ctx), log)
                sources = {path: file_state(path) for path in task.step.files(ctx)}
                recipe = task.recipe(ctx)
                reason = why_rebuild(task, ctx, recipe, stored_provenance(task, catalog))
                if was_rebuilt := bool(reason or force):
                    attempts.begin(fingerprint(recipe))
                    with naming_a_full_disk(project.folder):
                        _build(task, ctx, recipe, store, sources)
            except Exception as error:
                if recipe is None:
                    attempts.begin(None)
                attempts.fail(describe(error))
                raise
            attempts.clear()
            return Outcome([store.file(table, task.partition) for table in task.step.writes], was_rebuilt)


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, AnnomapError) else f"{type(error).__name__}: {error}"


def _build(task: Task, ctx: Context, recipe: Recipe, store: Store, sources: FileStates) -> None:
    started, now = time.perf_counter(), datetime.now(UTC)
    writes, left_empty = task.step.writes, ctx.left_empty(task.step.writes)

    def provenance(skipped: str | None = None) -> Provenance:
        _require_unchanged(ctx, sources)
        return Provenance(
            step=task.step.name,
            tables=[table.name for table in writes],
            recipe=recipe,
            fingerprint=fingerprint(recipe),
            versions=versions(),
            written_at=now,
            seconds=time.perf_counter() - started,
            skipped=skipped,
            left_empty=left_empty,
            warnings=ctx.warnings,
            failed_checks=ctx.failed_checks,
            exhibits=ctx.exhibits,
        )

    workspaces = store.hidden / "work" / task.place
    ctx.workspace = workspaces / fingerprint(recipe)
    for outdated in set(workspaces.glob("*")) - {ctx.workspace}:
        shutil.rmtree(outdated)
    ctx.workspace.mkdir(parents=True, exist_ok=True)
    try:
        if len(left_empty) == len(writes):
            raise NotApplicable(left_empty[writes[0].name])
        _require_inputs(task, ctx)
        result = task.step.compute(ctx)
        tables = result if isinstance(result, Mapping) else {writes[0]: result}
        kept = {table: () if table.name in left_empty else tables[table] for table in writes}
        store.replace(task.partition, kept, provenance)
    except NotApplicable as error:
        reason = str(error)
        store.replace(task.partition, dict.fromkeys(writes, ()), lambda: provenance(reason))
    except Exception as error:
        if not isinstance(error, AnnomapError):
            _require_readable(ctx)
        raise
    shutil.rmtree(workspaces)


def _require_readable(ctx: Context) -> None:
    """The first release's files have no checksum, so a damaged one passes until a step reads its rows."""
    for file in chain.from_iterable(ctx.inputs.values()):
        try:
            pl.scan_parquet(file.path, glob=False).select(pl.all().hash().max()).collect(engine="streaming")
        except pl.exceptions.ComputeError as error:
            raise AnnomapError(f"{file.path} is damaged.\nDelete it, and run again to rebuild it.") from error


def _require_unchanged(ctx: Context, sources: FileStates) -> None:
    """Rows read from half a file would otherwise be stored under the hash of the whole one."""
    for path, state in sources.items():
        # Decisions are replaced whole and only grow, so the next look finds the newer ones.
        if file_state(path) != state and not path.match(DECISIONS):
            raise AnnomapError(
                f"{ctx.anonymized(str(path))} changed while it was being read, so nothing was stored.\n"
                "Run again once it is fully written."
            )


def remedy(task: Task) -> str:
    """For a task that cannot run before its inputs have."""
    return f"Materialize that first, or use `annomap run --asset {task.step.writes[0].name}`, which does."


def _require_inputs(task: Task, ctx: Context) -> None:
    for table in task.used(ctx.project, task.step.reads):
        files = ctx.inputs[table]
        if not files and len(table.scope.columns) > len(task.partition.names):
            raise NotApplicable(
                f"It needs {table.name}, which nothing has been run for yet. See `annomap run`."
            )
        if not files:
            raise AnnomapError(
                f"{table.name} is missing or out of date for {task.partition}.\n" + remedy(task)
            )
        if all(file.record.provenance.skipped for file in files):
            raise NotApplicable(files[0].record.provenance.skipped)


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in RECORDED_PACKAGES}
