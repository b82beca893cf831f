"""Each item's date: from a column of its own, else from topics that are months, else from its first vote."""

import polars as pl

from annomap_assets.ingest.cleaning.coding import BLANK
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.votes import ITEM_DATES


def date_frame(index: ItemIndex, topics: pl.Series, times: pl.Series | None) -> pl.DataFrame:
    """`topics` has one for each item, and `times` one for each row of the votes' sheet, the machines' too."""
    months = (topics + "-01").str.to_datetime("%F", time_unit="us", strict=False)
    if months.count() == topics.count() > 0:
        ids, dates = index.ids, months
    elif times is not None:
        ids, dates = index.ids.gather(pl.Series(index.coded.codes).replace(BLANK, None)), times
    else:
        return frame_of(ITEM_DATES)
    rows = pl.DataFrame({"item_id": ids, "dated_at": dates}).drop_nulls()
    return rows.group_by("item_id").min().sort("item_id")
