"""Training a model in a second process, beside the other steps, most of which can use only one core."""

import multiprocessing
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import polars as pl

from annomap_assets.cli.parallel import is_small, source_bytes, start_worker
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.corpora.catalog import CORPORA
from annomap_assets.orchestration.due import ready_runs
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.consensus import consensus
from annomap_assets.steps.context import Context
from annomap_assets.steps.embeddings import item_embeddings
from annomap_assets.steps.training import epoch_probabilities
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.votes import ITEMS

FEWEST_BYTES = 1_000_000  # With fewer, a model is trained before another process has started.
MOST_CHARACTERS = 600  # With longer texts, training takes so much of the time that it should have all cores.
WAITING, ENCODING, TRAINING, TRIED = range(4)
_DOING = {ENCODING: "Encoding texts", TRAINING: "Training"}


def partition_to_set_aside(project: Project, tasks: Sequence[Task], jobs: int | None) -> Partition | None:
    """That of the one model which trains an encoder's top layers, if its consensus is to come as well."""
    state = ProjectState(project)
    due = [
        each.partition for each in tasks if each.step is epoch_probabilities and not state[each].is_settled
    ]
    slow = [each for each in due if Context(project, each).model.trained_layers]
    if len(slow) != 1 or not all(is_small(project, each) for each in due):
        return None
    dataset, beside = Context(project, slow[0]).dataset, Task(consensus, Partition(slow[0].dataset))
    if dataset.spans or beside not in tasks or state[beside].is_settled:
        return None
    from joblib import cpu_count

    is_corpus = dataset.builtin and CORPORA[dataset.builtin].downloads
    pays = (is_corpus or source_bytes(project, slow[0]) >= FEWEST_BYTES) and cpu_count() > 1
    return slow[0] if (jobs > 1 if jobs else pays) else None


class Aside:
    """It encodes the texts for all steps, and then trains. If it dies, the step is simply still due."""

    def __init__(self, project: Project, partition: Partition) -> None:
        spawning = multiprocessing.get_context("spawn")
        self.project, self.task = project, Task(epoch_probabilities, partition)
        self._progress = spawning.RawArray("q", 3)  # stage, done, total
        arguments = os.getpid(), project.folder, partition, self._progress
        self.process = spawning.Process(target=_train, args=arguments, daemon=True)
        with _ignoring_interrupts():
            self.process.start()

    def begin(self) -> None:
        """Once the majority labels are stored. It was started before the texts were known, and may not suit them."""
        if self._progress[0] != WAITING:
            return
        ctx = self.task.context(self.project, ProjectState(self.project).catalog)
        length = ctx.scan(ITEMS).select(pl.col("text").str.len_chars().mean()).collect().item()
        if length and length <= MOST_CHARACTERS and not self.task.step.why_not(ctx):
            self._progress[0] = ENCODING
        else:
            self.process.kill()
            self.process.join()

    def wait_for(self, stage: int, listener: Listener) -> None:
        self.begin()
        if stage == ENCODING and self.process.is_alive():
            _load_what_comes_next()
        while self.process.is_alive() and (now := self._progress[:])[0] <= stage:
            if now[2]:
                listener.progressed(_DOING[now[0]], *now[1:])
            self.process.join(0.1)

    def finish(self, listener: Listener) -> bool:
        """Tells the listener how the training ended, and returns whether it was tried."""
        self.wait_for(TRAINING, listener)
        if self._progress[0] != TRIED:
            return False
        listener.started(self.task)
        found = ProjectState(self.project)[self.task]
        if found.state == "failed":
            listener.failed(self.task, AnnomapError(str(found.reason)))
        elif found.is_settled and found.stored:
            for message in found.stored.warnings:
                listener.said(f"Warning: {message}")
            listener.finished(self.task, found.stored)
        return found.state == "failed" or found.is_settled


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A process that is started meanwhile ignores them too, and so prints no traceback while it loads."""
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread may.
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def _load_what_comes_next() -> None:
    """That takes seconds, and the other process does not keep every core busy yet."""
    import torch

    torch.optim.Adam([torch.zeros(1)])
    import_module("annomap_assets.report.page")


class _Reporting(Listener):
    """It leaves the terminal to the first process."""

    def __init__(self, progress: Any) -> None:
        self._progress = progress

    def progressed(self, what: str, done: int, total: int) -> None:
        if what == _DOING[self._progress[0]]:
            self._progress[1:] = done, total

    def failed(self, task: Task, error: Exception) -> None: ...


@contextmanager
def half_the_cores() -> Iterator[None]:
    """PyTorch's threads spin while they wait for each other, so two processes must not share a core."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // 2))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _train(parent: int, folder: Path, partition: Partition, progress: Any) -> None:
    start_worker(parent)
    with suppress(AnnomapError, KeyboardInterrupt):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        from annomap_assets.orchestration.command import CommandRuns

        import_module("annomap_assets.training.pretrained")
        while progress[0] == WAITING:
            time.sleep(0.05)
        project, listener = Project.load(folder), _Reporting(progress)
        ctx = Task(consensus, Partition(partition.dataset)).context(project, ProjectState(project).catalog)
        item_embeddings(replace(ctx, progress=listener.progressed))
        progress[:] = TRAINING, 0, 0
        if runs := ready_runs(ProjectState(project), [Task(epoch_probabilities, partition)]):
            with half_the_cores():
                CommandRuns(project, listener).carry_out(runs, ())
            progress[0] = TRIED
    os._exit(0)  # A signal during the libraries' slow farewell would print a traceback.
