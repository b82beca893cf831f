"""Which columns tell the items apart, and which hold their texts."""

from collections.abc import Collection, Sequence

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.layout import SAMPLE_ROWS, Layout, same_grouping, unclear
from annomap_assets.ingest.messages import quote_all
from annomap_assets.ingest.sheet import Sheet


def named_texts(columns: Sequence[str]) -> list[str]:
    """The text, or the two parts of a pair, where the names of the columns tell."""
    for pair in names.TEXT_PAIRS:
        if len(found := names.named(columns, pair)) == 2:
            return found
    return names.named(columns, names.TEXT)[:1]


def guess_texts(sheet: Sheet, taken: Collection[str | None], item: str | None) -> list[str]:
    columns = [c for c in (sheet.export.fields if sheet.export else sheet.columns) if c not in taken]
    if sheet.export and sheet.export.tool == "LeWiDi":
        return columns
    if texts := named_texts(columns):
        return texts
    prose = [column for column in columns if column != item and _is_prose(sheet, column, item)]
    if sheet.export and len(columns) == 1:
        return [] if sheet.rows[columns[0]].str.contains(r"^(https?://|/data/)\S+$").all() else columns
    if len(prose) > (2 if sheet.export else 1):
        doubt = f"the text could be {quote_all(prose)}. Choose with --text, and repeat it for a pair"
        raise unclear(sheet, doubt, {"text": prose[: 3 if sheet.export else 1]})
    return prose


def _is_prose(sheet: Sheet, column: str, item: str | None) -> bool:
    """Sentences that belong to the item, unlike an annotator's remarks or the project's name."""
    sample = sheet.rows.head(SAMPLE_ROWS)
    cells = sample[column].drop_nulls()
    if 2 * len(cells) <= sample.height or (cells.n_unique() == 1 and sample.height > 10):
        return False
    if item and not _depends(sample, column, on=item):
        return False
    is_sentence = cells.str.contains(r"\p{L}\S*\s+\S*\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Thai}]{6}")
    return 2 * is_sentence.sum() > len(cells) and not cells.str.contains(r'^\[["{\[]').all()


def _depends(sample: pl.DataFrame, column: str, on: str) -> bool:
    pairs = pl.DataFrame([sample[on], sample[column]]).drop_nulls().unique()
    return pairs.height <= 1.1 * pairs[on].n_unique()


def guess_item(
    sheet: Sheet, layout: Layout, taken: Collection[str | None], texts: Sequence[str]
) -> str | None:
    """None where the text is the id."""
    if sheet.export:
        return sheet.export.item
    free = [column for column in sheet.columns if column not in taken and column not in texts]
    found = names.named(free, names.ITEM)
    if names.named(found, ("itemid",)):
        return found[0]
    found = found or [column for column in free if names.name_key(column).endswith("id")]
    sample = sheet.rows.head(SAMPLE_ROWS)
    if layout.shape in ("one row per vote", "one file per annotator"):
        # A column that never repeats, while something else does, numbers the votes and not the items.
        repeating = [column for column in found if _repeats(sheet, column)]
        if repeating or (texts and _mostly_repeat(sheet, texts)):
            found = repeating
    if texts and (len(found) > 1 or not names.named(found, names.ITEM)):
        found = [column for column in found if all(_depends(sample, text, on=column) for text in texts)]
    if not same_grouping(sheet, found):
        doubt = f"the item id could be {quote_all(found)}. Choose with --item"
        raise unclear(sheet, doubt, *({"item": column} for column in found))
    return found[0] if found else None


def _repeats(sheet: Sheet, column: str) -> bool:
    ids = sheet.rows[column].drop_nulls()
    return any(part.n_unique() < len(part) for part in (ids.head(SAMPLE_ROWS), ids))


def _mostly_repeat(sheet: Sheet, texts: Sequence[str]) -> bool:
    rows = pl.DataFrame([sheet.rows[column] for column in texts])
    return rows.n_unique() < 0.9 * rows.height
