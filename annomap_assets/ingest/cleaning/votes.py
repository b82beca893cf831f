"""From a sheet's columns to one vote per item and annotator."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.cells import EMPTY
from annomap_assets.ingest.cleaning.coding import BLANK, Coded, Codes
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.cleaning.timestamps import day_orders, instant
from annomap_assets.ingest.detection.layout import Layout
from annomap_assets.ingest.messages import BadCell, Unclear, quote
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean

MANY_SUPERSEDED = 0.2  # People change a few of their votes, not this share.
_MOST_STRAYS = 200


@dataclass(frozen=True)
class SheetVotes:
    """Votes that still know their rows, so that a message can name the line of one."""

    sheet: Sheet
    row: Codes
    """Each vote's index in the sheet."""
    item: Coded
    annotator: Coded
    label: Coded

    def take(self, chosen: NDArray[Any]) -> Self:
        if chosen.dtype == bool and chosen.all():
            return self
        columns = (Coded(each.codes[chosen], each.names) for each in (self.item, self.annotator, self.label))
        return type(self)(self.sheet, self.row[chosen], *columns)

    def label_counts(self) -> dict[str, int]:
        counts = np.bincount(self.label.codes, minlength=len(self.label.names))
        return {name: int(count) for name, count in zip(self.label.names, counts, strict=True) if count}

    def frame(self) -> pl.DataFrame:
        columns = {"item_id": self.item, "annotator_id": self.annotator, "label": self.label}
        return pl.DataFrame(
            {name: each.names.gather(each.codes.view(np.uint32)) for name, each in columns.items()}
        )


def stack(
    sheet: Sheet, layout: Layout, items: Coded, notes: Notes, *, with_empty: bool
) -> tuple[SheetVotes, list[str]]:
    """Every cell that has a label, and the label columns that have none. `with_empty` counts empty cells too."""
    # The annotators of nested JSON are `labels.ann` and `labels.bob`.
    common = os.path.commonprefix(list(layout.labels)) if "JSON" in sheet.format else ""  # noqa: RUF071
    prefix = common[: common.rfind(".") + 1]
    rows, annotators, labels, empty = [], [], [], []
    for slot, column in enumerate(layout.labels):
        cells = sheet.rows[column]
        if with_empty:
            is_asked = pl.Series(items.codes != BLANK)
            if layout.annotators:
                is_asked &= clean(sheet.rows[layout.annotators[slot]]).is_not_null()
            cells = cells.set(is_asked & clean(cells).is_null(), EMPTY)
        filled = cells.is_not_null()
        rows.append(np.flatnonzero(filled.to_numpy()).astype(np.int32))
        labels.append(cells.drop_nulls().alias(""))
        if layout.annotators:
            annotators.append(sheet.rows[layout.annotators[slot]].filter(filled).alias(""))
        else:
            annotators.append(pl.repeat(column.removeprefix(prefix), cells.count(), eager=True).alias(""))
        if len(layout.labels) > 1 and not clean(cells.unique()).count():
            empty.append(column)
    row = np.concatenate(rows)
    item = Coded(items.codes[row], items.names)
    votes = SheetVotes(sheet, row, item, Coded.of_ids(pl.concat(annotators)), Coded.of(pl.concat(labels)))
    votes = votes.take(votes.label.codes != BLANK)
    if len(layout.labels) == 1:
        notes.add("blank_label", sheet.rows.height - len(votes.row))
    _check_complete(votes)
    return votes, empty


def _check_complete(votes: SheetVotes) -> None:
    for what, coded in (("item id or text", votes.item), ("annotator", votes.annotator)):
        if (lacking := votes.row[coded.codes == BLANK]).size:
            others = f" ({lacking.size - 1:,} more votes lack it)" if lacking.size > 1 else ""
            raise AnnomapError(
                f"{votes.sheet.place(lacking.min())}: this label has no {what}{others}.\n"
                "Fill it in, or remove the row if it is not a vote."
            )


def relabel(votes: SheetVotes, cells: Iterable[str], read: Callable[[str], str | None]) -> SheetVotes:
    """With each cell's class in its place, and without the cells that are no vote."""
    classes, strays = {}, {}
    for cell in cells:
        try:
            classes[cell] = read(cell)
        except BadCell as error:
            strays[cell] = error
    if strays:
        raise _refusal(votes, strays)
    label = votes.label.renamed(pl.Series([classes.get(cell) for cell in votes.label.names], dtype=pl.String))
    return replace(votes, label=label).take(label.codes != BLANK)


