"""From paths to sheets: each file is read by its format, then by the tool that wrote it, if one did."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.brat import read_brat
from annomap_assets.ingest.formats.conll import is_conll, read_conll
from annomap_assets.ingest.formats.delimited import read_delimited
from annomap_assets.ingest.formats.excel import read_workbook
from annomap_assets.ingest.formats.json_records import JsonRecords, read_json
from annomap_assets.ingest.formats.opening import EmptyFile, SourceFile, unpacked
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.formats.parquet import read_parquet
from annomap_assets.ingest.paths import CONLL, JSON, PARQUET, TABLES, WORKBOOKS
from annomap_assets.ingest.shapes.mappings import from_mapping
from annomap_assets.ingest.shapes.nested import plain_table
from annomap_assets.ingest.shapes.packed_cells import as_records
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, whole_ids
from annomap_assets.ingest.tools import (
    appen,
    argilla,
    batches,
    doccano,
    label_studio,
    labelbox,
    langfuse,
    lewidi,
    mturk,
    potato,
    prodigy,
    qualtrics,
    rayyan,
    sagemaker,
    toloka,
    zooniverse,
)
from annomap_assets.project.datasets import JOINT

_NESTED_EXPORTS: list[Callable[[JsonRecords], Sheet | None]] = [
    tool.from_records
    for tool in (label_studio, prodigy, lewidi, argilla, labelbox, sagemaker, potato, batches)
]
_FLAT_EXPORTS: list[Callable[[Sheet], Sheet | None]] = [
    tool.from_table
    for tool in (label_studio, mturk, toloka, appen, langfuse, zooniverse, qualtrics, doccano, potato, rayyan)
]
# What only shows when all the files of a tool are seen together.
_ACROSS_FILES = {tool.TOOL: tool.across_files for tool in (label_studio, prodigy, doccano)}
# These write a file even for a user who labelled nothing.
_WRITE_EMPTY_FILES = (doccano.TOOL, potato.TOOL)


def read_sheets(paths: Sequence[Path], options: ReadOptions) -> list[Sheet]:
    sheets: list[Sheet] = []
    empty: list[EmptyFile] = []
    root = os.path.commonpath([path.absolute().parent for path in paths]) if paths else ""
    try:
        names = {path: path.absolute().relative_to(root).as_posix() for path in paths}
        files = [file for path in paths for file in unpacked(path, names[path], options)]
        if any(file.suffix == ".ann" for file in files):
            return [read_brat(files)]
        for file in files:
            try:
                sheets += [_with_joint_id(_recognised(each, options), options.item) for each in _read(file)]
            except EmptyFile as error:
                empty.append(error)
    except OSError as error:
        raise AnnomapError(
            f"{error.filename or root} could not be read: {error.strerror or error}."
        ) from error
    tools = {sheet.export.tool if sheet.export else "" for sheet in sheets}
    tool = tools.pop() if len(tools) == 1 else ""
    if empty and tool not in _WRITE_EMPTY_FILES:
        raise empty[0]
    if empty:
        sheets[0] = sheets[0].noting("empty_file", len(empty))
    return _ACROSS_FILES[tool](sheets) if tool in _ACROSS_FILES else sheets


def _read(file: SourceFile) -> Sequence[Sheet | JsonRecords]:
    suffix = file.suffix
    limits.check_size(
        file.name, file.size, limits.DOCUMENT_BYTES if suffix in WORKBOOKS else limits.TABLE_BYTES
    )
    if suffix in WORKBOOKS:
        return read_workbook(file)
    if suffix in (*JSON, ".manifest") or (file.path.name.isdecimal() and _is_object(file)):
        return [read_json(file)]
    if suffix in PARQUET:
        return [read_parquet(file)]
    if suffix in CONLL or is_conll(file):
        return [read_conll(file)]
    if suffix in (".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"):
        raise AnnomapError(
            f"{file.name} is packed, and only .gz and .zip files are read.\nUnpack it, and add the files or "
            "their folder."
        )
    if suffix not in (*TABLES, ".txt", ""):
        raise AnnomapError(
            f"{file.name} is in no format that can be read.\nSave it as one of {', '.join(TABLES)}."
        )
    return [read_delimited(file)]


def _is_object(file: SourceFile) -> bool:
    with file.open() as content:
        return b"{" in content.read(8)


def _recognised(content: Sheet | JsonRecords, options: ReadOptions) -> Sheet:
    sheet = _from_records(content, options) if isinstance(content, JsonRecords) else content
    if sheet.rows.is_empty() or not sheet.columns:
        raise EmptyFile(sheet.name, "has no rows of data")
    if sheet.export:
        return sheet
    if export := next(filter(None, (read(sheet) for read in _FLAT_EXPORTS)), None):
        return export
    if options.votes and (records := as_records(sheet, options.votes.annotator)):
        nested = _from_records(records, options)
        return replace(nested, ignored=nested.ignored + sheet.ignored, worksheet=sheet.worksheet)
    return sheet


def _with_joint_id(sheet: Sheet, item: str) -> Sheet:
    """Where several columns together tell the items apart, a column of their values joined by a slash."""
    parts = [sheet.find(name) for name in item.split(JOINT)]
    if len(parts) < 2 or None in parts or sheet.find(item):
        return sheet
    # A slash inside a part is escaped, so that a/b and c stay apart from a and b/c.
    cells = (whole_ids(clean(sheet.rows[str(part)])).str.replace_all(r"[/\\]", r"\${0}") for part in parts)
    return sheet.with_columns(pl.concat_str(map(pl.lit, cells), separator="/").alias(item))


def _from_records(records: JsonRecords, options: ReadOptions) -> Sheet:
    if export := next(filter(None, (read(records) for read in _NESTED_EXPORTS)), None):
        return export
    if options.votes is None:
        return plain_table(records)
    return from_mapping(records, options.votes) or plain_table(records, options.votes.annotator)
