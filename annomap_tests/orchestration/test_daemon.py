import logging
from types import SimpleNamespace

import pytest
from dagster._daemon import backfill, controller

from annomap_assets.orchestration import daemon


def test_the_private_constant_still_sets_how_long_a_backfill_waits(monkeypatch):
    monkeypatch.setattr(
        controller, "DEFAULT_DAEMON_INTERVAL_SECONDS", controller.DEFAULT_DAEMON_INTERVAL_SECONDS
    )
    monkeypatch.setattr(backfill, "execute_backfill_iteration", lambda *_, **__: ())
    daemon.shorten_tick()
    waits = []
    loop = backfill.execute_backfill_iteration_loop(
        None, logging.getLogger(), SimpleNamespace(wait=waits.append)
    )
    while not waits:
        next(loop)
    assert waits == [pytest.approx(daemon.BACKFILL_TICK_SECONDS, abs=1)]
