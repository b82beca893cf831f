"""Waiting for files that another program is still writing."""

import stat
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DECISIONS
from annomap_assets.store.disk import file_state

QUIET_SECONDS = 2.0  # for a file that nobody is seen to hold open
LONGEST_SECONDS = 300.0
_POLL_SECONDS = 0.1


def wait_until_written(
    project: Project, files: Callable[[], Iterable[Path]], log: Callable[[str], None]
) -> None:
    """Until the files have been still for a moment, or for `settle_seconds` while a program has one open to write."""
    settle, started = project.settings.schedule.settle_seconds, time.time()
    seen, changed_at, has_said = None, started, False
    while not project.is_scratch:
        watched = (
            path for path in files() if not (path.is_relative_to(project.hidden) or path.match(DECISIONS))
        )
        states = {path: file_state(path) for path in watched}
        now = time.time()
        if seen is None:  # A file server's clock may be ahead.
            changed_at = min(now, max((state[-1] / 1e9 for state in states.values() if state), default=0))
        elif states != seen:
            changed_at = now
        still, is_late = now - changed_at, now - started > LONGEST_SECONDS
        is_quiet = still >= min(QUIET_SECONDS, settle)
        if is_quiet and (still >= settle or is_late or not _is_open_to_write(states)):
            return
        if is_late:
            raise AnnomapError(
                f"The files have not stopped changing in {LONGEST_SECONDS / 60:g} minutes, so nothing was read.\n"
                "Run again once they are fully written."
            )
        if not has_said and (is_quiet or seen not in (None, states)):
            log("A file is still being written. Waiting for it.")
            has_said = True
        seen = states
        time.sleep(_POLL_SECONDS)


def _is_open_to_write(paths: Collection[Path]) -> bool:
    """Linux tells, of this user's programs. A spreadsheet opens a file to read and write, and does not count."""
    targets = {path.resolve() for path in paths}
    for descriptors in Path("/proc").glob("[0-9]*/fd"):
        with suppress(OSError):
            for link in descriptors.iterdir():
                with suppress(OSError):
                    if not link.lstat().st_mode & stat.S_IRUSR and link.readlink() in targets:
                        return True
    return False
