"""What a partition file says about itself, in its Parquet footer."""

from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from annomap_assets.store.disk import checksum_of, file_state
from annomap_assets.store.format import check_format

FORMAT_KEY = "annomap_format"
RECORD_KEY = "annomap"


class Recipe(BaseModel):
    """All that a result depends on."""

    code: str
    settings: Any
    files: dict[str, str]
    """Each source file's SHA-256."""
    inputs: dict[str, str]
    """The digest of each partition file that was read, by its key."""


class Provenance(BaseModel):
    """How a step made a table. The recipe is the same in all the step's tables."""

    step: str
    tables: list[str]
    recipe: Recipe
    fingerprint: str
    versions: dict[str, str]
    written_at: datetime
    seconds: float = 0
    skipped: str | None = None
    left_empty: dict[str, str] = {}
    """The tables that do not apply to this kind of question, and why."""
    warnings: list[str] = []
    failed_checks: dict[str, str] = {}


class Record(BaseModel):
    provenance: Provenance
    rows: int
    digest: str
    """Of the rows, in any order. A rebuild that gives the same rows leaves what follows it current."""
    checksum: tuple[int, int] | None = None
    """How many bytes come before the footer, and their CRC-32."""


def read_record(path: Path) -> Record | None:
    """None for a file that is gone or damaged, which the next run then builds again."""
    return _read_footer(path, file_state(path))


@lru_cache(maxsize=100_000)
def _read_footer(path: Path, _state: tuple[int, ...]) -> Record | None:
    try:
        with path.open("rb") as file:
            footer = pl.read_parquet_metadata(file)
            check_format(int(footer[FORMAT_KEY]), path)
            record = Record.model_validate_json(footer[RECORD_KEY])
            is_whole = not record.checksum or checksum_of(file, record.checksum[0]) == record.checksum
        return record if is_whole else None
    except (FileNotFoundError, KeyError, ValueError, pl.exceptions.ComputeError):
        return None
