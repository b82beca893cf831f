"""Files that people open in a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
import polars.selectors as cs

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import replacing

EXCEL_ROWS = 1_048_575
EXCEL_CELL = 32_767  # Excel counts an emoji as two characters.
_CONTINUED = re.compile(r"(.+) \(continued \d+\)")
# A spreadsheet runs a CSV cell that starts with one of these as a formula. A plain number is harmless.
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def write_sheet(frame: pl.DataFrame, path: Path, choices: Mapping[str, Sequence[str]] | None = None) -> None:
    """Writes .xlsx, or else CSV. Text stays text in both. In Excel, the columns in `choices` get a list each."""
    with replacing(path) as partial:
        if path.suffix.lower() == ".xlsx":
            _write_excel(_continued(_flat(frame)), partial, choices or {})
        else:
            # The byte order mark tells Excel that the file is UTF-8.
            as_csv_cells(frame).write_csv(partial, include_bom=True)


def as_csv_cells(frame: pl.DataFrame) -> pl.DataFrame:
    return _flat(frame).with_columns(escape_formula(cs.string()))


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    joined = cs.list().cast(pl.List(pl.String)).list.join(", ")
    return frame.with_columns(joined.str.replace("^", "[") + "]")


def escape_formula(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)


def unescape_formula(text: pl.Expr) -> pl.Expr:
    """Undoes `escape_formula`, for a sheet that comes back filled in."""
    return text.str.replace(r"^'('*[=+\-@\t\r])", "${1}")


def _continued(frame: pl.DataFrame) -> pl.DataFrame:
    """A text that no cell can hold goes on in further columns, such as `text (continued 1)`."""
    columns = []
    for column in frame:
        if column.dtype != pl.String or not (column.str.len_bytes() > EXCEL_CELL).any():
            columns.append(column)
            continue
        pieces = pl.Series([_pieces(text) if text else [text] for text in column], dtype=pl.List(pl.String))
        for at in range(max(pieces.list.len())):
            name = f"{column.name} (continued {at})" if at else column.name
            columns.append(pieces.list.get(at, null_on_oob=True).alias(name))
    return pl.DataFrame(columns)


def _pieces(text: str) -> list[str]:
    pieces = []
    while text:
        pieces.append(text[:EXCEL_CELL].encode("utf-16-le")[: 2 * EXCEL_CELL].decode("utf-16-le", "ignore"))
        text = text[len(pieces[-1]) :]
    return pieces


def rejoined(frame: pl.DataFrame) -> pl.DataFrame:
    """With the long texts of a sheet that comes back in one piece again."""
    for name in frame.columns:
        if (found := _CONTINUED.fullmatch(name)) and found[1] in frame.columns:
            whole = (frame[found[1]] + frame[name].fill_null("")).alias(found[1])
            frame = frame.with_columns(whole).drop(name)
    return frame


def _write_excel(frame: pl.DataFrame, path: Path, choices: Mapping[str, Sequence[str]]) -> None:
    import xlsxwriter

    if frame.height > EXCEL_ROWS:
        raise AnnomapError(
            f"{frame.height:,} rows do not fit in an Excel sheet. Write .csv or .parquet instead."
        )
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        # Left to itself, the library turns "=...", "{=...}" and addresses into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        wrapped = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        sheet.write_row(0, 0, frame.columns, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for index, column in enumerate(frame.iter_columns()):
            is_text = column.dtype == pl.String
            longest = max(map(len, [column.name, *(column.drop_nulls().head(1000) if is_text else [])]))
            sheet.set_column(index, index, min(longest + 3, 70), wrapped if is_text else None)
            sheet.write_column(1, index, column.to_list())
        if choices:
            # A list within the rule itself could hold no comma, and only 255 characters.
            lists, written = workbook.add_worksheet("choices"), 0
            lists.hide()
            for name, words in choices.items():
                for row, word in enumerate(words, written):
                    lists.write_string(row, 0, word, wrapped)
                at, source = frame.columns.index(name), f"=choices!$A${written + 1}:$A${written + len(words)}"
                sheet.data_validation(1, at, max(frame.height, 1), at, {"validate": "list", "source": source})
                written += len(words)
