"""Running a task: under its lock, only if something changed, and leaving a note if it fails."""

import shutil
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError, NotApplicable
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DECISIONS
from annomap_assets.steps.cache.attempts import Attempts, is_held
from annomap_assets.steps.cache.settling import wait_until_written
from annomap_assets.steps.cache.state import ProjectState, stored_provenance, why_rebuild
from annomap_assets.steps.cache.task import Task, fingerprint
from annomap_assets.steps.cache.versions import installed
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Part
from annomap_assets.store.disk import file_state, naming_a_full_disk
from annomap_assets.store.files import Store, Writer
from annomap_assets.store.record import Provenance, Recipe
from annomap_assets.store.schema import Table

RECORDED = ("annomap", "duckdb", "polars", "numpy", "scipy", "scikit-learn", "torch", "transformers")

FileStates = Mapping[Path, tuple[int, ...]]


class Listener:
    """Told what is built. The command line overrides this to draw on the terminal."""

    def started(self, task: Task) -> None: ...
    def said(self, message: str) -> None: ...
    def progressed(self, what: str, done: int, total: int) -> None: ...
    def finished(self, task: Task, made: Provenance) -> None: ...
    def failed(self, task: Task, error: Exception) -> None:
        raise error


def build_in_turn(
    project: Project, tasks: Iterable[Task], listener: Listener, forced: Collection[Task] = ()
) -> None:
    """Those that are out of date and have their inputs."""
    state = ProjectState(project)
    for task in tasks:
        if not (task in forced or state[task].has_changed) or state.lacking(task):
            continue
        listener.started(task)
        try:
            was_built = _build_if_changed(project, task, listener, task in forced)
        except Exception as error:
            listener.failed(task, error)
            was_built = False
        state = ProjectState(project)
        if was_built and (made := stored_provenance(task, state.catalog)):
            listener.finished(task, made)


def why_skipped(task: Task, ctx: Context, part: Part) -> str | None:
    """Why the part does not apply, where that is known without running it."""
    if len(left_empty := ctx.left_empty(part.tables)) == len(part.tables):
        return left_empty[part.tables[0].name]
    return (ctx.why_skipped(part.of) if part.of in ctx.inputs else None) or task.step.why_not(ctx)


def _build_if_changed(project: Project, task: Task, listener: Listener, force: bool) -> bool:
    store = Store(project.folder)
    attempts = Attempts(store, task)
    if is_held(attempts.lock):
        listener.said("Another run is building this. Waiting for it.")
    with naming_a_full_disk(project.folder), attempts.lock:
        catalog = store.catalog()
        ctx = replace(task.context(project, catalog), log=listener.said, progress=listener.progressed)
        recipe = None
        try:
            wait_until_written(project, lambda: task.step.files(ctx), listener.said)
            sources = {path: file_state(path) for path in task.step.files(ctx)}
            recipe = task.recipe(ctx)
            if is_due := force or why_rebuild(task, ctx, recipe, stored_provenance(task, catalog)):
                attempts.begin(fingerprint(recipe))
                with naming_a_full_disk(project.folder):
                    _build(task, ctx, recipe, store, sources)
        except Exception as error:
            if recipe is None:
                attempts.begin(None)
            attempts.fail(describe(error))
            raise
        attempts.clear()
    return bool(is_due)


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, AnnomapError) else f"{type(error).__name__}: {error}"


def made_now(step: str, tables: Iterable[Table], recipe: Recipe, fingerprint: str) -> Provenance:
    return Provenance(
        step=step,
        tables=[table.name for table in tables],
        recipe=recipe,
        fingerprint=fingerprint,
        versions=installed(*RECORDED),
        written_at=datetime.now(UTC),
    )


def _build(task: Task, ctx: Context, recipe: Recipe, store: Store, sources: FileStates) -> None:
    workspaces = store.hidden / "work" / task.place
    ctx.workspace = workspaces / fingerprint(recipe)
    for outdated in set(workspaces.glob("*")) - {ctx.workspace}:
        shutil.rmtree(outdated)
    ctx.workspace.mkdir(parents=True, exist_ok=True)
    made = made_now(task.step.name, task.step.writes, recipe, fingerprint(recipe))
    with store.replacing(task.partition) as write:
        try:
            for part in task.step.parts:
                _write_part(task, replace(ctx, warnings=[], failed_checks={}), part, made, write)
        except Exception as error:
            if not isinstance(error, AnnomapError):
                _require_readable(ctx)
            raise
        _require_unchanged(ctx, sources)
    shutil.rmtree(workspaces)


def _write_part(task: Task, ctx: Context, part: Part, made: Provenance, write: Writer) -> None:
    started, left_empty = time.perf_counter(), ctx.left_empty(part.tables)

    def provenance(skipped: str | None) -> Provenance:
        said = {"warnings": ctx.warnings, "failed_checks": ctx.failed_checks, "left_empty": left_empty}
        return made.model_copy(update=said | {"skipped": skipped, "seconds": time.perf_counter() - started})

    try:
        skipped = why_skipped(task, ctx, part)
        tables = {} if skipped else part.run(ctx)
    except NotApplicable as error:
        skipped, tables = str(error), {}
    for table in part.tables:
        rows = () if skipped or table.name in left_empty else tables[table]
        ctx.inputs[table] = [write(table, rows, partial(provenance, skipped))]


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
