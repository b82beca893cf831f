"""Python's garbage collector, which otherwise takes a seventh of the time of a first answer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work that imports libraries, whose many objects all live on. The caller's setting is put back."""
    before = gc.get_threshold()
    if not 0 < before[0] < OBJECTS_BETWEEN_COLLECTIONS:  # The caller, or another thread, has seen to it.
        yield
        return
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # This makes them old at once, and spares the next collection a search.
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*before)
