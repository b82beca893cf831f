"""Excel and OpenDocument workbooks."""

import zipfile
from dataclasses import replace
from pathlib import Path

import fastexcel
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.header import HEAD_ROWS, find_header, with_header
from annomap_assets.ingest.formats.opening import ReadOptions
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.sheet import ROW, Sheet


def read_workbook(path: Path, options: ReadOptions) -> list[Sheet]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.infolist())
            limits.check_size(path, size, limits.DOCUMENT_BYTES)
        workbook = fastexcel.read_excel(path.read_bytes())
        grids = {
            name: workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in workbook.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise AnnomapError(
            f"{path.name} is not a readable workbook: it is damaged, cut short or has a password.\n"
            "Save it again as .xlsx or CSV."
        ) from error
    chosen = _choose(path, {name: grid for name, grid in grids.items() if grid.height}, options)
    sheets = [_table(path, name, grids[name], options) for name in chosen]
    return sheets if len(sheets) > 1 else [replace(sheets[0], worksheet=None)]


def _choose(path: Path, grids: dict[str, pl.DataFrame], options: ReadOptions) -> list[str]:
    if not grids:
        raise AnnomapError(f"{path.name} is empty.\nExport it again.")
    tables = [name for name, grid in grids.items() if grid.width > 1 and grid.height > 1] or list(grids)
    wanted = [name for name in grids if name.casefold() in map(str.casefold, options.sheets)]
    if len(wanted) == len(options.sheets) > 0 or (len(wanted) == len(grids) == 1):
        return wanted
    if len(tables) == 1 and (not options.sheets or len(grids) == 1):
        return tables
    raise AnnomapError(
        f"{path.name} has the worksheets {quote_all(grids)}.\n"
        f"Choose with --sheet {quote(tables[0])}. Repeat the option if each annotator has a sheet."
    )


def _table(path: Path, name: str, grid: pl.DataFrame, options: ReadOptions) -> Sheet:
    head = grid.head(HEAD_ROWS).rows()
    at = find_header(head, options)

    def locate(row: int) -> str:
        return f"{path.name}, sheet {quote(name)}, row {row + 1}"

    sheet = Sheet(grid.with_row_index(ROW).slice(at + 1), path, "Excel", locate, worksheet=name)
    return with_header(sheet, head[: at + 1], locate(at))
