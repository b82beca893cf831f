"""Reading a table of texts that have no votes, for a model to label."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.detection.items import guess_texts, named_texts
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.messages import quote_all
from annomap_assets.ingest.paths import existing
from annomap_assets.ingest.sheet import combine
from annomap_assets.ingest.spelling import clean
from annomap_assets.project.datasets import DatasetSettings, check_encoding, file_and_value


def read_texts(
    path: Path,
    columns: Sequence[str],
    dataset: DatasetSettings,
    are_pairs: bool,
    encoding: str,
    worksheet: str | None,
) -> tuple[pl.DataFrame, list[str | tuple[str, str] | None]]:
    """The table, and each row's text. Without `columns`, those of the dataset are looked for first.

    The encoding is not taken from the dataset, since cp1252 would read any other file without complaint.
    """
    encoding = check_encoding(file_and_value(encoding)[1], AnnomapError)
    options = ReadOptions(encoding, [worksheet] if worksheet else [], [*columns, *dataset.other_columns])
    sheet = combine(read_sheets(existing(Path.cwd(), [str(path)]), options))
    usual = dataset.text if all(map(sheet.find, dataset.text)) else []
    names = columns or usual or named_texts(sheet.columns) or guess_texts(sheet, set(), None)
    if len(names) != 1 + are_pairs:
        raise AnnomapError(
            f"The model reads {'pairs of texts' if are_pairs else 'one text'}, and {sheet.name} has the columns "
            f"{quote_all(sheet.columns)}.\nName {'both' if are_pairs else 'the one to label'} with --text."
        )
    cells = pl.DataFrame([clean(sheet.rows[sheet.column(name, "--text")]) for name in names]).rows()
    filled = ([part for part in row if part] for row in cells)
    texts = [(parts[0], parts[1]) if len(parts) > 1 else parts[0] if parts else None for parts in filled]
    if not any(texts):
        raise AnnomapError(
            f"{sheet.name} has no text under {quote_all(names)}.\nName the right column with --text."
        )
    return sheet.rows.select(sheet.columns), texts
