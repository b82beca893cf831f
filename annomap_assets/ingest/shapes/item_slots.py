"""Several items on a row, in numbered slots such as `text1, label1, text2, label2`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.sheet import ROW, Sheet

SLOT = "\0slot"
Slots = dict[str, dict[str, str]]
"""For each name without its number, such as `text`, the column of each slot."""


def numbered(columns: Iterable[str]) -> Slots:
    slots: defaultdict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for column in columns:
        if match := re.fullmatch(r"(\D*?)([ _.-]?)(\d+)(\D*)", column):
            name = spellings.setdefault(names.name_key(match[1] + match[4]), match[1] + match[4])
            slots[name][str(int(match[3]))] = column
    return {name: columns for name, columns in slots.items() if name and len(columns) > 1}


def stack_slots(sheet: Sheet, slots: Slots) -> Sheet:
    """A row per slot that is not empty, with a column for each name. SLOT has the slot's number."""
    rest = sheet.rows.drop(*(column for columns in slots.values() for column in columns.values()))
    frames = []
    for number in next(iter(slots.values())):
        cells = [sheet.rows[columns[number]].alias(name) for name, columns in slots.items()]
        is_filled = pl.DataFrame(cells).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frames.append(rest.with_columns(*cells, pl.lit(number).alias(SLOT)).filter(is_filled))
    return replace(
        sheet, rows=pl.concat(frames).sort(ROW, maintain_order=True), shape="several items on a row"
    )
