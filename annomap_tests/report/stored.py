"""The report's view of literal rows."""

from collections import defaultdict
from types import SimpleNamespace

import polars as pl

from annomap_assets.report.stored import Stored
from annomap_assets.store.frames import frame_of
from annomap_assets.store.schema import Scope


def stored_of(rows):
    """A table that is not given is empty, and has no file. A model's table is of the model "quick"."""
    frames = {table: frame_of(table, each) for table, each in rows.items()}

    def scan(table):
        frame = frames[table] if table in frames else frame_of(table)
        return (frame.with_columns(model=pl.lit("quick")) if table.scope is Scope.MODEL else frame).lazy()

    files = {table: [SimpleNamespace(partition=SimpleNamespace(model=None))] for table in rows}
    source = SimpleNamespace(
        scan=scan,
        sources=lambda: {table.name: frame for table, frame in frames.items()},
        inputs=defaultdict(list, files),
    )
    return Stored(source, "study", [])
