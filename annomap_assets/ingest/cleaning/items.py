"""What is known about each item: its text, topic, targets and date."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.blinding import CODE, code_of
from annomap_assets.ingest.cleaning.coding import BLANK, Coded, Codes
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.cleaning.timestamps import moments
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import Column, KeyedSheet
from annomap_assets.ingest.spelling import (
    PAIR_SEPARATOR,
    clean,
    converted,
    joined_text,
    label_key,
    stated,
    whole_ids,
)
from annomap_assets.project.layout import DECISIONS
from annomap_assets.store.frames import frame_of
from annomap_assets.store.sheets import unescape_formula
from annomap_assets.store.tables.votes import ITEM_DATES

_PLAIN_PUNCTUATION = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "…": "..."})


def typography_aside(text: str) -> str:
    """An editor may respace a text or curl its quotes in one annotator's copy."""
    return " ".join(text.translate(_PLAIN_PUNCTUATION).split())


class ItemIndex:
    """The items that the votes name, and which of them each row of each table is about."""

    def __init__(self, roles: Roles, notes: Notes) -> None:
        """The tables of texts and of machines' labels may name further items."""
        self.coded = Coded.of_ids(roles.votes.ids)
        tables = (column.table for column in (*roles.machines.values(), *roles.texts) if column)
        for table in (each for each in tables if each is not roles.votes):
            is_new = self._known(table) == BLANK
            if is_new.any() and not is_new.all():
                further = whole_ids(clean(table.ids)).filter(is_new).drop_nulls()
                self.coded = self.coded.renamed(pl.concat([self.coded.names, further]))
        self.ids = self.coded.names
        self._codes = {roles.votes: self.coded.codes}
        self._notes = notes

    def codes(self, table: KeyedSheet) -> Codes:
        """Each row's item, or BLANK for one that has no votes."""
        if table not in self._codes:
            self._codes[table] = codes = self._known(table)
            unknown = clean(table.ids.filter(codes == BLANK)).drop_nulls()
            if len(unknown) and (codes == BLANK).all() and not table.sheet.path.match(DECISIONS):
                raise AnnomapError(
                    f"{table.sheet.name}: none of its item ids, such as {quote(unknown[0])}, is among the votes', such "
                    f"as {quote(self.ids[0])}.\nCheck that it belongs to this dataset, and that ids are spelled alike."
                )
            self._notes.add("unknown_item", len(unknown), map(quote, unknown.unique().sort().head(EXAMPLES)))
        return self._codes[table]

    def _known(self, table: KeyedSheet) -> Codes:
        codes = self.coded.codes_of(table.ids)
        unescaped = self.coded.codes_of(pl.select(unescape_formula(pl.lit(table.ids))).to_series())
        codes = np.where(codes == BLANK, unescaped, codes)
        if (given := clean(table.ids)).str.contains(CODE).any():
            hidden = {code_of(each): at for at, each in enumerate(self.ids)}
            unblinded = given.replace_strict(hidden, default=BLANK).fill_null(BLANK)
            codes = np.where(codes == BLANK, unblinded, codes)
        return codes.astype(np.int32)

    def values(self, column: Column, what: str, same: Callable[[str], str]) -> tuple[pl.Series, Codes]:
        """Each item's one value of a column, and the row that it is from. `same` tells spellings of one value."""
        cells, codes, place = column.cells, self.codes(column.table), column.table.sheet.place
        rows = np.flatnonzero(cells.is_not_null().to_numpy() & (codes != BLANK)).astype(np.int32)
        source = np.full(len(self.ids), BLANK, np.int32)
        source[codes[rows]] = rows
        given = cells if len(rows) == len(cells) else cells.gather(rows)
        differs = (given != cells.gather(source[codes[rows]])).to_numpy()
        doubted = rows[np.isin(codes[rows], codes[rows[differs]])] if differs.any() else rows[:0]
        kept: dict[int, tuple[str, int]] = {}
        for row, item, cell in zip(
            doubted.tolist(), codes[doubted].tolist(), clean(cells.gather(doubted)), strict=True
        ):
            if cell is None:
                continue
            other, other_row = kept.setdefault(item, (cell, row))
            if same(other) != same(cell):
                raise AnnomapError(
                    f"Item {quote(self.ids[item])} has two different {what}s: {quote(other)} in {place(other_row)}, "
                    f"and {quote(cell)} in {place(row)}.\n"
                    "Correct one of them, or name a column that tells the items apart with --item."
                )
            # The first spelling in sort order is kept, so that the order of the rows does not matter.
            kept[item] = min(kept[item], (cell, row))
            source[item] = kept[item][1]
        return clean(cells.gather(pl.Series(source).replace(BLANK, None))), source


