"""Running the files in sql/."""

import atexit
import glob
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; in a checkout it lies beside it.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
BATCH_ROWS = 500_000
MEMORY_LIMIT = "1.5GB"  # DuckDB spills to disk beyond this.

Source = pl.DataFrame | Sequence[Path]


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an error, which would pass for a fault of the step."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


@contextmanager
def connect(database: Path | str) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="annomap-") as spill:
        limits: dict[str, Any] = {"memory_limit": MEMORY_LIMIT, "temp_directory": spill}
        with interruptible(), duckdb.connect(database, config=limits) as connection:
            _quieten(connection)
            yield connection


def _quieten(connection: duckdb.DuckDBPyConnection) -> None:
    with suppress(duckdb.InvalidInputException):  # A notebook without ipywidgets has no bar to turn off.
        connection.execute("set enable_progress_bar = false")


@cache
def _shared_database(_process: int) -> duckdb.DuckDBPyConnection:
    """Opening one takes longer than most queries do. What a cursor registers, no other cursor sees."""
    stack = ExitStack()
    atexit.register(stack.close)
    connection = stack.enter_context(connect(":memory:"))
    connection.execute("set enable_external_file_cache = false")  # It would hold on to every file's bytes.
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def scan(paths: Sequence[Path]) -> str:
    """As SQL, since a relation would open the files once more."""
    patterns = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{patterns}], union_by_name = true, hive_partitioning = false)"


def stream_sql(name: str, sources: Mapping[str, Source], **parameters: object) -> Iterator[pl.DataFrame]:
    """The rows of sql/NAME.sql, in at least one batch. `$name` in the file takes a parameter."""
    text = sql_text(name)
    words = set(re.findall(r"\w+", text))
    with interruptible(), _shared_database(os.getpid()).cursor() as connection:
        _quieten(connection)
        # A page has dozens of inputs, and opening one takes longer than most queries do.
        for table, source in ((table, source) for table, source in sources.items() if table in words):
            if isinstance(source, pl.DataFrame):
                connection.register(table, source)
            else:
                connection.execute(f'create temp view "{table}" as from {scan(source)}')
        yield from batches_of(connection.sql(text, params=parameters))


def sql_text(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def batches_of(result: duckdb.DuckDBPyRelation) -> Iterator[pl.DataFrame]:
    """The first batch is empty, so that a result with no rows still has its columns."""
    reader = result.to_arrow_reader(BATCH_ROWS)
    yield pl.DataFrame(pa.Table.from_batches([], reader.schema))  # `empty_table` would import pandas.
    for batch in reader:
        yield pl.DataFrame(batch)


def run_sql(name: str, sources: Mapping[str, Source], **parameters: object) -> pl.DataFrame:
    return pl.concat(stream_sql(name, sources, **parameters))
