"""A run's progress on the terminal."""

import time
import traceback
from types import TracebackType
from typing import Self

from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from annomap_assets.cli.text import plain_console, printable
from annomap_assets.errors import AnnomapError
from annomap_assets.steps.cache.building import Listener, describe
from annomap_assets.steps.cache.task import Task
from annomap_assets.store.record import Provenance

PLAIN_PROGRESS_SECONDS = 30


class Terminal(Listener):
    def __init__(self, *, draws_bars: bool = True) -> None:
        self.console = plain_console()
        self.console.soft_wrap = True
        self.failures: dict[str, str] = {}
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self._bars = Progress(
            *columns,
            TimeRemainingColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            speed_estimate_period=600,  # An estimate needs two steps in this time, and one can take minutes.
            disable=not (draws_bars and self.console.is_terminal),
        )
        self._bar: TaskID | None = None
        self._doing = ""
        self._last_printed = time.monotonic()
        self._reasons_given: set[str] = set()
        self._dataset: str | None = None
        self._warned: set[tuple[str | None, str]] = set()

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._bars.live.stop()

    def started(self, task: Task) -> None:
        self._dataset = task.partition.dataset
        self._show(str(task), None)

    def said(self, message: str) -> None:
        if (self._dataset, message) not in self._warned:
            self.console.print(f"  {printable(message)}")
        if message.startswith("Warning"):  # Several of a dataset's steps may give the same one.
            self._warned.add((self._dataset, message))

    def progressed(self, what: str, done: int, total: int) -> None:
        bar = self._bar if self._bar is not None and what == self._doing else self._show(what, total)
        self._bars.update(bar, completed=done, total=total)
        if not self.console.is_terminal and time.monotonic() - self._last_printed > PLAIN_PROGRESS_SECONDS:
            self._last_printed = time.monotonic()
            left = self._bars.tasks[0].time_remaining
            self.said(f"{what}: {done:,} of {total:,}" + (f", about {left:.0f} s left" if left else ""))

    def finished(self, task: Task, made: Provenance) -> None:
        self._hide()
        if made.skipped and made.skipped not in self._reasons_given:
            self._reasons_given.add(made.skipped)
            self.console.print(f"- {task} skipped. {printable(made.skipped)}", style="yellow")
        elif not made.skipped:
            self.console.print(f"✓ {task} ({made.seconds:.1f} s)")

    def failed(self, task: Task, error: Exception) -> None:
        self._hide()
        self.failures[str(task)] = printable(describe(error))
        self.console.print(f"✗ {task} failed", style="red")
        if not isinstance(error, AnnomapError):
            self.said("".join(traceback.format_exception(error)))

    def _show(self, what: str, total: int | None) -> TaskID:
        self._hide()
        self._doing = what
        self._bar = self._bars.add_task(what, total=total)
        return self._bar

    def _hide(self) -> None:
        if self._bar is not None:
            self._bars.remove_task(self._bar)
        self._bar = None
