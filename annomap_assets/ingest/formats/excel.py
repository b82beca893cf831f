"""Excel and OpenDocument workbooks."""

import io
import shlex
import zipfile
from collections import defaultdict
from dataclasses import replace
from typing import Any

import fastexcel
import numpy as np
import polars as pl
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits, names
from annomap_assets.ingest.formats.header import HEAD_ROWS, filled, find_header, with_header
from annomap_assets.ingest.formats.opening import EmptyFile, SourceFile
from annomap_assets.ingest.messages import Unclear, quote, quote_all
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.store.sheets import rejoined


def read_workbook(file: SourceFile) -> list[Sheet]:
    with file.open() as stream:
        content = stream.read()
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            limits.check_size(file.name, size, limits.DOCUMENT_BYTES)
        workbook = fastexcel.read_excel(content)
        loaded = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in workbook.sheet_names
        ]
        grids = {each.name: each.to_polars() for each in loaded if each.height}
        chosen = _choose(file, grids, {each.name for each in loaded if each.visible != "visible"})
        sheets = [_table(file, content, name, grids[name]) for name in chosen]
    except (fastexcel.FastExcelError, CalamineError, zipfile.BadZipFile) as error:
        raise AnnomapError(
            f"{file.name} is not a readable workbook: it is damaged, cut short or has a password.\n"
            "Save it again as .xlsx or CSV."
        ) from error
    return sheets if len(sheets) > 1 else [replace(sheets[0], worksheet=None)]


def _choose(file: SourceFile, grids: dict[str, pl.DataFrame], hidden: set[str]) -> list[str]:
    options = file.options
    if not grids:
        raise EmptyFile(file.name)
    tables = [name for name, grid in grids.items() if grid.width > 1 and grid.height > 1] or list(grids)
    tables = [name for name in tables if name not in hidden] or tables
    wanted = [name for name in grids if name.casefold() in map(str.casefold, options.sheets)]
    if len(wanted) == len(options.sheets) > 0 or (len(wanted) == len(grids) == 1):
        return wanted
    if len(tables) == 1 and (not options.sheets or len(grids) == 1):
        return tables
    alike = defaultdict(list)
    for name in tables:
        head = grids[name].head(HEAD_ROWS).rows()
        alike[frozenset(map(names.name_key, filled(head[find_header(head, options)])))].append(name)
    groups = sorted(alike.values(), key=lambda group: -sum(grids[name].height for name in group))
    # The bare name of a worksheet is for the files of votes.
    prefix = "" if options.votes else f"{file.name}="
    raise Unclear(
        f"{file.name} has the worksheets {quote_all(name for name in grids if name in tables or name not in hidden)}.\n"
        f"Choose with --sheet NAME, or --sheet {shlex.quote(f'{file.name}=NAME')} for this file alone. "
        "Repeat the option if each annotator has a sheet.",
        *({"sheet": [prefix + name for name in group]} for group in groups),
    )


def _table(file: SourceFile, content: bytes, name: str, grid: pl.DataFrame) -> Sheet:
    head = grid.head(HEAD_ROWS).rows()
    at = find_header(head, file.options)

    def locate(row: int) -> str:
        return f"{file.name}, sheet {quote(name)}, row {row + 1}"

    if any(column.has_nulls() for column in grid.slice(at + 1)):
        grid = _unmerged(grid, content, name, at)
    sheet = Sheet(grid.with_row_index(ROW).slice(at + 1), file.path, "Excel", locate, worksheet=name)
    sheet = with_header(sheet, head[: at + 1], locate(at))
    return replace(sheet, rows=rejoined(sheet.rows))


def _unmerged(grid: pl.DataFrame, content: bytes, name: str, header: int) -> pl.DataFrame:
    """A merged cell holds for every row that it spans. It is not spread sideways, as headings are merged so."""
    # fastexcel, which gives cells as text and quickly, does not tell of merged ones.
    worksheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(name)
    first_column = worksheet.start[1] if worksheet.start else 0
    sources: defaultdict[int, NDArray[Any]] = defaultdict(lambda: np.arange(grid.height))
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or []:
        if top > header and 0 <= left - first_column < grid.width:
            sources[left - first_column][top : bottom + 1] = top
    return grid.with_columns(grid.to_series(column).gather(rows) for column, rows in sources.items())