def _refusal(votes: SheetVotes, strays: dict[str, BadCell]) -> Unclear:
    """Explains the first stray label, and lists them all, so that one round of corrections is enough."""
    (cell, error), counts = next(iter(strays.items())), votes.label_counts()
    row = votes.row[votes.label.codes == votes.label.names.index_of(cell)].min()
    message = f"{votes.sheet.place(row)}: the label {quote(cell)} {error}"
    if len(strays) > 1:
        listed = ", ".join(f"{quote(each)} ({counts[each]:,})" for each in islice(strays, _MOST_STRAYS))
        more = ", …" if len(strays) > _MOST_STRAYS else ""
        message += f"\nIn all, {len(strays):,} labels cannot be read: {listed}{more}."
    return Unclear(message, *error.changes)


def latest(votes: SheetVotes, time: str | None, notes: Notes) -> SheetVotes:
    """One vote per item and annotator, sorted by both."""
    key = votes.item.codes.astype(np.int64) * len(votes.annotator.names) + votes.annotator.codes
    order = np.argsort(key)
    votes, key = votes.take(order), key[order]
    is_last = np.append(key[1:] != key[:-1], True)[: len(key)]
    if is_last.all():
        return votes
    label = votes.label.codes
    is_changed = np.isin(key, key[:-1][~is_last[:-1] & (label[1:] != label[:-1])])
    keep = is_last & ~is_changed
    if is_changed.any():
        changed = pl.DataFrame({"key": key, "row": votes.row}).with_row_index("at").filter(is_changed)
        keep[_winners(votes.sheet, changed, time)] = True
    kept = votes.take(keep)
    is_same = label == kept.label.codes[np.cumsum(is_last) - is_last]
    for kind, dropped in (("duplicate", ~keep & is_same), ("superseded", ~is_same)):
        first = votes.take(np.flatnonzero(dropped)[:1000]).frame().unique(maintain_order=True).head(EXAMPLES)
        notes.add(
            kind, dropped.sum(), [f"{quote(who)} on {quote(item, 30)}" for item, who, _ in first.rows()]
        )
    if (superseded := int((~is_same).sum())) >= max(3, MANY_SUPERSEDED * len(label)):
        notes.add("many_superseded", superseded)
    return kept


def _winners(sheet: Sheet, changed: pl.DataFrame, time: str | None) -> NDArray[Any]:
    """The later vote of each group: by time where all of the group have one, else by position."""
    if time is None:
        return changed.sort("row", "at").unique("key", keep="last")["at"].to_numpy()
    stamps = sheet.rows[time].gather(changed["row"]).str.strip_chars().replace("", None)
    readings = []
    for day_first in day_orders(sheet.rows[time].drop_nulls().unique()):
        read = cache(partial(instant, day_first=day_first))
        moments = [_moment(sheet, *each, read) for each in zip(changed["row"], stamps, strict=True)]
        timed = changed.with_columns(moment=pl.Series(moments, dtype=pl.Float64))
        complete = pl.when(pl.col("moment").is_not_null().all().over("key")).then("moment")
        readings.append(timed.sort(complete, "row", "at").unique("key", keep="last").sort("key"))
    if (differing := readings[0].filter(readings[0]["at"] != readings[-1]["at"])).height:
        row = differing["row"][0]
        raise AnnomapError(
            f"{sheet.place(row)}: the date {quote(sheet.rows[time][row])} could have the day or the month first, "
            "and that decides which of an annotator's votes is the later.\nWrite dates as 2024-01-31."
        )
    return readings[0]["at"].to_numpy()


def _moment(sheet: Sheet, row: int, stamp: str | None, read: Callable[[str], float]) -> float | None:
    try:
        return read(stamp) if stamp else None
    except ValueError as error:
        raise AnnomapError(
            f"{sheet.place(row)}: {quote(stamp or '')} is not a date, and it decides which of an annotator's votes is "
            "the later.\nWrite it as 2024-01-31 14:30, or name another column with --time."
        ) from error
