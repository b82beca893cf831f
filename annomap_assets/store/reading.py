"""Opening the published database to read. Imports little, so that a query starts at once."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import duckdb

from annomap_assets.errors import AnnomapError
from annomap_assets.project.layout import DATABASE
from annomap_assets.store.sql import interruptible


@contextmanager
def open_database(project_folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    path = (project_folder / DATABASE).resolve()
    if not path.exists():
        raise AnnomapError(f"{project_folder} has no {DATABASE} yet. Make it with `annomap run`.")
    with ExitStack() as stack:
        try:
            connection = duckdb.connect(path, read_only=True)
        except duckdb.Error as error:
            if "set lock" not in str(error):
                raise AnnomapError(f"{error}\nDelete {DATABASE}; `annomap run` makes it again.") from error
            # Someone has it open to write, which shuts out readers too.
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="annomap-"))
            connection = duckdb.connect(shutil.copy(path, scratch), read_only=True)
        with interruptible(), connection:
            yield connection
