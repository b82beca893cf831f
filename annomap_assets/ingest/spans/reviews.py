"""A reviewer's spans: JSON, or the review sheet's own `LABEL "words" @start | …`, edited."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from annomap_assets.analysis.spans.marks import Span, as_json
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.coding import BLANK
from annomap_assets.ingest.cleaning.reviews import outcome_in
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.shapes.spans import spans_in
from annomap_assets.ingest.sheet import Column
from annomap_assets.ingest.spans.cells import SpanReader
from annomap_assets.ingest.spans.offsets import misfits, nearest, placed
from annomap_assets.ingest.spelling import clean, label_key

_ACCEPTED = ("ok", "accept", "yes")
_ENTRY = re.compile(
    r"""\s*(?P<label>\S.*?)(?::?\s+|:)(?:"(?P<plain>(?:[^"]|"")+)"|[“„](?P<curled>.+?)[”“])"""
    r"""\s*(?:@\s*(?P<start>\d{1,12}))?\s*(?:[|;,]\s*|(?<=\n)|$)"""
)


def reviewed(column: Column, reader: SpanReader) -> Column:
    """Its offsets are those of the stored text, which is what the reviewer was shown."""
    sheet, items = column.table.sheet, reader.index.codes(column.table)
    shown = sheet.find(column.name.replace("reviewed: ", "label: ").replace("reviewed_label", "label"))
    cells: list[str | None] = []
    for row, cell in enumerate(clean(column.cells)):
        if cell is None or items[row] == BLANK or outcome_in(cell, ()):
            cells.append(cell)
            continue
        try:
            if cell.casefold() in _ACCEPTED and not (cell := shown and sheet.rows[shown][row]):
                raise BadCell(
                    "the row does not show which spans are accepted.\nPut its label back, or list them."
                )
            cells.append(as_json(_spans(cell, reader.stored[items[row]] or "", reader)))
        except BadCell as error:
            raise AnnomapError(f"{sheet.place(row)}: {error}") from None
    return replace(column, read=pl.Series(cells, dtype=pl.String))


def _spans(cell: str, text: str, reader: SpanReader) -> Iterator[Span]:
    def known(label: str) -> str:
        # A CSV file has an apostrophe before what a spreadsheet would run.
        spelt = (reader.spellings.get(label_key(each)) for each in (label, label.removeprefix("'")))
        if not (found := next(filter(None, spelt), None) or reader.label(label)):
            raise BadCell(
                f"the label {quote(label)} is not one of {quote_all(reader.spellings.values())}.\nCorrect it."
            )
        return found

    if parse_literal(cell) is not None:
        for span in spans_in(cell):
            is_off = span.text and misfits([span], text)
            place = _found(span.text or "", text, span.start) if is_off else placed(span, text, text)
            yield from [(*place, known(span.label))] if place else []
        return
    at = 0
    while cell.casefold() != "none" and at < len(cell):
        if not (entry := _ENTRY.match(cell, at)):
            raise BadCell(
                f'{quote(cell[at:])} cannot be read as a span.\nWrite ok, none, or spans as A "words" | B "words".'
            )
        words = (entry["plain"] or entry["curled"]).replace('""', '"')
        yield *_found(words, text, int(entry["start"]) if entry["start"] else None), known(entry["label"])
        at = entry.end()


def _found(words: str, text: str, near: int | None) -> tuple[int, int]:
    if not (place := nearest(words, text, -1 if near is None else near)):
        raise BadCell(f"{quote(words)} is not in the item's text.\nCopy the words from it.")
    if near is None and (last := nearest(words, text, len(text))) and last != place:
        raise BadCell(
            f"{quote(words)} is in the text more than once.\nSay where it starts, such as @{place[0]} for the first "
            f"or @{last[0]} for the last."
        )
    return place
