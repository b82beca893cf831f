"""Dagster's daemon, looking at backfills more often. Run as a program by `annomap ui`.

"Materialize all" is a backfill, which waits for one tick per phase. The tick is 30 s and has no setting, so
this is our one use of a private name in Dagster. pyproject.toml bounds the version, and a test watches it.
"""

from importlib.metadata import entry_points

from dagster._daemon import controller

BACKFILL_TICK_SECONDS = 3


def shorten_tick() -> None:
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = BACKFILL_TICK_SECONDS


if __name__ == "__main__":
    shorten_tick()
    entry_points(group="console_scripts")["dagster-daemon"].load()()
