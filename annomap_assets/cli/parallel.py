"""Sharing several small datasets' runs among processes. Most of such a dataset's steps can use only one core."""

import gc
import os
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool

from annomap_assets.cli.terminal import Terminal
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.due import Run
from annomap_assets.project.folder import Project
from annomap_assets.steps.context import Context
from annomap_assets.steps.ingest import annotations
from annomap_assets.store.schema import Partition

MOST_JOBS = 4  # Each takes about a gigabyte.
DATASETS_PER_JOB = 3  # With fewer, starting a process costs more than it saves.
MOST_BYTES = 50_000_000


def usual_jobs(project: Project, runs: Sequence[Run]) -> int:
    if (jobs := len({run.partition.dataset for run in runs}) // DATASETS_PER_JOB) < 2:
        return 1
    from joblib import cpu_count

    return min(jobs, MOST_JOBS, cpu_count()) if all(is_small(project, run.partition) for run in runs) else 1


def share(
    project: Project, runs: Sequence[Run], forced: Collection[Run], jobs: int
) -> Iterator[dict[str, str]]:
    """The failures of each dataset."""
    from joblib import Parallel, delayed

    project.open_study.clear()  # Sheets cannot be sent to another process.
    groups = defaultdict(list)
    for run in runs:
        groups[run.partition.dataset].append(run)
    pool = Parallel(
        jobs, return_as="generator_unordered", batch_size=1, initializer=start_worker, initargs=(os.getpid(),)
    )
    try:
        yield from pool(delayed(_carry_out)(project, group, forced) for group in groups.values())
    except BrokenProcessPool as error:
        raise AnnomapError(
            "One of the run's processes was killed, perhaps for lack of memory. Nothing stored is lost.\n"
            "Run again with --jobs 1."
        ) from error


def source_bytes(project: Project, partition: Partition) -> int:
    try:
        return sum(path.stat().st_size for path in annotations.files(Context(project, partition)))
    except (AnnomapError, OSError):
        return 0  # Its run only says what is wrong.


def is_small(project: Project, partition: Partition) -> bool:
    model = project.settings.models.get(partition.model or "")
    return source_bytes(project, partition) <= MOST_BYTES and bool(
        not model or model.trained_layers or model.log or model.architecture == "disco"
    )


def start_worker(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(100_000)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _carry_out(project: Project, runs: Sequence[Run], forced: Collection[Run]) -> dict[str, str]:
    from annomap_assets.orchestration.command import CommandRuns

    terminal = Terminal(draws_bars=False)
    CommandRuns(project, terminal).carry_out(runs, [task for run in forced for task in run.tasks])
    return terminal.failures
