"""Each item's date: from a column of its own, else from topics that are months, else from its first vote."""

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.coding import BLANK
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.timestamps import moments
from annomap_assets.ingest.detection.columns import Column
from annomap_assets.ingest.quoting import quote
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.votes import ITEM_DATES


def date_frame(
    index: ItemIndex, column: Column | None, topics: pl.Series, times: pl.Series | None
) -> pl.DataFrame:
    """`topics` has one for each item, and `times` one for each row of the votes' sheet, the machines' too."""
    months = (topics + "-01").str.to_datetime("%F", time_unit="us", strict=False)
    if column:
        ids, dates = index.ids, _given(index, column)
    elif months.count() == topics.count() > 0:
        ids, dates = index.ids, months
    elif times is not None:
        ids, dates = index.ids.gather(pl.Series(index.coded.codes).replace(BLANK, None)), times
    else:
        return frame_of(ITEM_DATES)
    rows = pl.DataFrame({"item_id": ids, "dated_at": dates}).drop_nulls()
    return rows.group_by("item_id").min().sort("item_id")


def _given(index: ItemIndex, column: Column) -> pl.Series:
    (cells, rows), sheet = index.values(column, "date", str.strip), column.table.sheet
    if (dates := moments(cells)) is None:
        raise AnnomapError(
            f"{sheet.name}: in {quote(column.name)}, the day and the month could be either way round.\n"
            "Write the dates as 2024-03-31."
        )
    # A bare year or month would be read as a spreadsheet's count of days.
    is_unread = cells.is_not_null() & (dates.is_null() | cells.str.contains(r"^(\d{1,4}|\d{6,8})(\.0)?$"))
    for item in is_unread.arg_true().head(1):
        raise AnnomapError(
            f"{sheet.place(rows[item])}: {quote(cells[item])} is not a date.\nWrite it as 2024-03-31, or as 2024-03."
        )
    return dates
