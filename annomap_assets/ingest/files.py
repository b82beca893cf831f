"""From paths to sheets: each file is read by its format, then by the tool that wrote it, if one did."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.delimited import read_delimited
from annomap_assets.ingest.formats.excel import read_workbook
from annomap_assets.ingest.formats.json_records import JsonRecords, read_json
from annomap_assets.ingest.formats.opening import ReadOptions
from annomap_assets.ingest.formats.parquet import read_parquet
from annomap_assets.ingest.paths import JSON, PARQUET, TABLES, WORKBOOKS
from annomap_assets.ingest.shapes.nested import plain_table
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.tools import argilla, doccano, label_studio, lewidi, mturk, prodigy, toloka

_NESTED_EXPORTS = (label_studio.from_records, prodigy.from_records, lewidi.from_records, argilla.from_records)
_FLAT_EXPORTS = (label_studio.from_table, mturk.from_table, toloka.from_table, doccano.from_table)


def read_sheets(paths: Iterable[Path], options: ReadOptions) -> list[Sheet]:
    sheets: list[Sheet] = []
    for path in paths:
        try:
            sheets += map(_recognised, _read(path, options))
        except OSError as error:
            raise AnnomapError(f"{path} could not be read: {error.strerror or error}.") from error
    return sheets


def _read(path: Path, options: ReadOptions) -> Sequence[Sheet | JsonRecords]:
    suffix = path.suffix.lower()
    limits.check_size(
        path, path.stat().st_size, limits.DOCUMENT_BYTES if suffix in WORKBOOKS else limits.TABLE_BYTES
    )
    if suffix in WORKBOOKS:
        return read_workbook(path, options)
    if suffix in JSON:
        return [read_json(path, options.encoding)]
    if suffix in PARQUET:
        return [read_parquet(path)]
    if suffix in (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst"):
        raise AnnomapError(f"{path.name} is compressed.\nUnpack it, and add the files or their folder.")
    if suffix not in (*TABLES, ".txt", ""):
        raise AnnomapError(
            f"{path.name} is in no format that can be read.\nSave it as one of {', '.join(TABLES)}."
        )
    return [read_delimited(path, options)]


def _recognised(content: Sheet | JsonRecords) -> Sheet:
    if isinstance(content, JsonRecords):
        content = next(filter(None, (read(content) for read in _NESTED_EXPORTS)), None) or plain_table(
            content
        )
    if content.rows.is_empty():
        raise AnnomapError(f"{content.name} has no rows of data.\nExport it again, or leave it out.")
    return (
        content if content.export else next(filter(None, (read(content) for read in _FLAT_EXPORTS)), content)
    )