def item_frame(items: ItemIndex, texts: Sequence[Column], topic: Column | None) -> pl.DataFrame:
    """A row for each item, with or without votes."""
    parts = [_text_part(items, column) for column in texts]
    nothing = pl.repeat(None, len(items.ids), dtype=pl.String, eager=True)
    text, second = parts[0] if parts else nothing, nothing.cast(pl.Int32)
    if len(parts) > 1:
        text = joined_text(parts)
        start = parts[0].str.len_chars().cast(pl.Int32) + len(PAIR_SEPARATOR)
        second = pl.select(pl.when(start < text.str.len_chars()).then(start)).to_series()
    last = nothing.cast(pl.Int32)
    if len(parts) > 2:
        last = text.str.len_chars().cast(pl.Int32) - parts[-1].str.len_chars().cast(pl.Int32)
    return pl.DataFrame(
        {
            "item_id": items.ids,
            "text": text,
            "second_text_start": second,
            "topic": items.values(topic, "topic", label_key)[0] if topic else nothing,
            "last_text_start": last,
        }
    )


def _text_part(items: ItemIndex, column: Column) -> pl.Series:
    texts, rows = items.values(column, "text", typography_aside)
    for item in (texts.str.len_bytes() > limits.TEXT_CHARACTERS).arg_true():
        if len(texts[item]) > limits.TEXT_CHARACTERS:
            raise AnnomapError(
                f"{column.table.sheet.place(rows[item])}: the text is over the limit of {limits.TEXT_CHARACTERS:,} "
                "characters.\nShorten it."
            )
    return texts.str.replace_all("\r\n?", "\n") if texts.str.contains("\r", literal=True).any() else texts


def note_rounded_ids(ids: pl.Series, notes: Notes) -> None:
    notes.add("rounded_id", int(ids.str.contains(r"^-?\d([.,]\d+)?[eE]\+\d\d$").sum()))


def target_frame(items: ItemIndex, columns: Sequence[Column]) -> pl.DataFrame:
    """A true-or-false column marks the items where most rows say true. Any other names its targets."""
    frames = [pl.DataFrame(schema={"item_id": pl.String, "target": pl.String})]
    for column in columns:
        ids = items.ids.gather(pl.Series(items.codes(column.table)).replace(BLANK, None))
        rows = pl.DataFrame({"item_id": ids, "target": clean(column.cells)}).drop_nulls()
        if (keys := converted(rows["target"], label_key)).is_in(["true", "false", "1", "0"]).all():
            flags = rows.with_columns(keys.is_in(["true", "1"]))
            marked = flags.group_by("item_id").mean().filter(pl.col("target") > 0.5)
            rows = marked.with_columns(target=pl.lit(column.name.removeprefix("target_")))
        frames.append(rows)
    return pl.concat(frames).unique().sort("item_id", "target")


def date_frame(
    index: ItemIndex, column: Column | None, topics: pl.Series, times: pl.Series | None
) -> pl.DataFrame:
    """From a column of its own, else from topics that are months, else from the item's first vote.

    `topics` has one for each item, and `times` one for each row of the votes' sheet, the machines' too.
    """
    months = (topics + "-01").str.to_datetime("%F", time_unit="us", strict=False)
    if column:
        ids, dates = index.ids, _given_dates(index, column)
    elif months.count() == topics.count() > 0:
        ids, dates = index.ids, months
    elif times is not None:
        ids, dates = index.ids.gather(pl.Series(index.coded.codes).replace(BLANK, None)), times
    else:
        return frame_of(ITEM_DATES)
    rows = pl.DataFrame({"item_id": ids, "dated_at": dates}).drop_nulls()
    return rows.group_by("item_id").min().sort("item_id")


def _given_dates(index: ItemIndex, column: Column) -> pl.Series:
    (cells, rows), sheet = index.values(column, "date", str.strip), column.table.sheet
    if (dates := moments(cells)) is None:
        raise AnnomapError(
            f"{sheet.name}: in {quote(column.name)}, the day and the month could be either way round.\n"
            "Write the dates as 2024-03-31."
        )
    # A bare year or month would be read as a spreadsheet's count of days.
    is_unread = stated(cells).is_not_null() & (
        dates.is_null() | cells.str.contains(r"^(\d{1,4}|\d{6,8})(\.0)?$")
    )
    for item in is_unread.arg_true().head(1):
        raise AnnomapError(
            f"{sheet.place(rows[item])}: {quote(cells[item])} is not a date.\nWrite it as 2024-03-31, or as 2024-03."
        )
    return dates
