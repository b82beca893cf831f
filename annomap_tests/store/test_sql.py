import signal

import pytest

from annomap_assets.store.sql import connect


def interrupted_query():
    with connect(":memory:") as connection:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        connection.execute("select sum(hash(i)) from range(200000000) as t(i)")


def test_ctrl_c_during_a_query_is_an_interrupt_and_no_fault():
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted_query()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
