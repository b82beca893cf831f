"""Keeping what the UI shows of each task in step with `annomap status`.

Dagster knows only what its runs have told it, and `annomap run` builds without it. So a note is kept of what
it was last told about each task, and the sensor tells it again where that no longer holds: by a failing check
for a task that is not current, and for one that is, by a run that rebuilds nothing and records the asset afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

import dagster as dg

from annomap_assets.engine.planning import Batch
from annomap_assets.engine.state import ProjectState, TaskState
from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task, partitions_of, short_hash
from annomap_assets.orchestration.exhibits import exhibits_of, report_url
from annomap_assets.orchestration.partitions import key_of
from annomap_assets.orchestration.refresher import Request
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.store.disk import file_state
from annomap_assets.store.schema import Partition

CURRENT_CHECK = "is_current"
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def verdict_of(found: TaskState) -> tuple[str | None, dg.AssetCheckSeverity]:
    """Why the check `is_current` fails, if it does, and how badly."""
    severity = dg.AssetCheckSeverity.ERROR if found.state == "failed" else dg.AssetCheckSeverity.WARN
    return None if found.is_settled else f"{found.state.capitalize()}. {found.reason}", severity


def note_shown(state: ProjectState, task: Task) -> None:
    write_text(_note(state.project, task), _summary(state, task))


def note_disturbed(project: Project, task: Task, run_id: str) -> None:
    """Dagster marks all that a failed run did not reach as failed."""
    write_text(_note(project, task), run_id)


def correct(state: ProjectState, instance: dg.DagsterInstance, busy: Collection[Partition]) -> list[Request]:
    """Reports the failing checks, and returns the runs to start. Partitions with a run under way wait."""
    outdated: list[Task] = []
    behind: set[Task] = set()
    to_record: dict[tuple[Partition, int], list[Step]] = defaultdict(list)
    waiting = set()
    for task in state.tasks:
        found, note = state[task], _note(state.project, task)
        shown = note.read_text(encoding="utf-8") if note.exists() else None
        is_missing = shown is None and found.stored is None and found.state == "stale"
        if found.state == "running" or is_missing or shown == _summary(state, task):
            continue
        if found.is_settled:
            group = task.partition, state.pipeline.phases[task.step]
            # Dagster would call an asset unsynced if its inputs were recorded after it.
            feeders = behind.intersection(state.upstream(task, task.step.inputs))
            if task.partition in busy or any(
                (each.partition, state.pipeline.phases[each.step]) != group for each in feeders
            ):
                waiting.add(group)
            behind.add(task)
            to_record[group].append(task.step)
        elif task.partition not in busy:
            outdated.append(task)
    if outdated:
        _report(instance, [check for task in outdated for check in _failing_checks(task, state[task])])
    for task in outdated:
        note_shown(state, task)
    batches = [
        Batch(partition, steps)
        for (partition, phase), steps in to_record.items()
        if (partition, phase) not in waiting
    ]
    return [_request(state, batch) for batch in batches]


def _report(instance: dg.DagsterInstance, checks: list[dg.AssetCheckEvaluation]) -> None:
    """In a run of its own, since outside a run Dagster can store a partition's check only once."""

    @dg.op(out={})
    def fail_checks() -> Iterator[dg.AssetCheckEvaluation | dg.AssetObservation]:
        for check in checks:
            yield check
            why = {"Out of date": check.description}  # Shown on the Partitions tab, where checks are not.
            yield dg.AssetObservation(check.asset_key, partition=check.partition, metadata=why)

    @dg.job
    def mark_out_of_date() -> None:
        fail_checks()

    mark_out_of_date.execute_in_process(QUIET, instance)


def _failing_checks(task: Task, found: TaskState) -> list[dg.AssetCheckEvaluation]:
    problem, severity = verdict_of(found)
    return [
        dg.AssetCheckEvaluation(
            dg.AssetKey(table.name),
            CURRENT_CHECK,
            passed=False,
            severity=severity,
            description=problem,
            partition=key_of(task.partition),
        )
        for table in task.step.writes
    ]


def _request(state: ProjectState, batch: Batch) -> Request:
    tasks = [Task(step, batch.partition) for step in batch.steps]
    work = [(_summary(state, task), file_state(_note(state.project, task))) for task in tasks]
    return Request.of(state.project, batch, work)


def _summary(state: ProjectState, task: Task) -> str:
    found = state[task]
    if not found.is_settled:
        return short_hash([found.state, found.reason])
    # Dagster compares the versions of all the declared inputs, even of those that a model does not use.
    inputs = [
        file.record.digest
        for table in task.step.inputs
        for file in state.catalog.current(table, partitions_of(state.project, table.scope, task.partition))
    ]
    exhibits = [each.path for table in task.step.writes for each in exhibits_of(state, table, task.partition)]
    files = [file_state(state.project.folder / path)[1:3] for path in exhibits]
    return short_hash([found.fingerprint, inputs, files, exhibits and report_url(state.project)])


def _note(project: Project, task: Task) -> Path:
    # Beside Dagster's own records, so that they go together.
    return project.hidden / "dagster" / "shown" / task.place
