"""Building several small datasets at once. Most of such a dataset's steps can use only one core."""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from multiprocessing.connection import wait
from typing import Any

from annomap_assets.engine.context import Context
from annomap_assets.engine.execution import Listener, Outcome, describe, execute_due
from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline
from annomap_assets.steps.ingest import ingest
from annomap_assets.store.schema import Partition

MOST_JOBS = 4  # Each takes about a gigabyte.
DATASETS_PER_JOB = 3  # With fewer, starting a process costs more than it saves.
MOST_BYTES = 50_000_000

Name = tuple[str, Partition]
"""A task as it passes between processes."""
Event = tuple[str, Name | None, Any]
"""A method of `Listener`, and its arguments."""


class Builder:
    """Runs tasks in this process, but those of the `shared` datasets in the pool."""

    def __init__(self, project: Project, pool: ProcessPoolExecutor | None, shared: Collection[str]) -> None:
        self._project, self._pool, self._shared = project, pool, shared

    def build(self, tasks: Sequence[Task], listener: Listener, forced: Collection[Task]) -> None:
        # No dataset reads another's tables, so only the project's own tasks have to wait for them all.
        for _, run in groupby(tasks, lambda task: task.partition.dataset is None):
            here: list[Task] = []
            apart: dict[str | None, list[Task]] = defaultdict(list)
            for task in run:
                (apart[task.partition.dataset] if task.partition.dataset in self._shared else here).append(
                    task
                )
            execute_due(self._project, pipeline(), here, listener, forced)
            if self._pool and apart:
                self._share(self._pool, list(apart.values()), listener, forced)

    def _share(
        self,
        pool: ProcessPoolExecutor,
        groups: list[list[Task]],
        listener: Listener,
        forced: Collection[Task],
    ) -> None:
        job = partial(_build, self._project, list(map(_name, forced)))
        jobs = [pool.submit(job, list(map(_name, group))) for group in groups]
        listener.progressed("Datasets", 0, len(jobs))
        for done, finished in enumerate(as_completed(jobs), 1):
            for method, name, argument in finished.result():
                getattr(listener, method)(*([_task(name)] if name else []), argument)
            listener.progressed("Datasets", done, len(jobs))


@contextmanager
def builder(state: ProjectState, tasks: Sequence[Task], jobs: int | None) -> Iterator[Builder]:
    """With `jobs` left open, only many small datasets are shared out."""
    project, due = state.project, set()
    for task in tasks:
        if (dataset := task.partition.dataset) and dataset not in due and not state[task].is_settled:
            due.add(dataset)
    if jobs is None:
        due = {dataset for dataset in due if _is_small(project, dataset)}
        jobs = min(MOST_JOBS, len(due) // DATASETS_PER_JOB)
        jobs = min(jobs, _cores()) if jobs > 1 else 1
    if (jobs := min(jobs, len(due))) < 2:
        yield Builder(project, None, ())
        return
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, _start, (max(1, _cores() // jobs),)) as pool:
        try:
            yield Builder(project, pool, due)
        except BrokenProcessPool as error:
            raise AnnomapError(
                "One of the run's processes was killed, perhaps for lack of memory. Nothing stored is lost.\n"
                "Run again with --jobs 1."
            ) from error
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()  # After Ctrl-C, the pool would wait for each to finish its dataset.


def _cores() -> int:
    """Those that a container's limits leave."""
    from joblib import cpu_count

    return int(cpu_count())


def _is_small(project: Project, dataset: str) -> bool:
    try:
        size = sum(path.stat().st_size for path in ingest.files(Context(project, Partition(dataset))))
    except (AnnomapError, OSError):
        return False
    models = [project.settings.models[name] for name in project.models_of(dataset) if project.will_train]
    return size <= MOST_BYTES and all(
        model.trained_layers or model.log or model.architecture == "disco" for model in models
    )


def _name(task: Task) -> Name:
    return task.step.name, task.partition


def _task(name: Name) -> Task:
    return Task(next(step for step in pipeline().steps if step.name == name[0]), name[1])


def _start(threads: int) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)
    os.environ.update(
        OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads)
    )  # For what loads later.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _build(project: Project, forced: list[Name], names: list[Name]) -> list[Event]:
    recorder = _Recorder()
    execute_due(project, pipeline(), map(_task, names), recorder, set(map(_task, forced)))
    return recorder.events


class _Recorder(Listener):
    def __init__(self) -> None:
        self.events: list[Event] = []

    def said(self, message: str) -> None:
        self.events.append(("said", None, message))

    def finished(self, task: Task, outcome: Outcome) -> None:
        self.events.append(("finished", _name(task), outcome))

    def failed(self, task: Task, error: Exception) -> None:
        self.events.append(("failed", _name(task), AnnomapError(describe(error))))
        if not isinstance(error, AnnomapError):
            self.said("".join(traceback.format_exception(error)))
