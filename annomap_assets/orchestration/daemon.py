"""Dagster's daemon, looking at backfills more often. Run as a program by `annomap ui`."""

from dagster._daemon import controller
from dagster._daemon.cli import main

BACKFILL_TICK_SECONDS = 3

if __name__ == "__main__":
    # "Materialize all" is a backfill, which waits for one tick per phase. The tick is 30 s and has no setting.
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = BACKFILL_TICK_SECONDS
    main()
