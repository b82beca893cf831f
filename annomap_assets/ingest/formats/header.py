"""Finding the table in a grid of cells as people save it: under a title, with empty rows and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from annomap_assets.ingest import limits
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.messages import Unclear, quote
from annomap_assets.ingest.names import KNOWN, name_key
from annomap_assets.ingest.sheet import ROW, Sheet

HEAD_ROWS, _MOST_TITLES = 50, 4
_SURVEY = ("startdate", "responseid")  # Qualtrics' first header, above one of question texts
Cells = Sequence[str | None]


def filled(row: Cells) -> list[str]:
    return [cell.strip() for cell in row if cell and cell.strip()]


def known_names(row: Cells, options: ReadOptions) -> int:
    """How many of a row's cells are usual names of columns, or names that the user gave."""
    return len(set(map(name_key, filled(row))) & KNOWN.union(_SURVEY, map(name_key, options.expected)))


def find_header(head: Sequence[Cells], options: ReadOptions) -> int:
    """The first row that reads like column names. Titles are narrower than the table. -1 is no header."""
    if not options.has_header:
        return -1
    widths = [len(filled(row)) for row in head]
    widest = max(widths)
    wide = [index for index, width in enumerate(widths) if 2 * width > widest] or [0]
    # In a single column only a name tells the header from a title. Further down, it would be a text.
    candidates, needed = (wide, 2) if widest > 1 else (wide[: 1 + _MOST_TITLES], 1)
    with_names = [index for index in candidates if known_names(head[index], options) >= needed]
    # An index column, as pandas writes it, has no name.
    complete = [index for index in wide if widths[index] + (not filled(head[index][:1])) >= widest]
    return (with_names or complete or wide)[0]


def with_header(sheet: Sheet, head: Sequence[Cells], place: str) -> Sheet:
    """Names a grid's columns by the last row of `head`, or by number, and leaves out the rows that are not data."""
    *titles, header = head or [[None] * len(sheet.columns)]
    limits.check_columns(place, len(header))
    ignored = Counter(title_row=sum(bool(filled(row)) for row in titles))
    names = {}
    for number, (column, cell) in enumerate(zip(sheet.columns, header, strict=True), 1):
        name = " ".join((cell or "").replace("\0", "").split())
        if name or not head or not _is_blank(sheet.rows[column]).all():
            names[column] = name or f"column {number}"
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise Unclear(
                f"{place}: {count} columns are named {quote(name)}.\n"
                "Give each its own name. If that row is data, give --no-header.",
                *([] if KNOWN.intersection(map(name_key, names.values())) else [{"no_header": True}]),
            )
    rows = sheet.rows.select(ROW, *(sheet.rows[column].alias(name) for column, name in names.items()))
    return replace(sheet, rows=_data_rows(rows, ignored) if names else rows.clear(), ignored=ignored)


def _is_blank(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().fill_null("") == ""


def _data_rows(rows: pl.DataFrame, ignored: Counter[str]) -> pl.DataFrame:
    columns = rows.columns[1:]
    first = rows[columns[0]]
    empty = headers = rows.filter(_is_blank(first) | (first == columns[0]))
    for column in columns:
        empty = empty.filter(_is_blank(empty[column])) if empty.height else empty
        headers = headers.filter(headers[column].str.strip_chars() == column) if headers.height else headers
    ignored["repeated_header"] = headers.height
    if empty.height or headers.height:
        rows = rows.filter(~rows[ROW].is_in([*empty[ROW], *headers[ROW]]))
    if rows.height > 1 and _is_total(filled(rows.row(-1)[1:])):
        ignored["total_row"] = 1
        return rows.head(-1)
    return rows


def _is_total(cells: list[str]) -> bool:
    words = [cell for cell in cells if not re.fullmatch(r"[-+\d.,%\s]+", cell)]
    # "total" after an id is a label, as in none, partial and total.
    return words == cells[:1] != [] and bool(re.fullmatch(r"(?i)(grand )?totals?:?|sum:?", words[0]))
