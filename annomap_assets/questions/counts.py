"""A number of votes for each class, by annotators who are unknown."""

import zlib
from dataclasses import replace

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.detection.items import guess_item, guess_texts, named_texts
from annomap_assets.ingest.detection.layout import Layout, Reshaped, with_columns_named
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.ingest.spelling import THOUSANDS_OR_DECIMAL, clean, joined_text, number, stated
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.kinds import why_unmet
from annomap_assets.questions.classes import Inputs, Question

VOTER, CLASS, ROW_NUMBER = "unknown voter", "counted class", "row number"


class Counts(Question):
    """The stored tables have a row for each vote, so an item's votes are numbered. The numbers are nobody."""

    knows_annotators = False

    def reshaped(self, sheet: Sheet) -> Reshaped:
        return _counted_votes(sheet, self.settings)

    def coefficients(self, inputs: Inputs) -> list[dict[str, object]]:
        from annomap_assets.analysis.agreement.coefficients import PAIRED

        reason = why_unmet(self.settings.kind, ["annotators"])
        rows = [row for row in super().coefficients(inputs) if row["coefficient"] not in PAIRED]
        return rows + [{"coefficient": name, "reason": reason} for name in PAIRED]

    def publishable(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col("annotator_id").is_null())


def _counted_votes(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    """Rows about the same item add up."""
    columns = {sheet.column(name, "--count"): name for name in settings.count}
    taken = {*columns, *map(sheet.find, settings.other_columns)}
    texts = [found for name in settings.text if (found := sheet.find(name))]
    likely = texts or named_texts([column for column in sheet.columns if column not in taken])
    item = settings.item and sheet.column(settings.item, "--item")
    item = item or guess_item(sheet, Layout("one column per annotator", [], list(columns)), taken, likely)
    texts = texts or guess_texts(sheet, taken, item)
    if not item and not texts:
        sheet, item = sheet.with_columns(pl.col(ROW).rank().cast(int).cast(str).alias(ROW_NUMBER)), ROW_NUMBER
    ids = clean(sheet.rows[item]) if item else joined_text(sheet.rows[column] for column in texts)

    counts = np.column_stack([_counts(sheet, column) for column in columns])
    if counts.sum(dtype=float) > limits.COUNTED_VOTES:
        raise AnnomapError(
            f"{sheet.name}: the counts add up to more than the limit of {limits.COUNTED_VOTES:,} votes.\n"
            "Check that each --count names a number of votes."
        )
    row, label = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(columns))
    classes = pl.Series(CLASS, list(columns.values())).gather(label)
    votes = sheet.rows[row].with_columns(classes, _voters(ids.gather(row), classes))
    sheet = replace(sheet, rows=votes, shape="counts of votes, by unknown annotators")
    sheet = sheet.noting("item_without_votes", int((counts.sum(axis=1) == 0).sum()))
    return sheet, with_columns_named(settings, item=item, annotator=[VOTER], label=[CLASS])


def _counts(sheet: Sheet, column: str) -> np.ndarray:
    cells, counts = stated(sheet.rows[column]).fill_null("0"), {}
    for cell in cells.unique(maintain_order=True):
        is_blank = cell.casefold() in ("na", "-")
        value = 0 if is_blank else None if THOUSANDS_OR_DECIMAL.fullmatch(cell) else number(cell)
        if value is None or value < 0 or value % 1:
            raise AnnomapError(
                f"{sheet.place((cells == cell).arg_true()[0])}: {quote(cell)} in {quote(column)} is not a number "
                "of votes.\nWrite a whole number such as 1200. Multiply a share by the item's votes first."
            )
        counts[cell] = min(int(value), limits.COUNTED_VOTES + 1)
    return cells.replace_strict(counts, return_dtype=pl.Int64).to_numpy()


def _voters(items: pl.Series, classes: pl.Series) -> pl.Series:
    """Each item's votes are numbered in an order of its own, so that no number goes with a class."""
    votes = pl.DataFrame({"item": items.fill_null(""), "class": classes})
    names = votes.select(pl.format("{}|{}|{}", "item", "class", pl.int_range(pl.len()).over("item", "class")))
    checksums = np.fromiter(map(zlib.crc32, names.to_series().cast(pl.Binary)), np.uint32, votes.height)
    # Checksums of similar texts are related, which a multiplication hides.
    lots = votes.with_columns(lot=(checksums ^ (checksums >> 16)) * np.uint32(0x85EBCA6B))
    voter = pl.format("unknown {}", pl.col("lot").rank("ordinal").over("item"))
    return lots.select(voter.alias(VOTER)).to_series()
