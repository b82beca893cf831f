"""Finding runs whose process has died, which would otherwise hold their place in the queue for ever."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from filelock import FileLock

from annomap_assets.engine.attempts import is_held
from annomap_assets.store.files import Store

# A run takes its lock just after it starts, and lets go just before it ends.
GRACE_SECONDS = 60
# Before that, its process has to load the definitions, and in a cluster it may wait for a free worker.
START_SECONDS = 600
QUEUE_SECONDS = 24 * 3600
CELERY_TAG = "dagster-celery/task_id"
_WITH_A_PROCESS = [dg.DagsterRunStatus[name] for name in ("STARTING", "STARTED", "CANCELING")]


@contextmanager
def alive(folder: Path, run: dg.DagsterRun | None) -> Iterator[None]:
    lock, marker = _signs(folder, run.run_id if run else "unnamed")
    with lock:
        marker.touch()
        try:
            yield
        finally:
            _remove(lock, marker)


def fail_dead_runs(folder: Path, instance: dg.DagsterInstance) -> None:
    for run in instance.get_runs(dg.RunsFilter(statuses=_WITH_A_PROCESS)):
        lock, marker = _signs(folder, run.run_id)
        was_marked = marker.exists()
        if is_held(lock):
            continue
        # Only a marker that was there before and after rules out a run that is just starting or ending.
        if not (was_marked and marker.exists()) and not _has_gone_silent(instance, run):
            continue
        if (latest := instance.get_run_by_id(run.run_id)) and latest.status == run.status:
            instance.report_run_failed(
                latest, "The process of this run was killed. The next run takes up its work."
            )
        elif latest and not latest.is_finished:
            continue  # It has only now started.
        _remove(lock, marker)


def _signs(folder: Path, run_id: str) -> tuple[FileLock, Path]:
    """The lock's own file is no sign of a run, since asking whether it is held can create it."""
    lock = Store(folder).lock("runs", run_id)
    return lock, Path(f"{lock.lock_file}.running")


def _remove(lock: FileLock, marker: Path) -> None:
    marker.unlink(missing_ok=True)
    Path(lock.lock_file).unlink(missing_ok=True)


def _has_gone_silent(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    records = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    if not records:
        return True
    limit = GRACE_SECONDS
    if run.status is dg.DagsterRunStatus.STARTING:
        event = records[0].event_log_entry.dagster_event
        has_process = event and event.is_engine_event and "pid" in event.engine_event_data.metadata
        limit = QUEUE_SECONDS if CELERY_TAG in run.tags and not has_process else START_SECONDS
    return time.time() - records[0].timestamp >= limit
