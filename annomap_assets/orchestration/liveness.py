"""Finding runs whose process was killed. Dagster's monitor cannot, and they would hold their places for ever."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from annomap_assets.steps.cache.attempts import is_held
from annomap_assets.store.files import Store


@contextmanager
def alive(folder: Path, run: dg.DagsterRun | None) -> Iterator[None]:
    with (lock := Store(folder).lock("runs", run.run_id if run else "unnamed")):
        try:
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)


def silent_runs(folder: Path, instance: dg.DagsterInstance) -> list[dg.DagsterRun]:
    """Those that have started and hold no lock. So does a live one, for a moment, as it starts and ends."""
    records = instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
    runs = (each.dagster_run for each in records)
    return [run for run in runs if not is_held(Store(folder).lock("runs", run.run_id))]
