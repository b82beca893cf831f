"""Several items on a row, in numbered slots such as `text1, label1, text2, label2`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.ingest.spelling import PAIR_SEPARATOR
from annomap_assets.project.datasets import DatasetSettings

SLOT = "\0slot"
Slots = dict[str, dict[str, str]]
"""For each name without its number, such as `text`, the column of each slot."""


def matching_slots(inputs: Iterable[str], answers: Iterable[str]) -> tuple[Slots, Slots]:
    """The inputs and the answers that have the same slots. Both are empty if there are none."""
    shown, answered = numbered(inputs), numbered(answers)
    for columns in shown.values():
        paired = {name: each for name, each in answered.items() if each.keys() == columns.keys()}
        # Two numbered questions about a pair of texts are no slots.
        if any(len(columns) > 2 or not re.search(r"(?i)\b(q|question)$", name) for name in paired):
            return {name: each for name, each in shown.items() if each.keys() == columns.keys()}, paired
    return {}, {}


def _stacked(sheet: Sheet, shown: Slots, answered: Slots, context: str | None) -> tuple[Sheet, str]:
    """A row per slot that is not empty, with a column for each name, and the column of its item.

    That is its own id, else what it shows. `context` has the rows' ids, if a slot makes sense only within its row.
    """
    slots = shown | answered
    rest = sheet.rows.drop(*(column for columns in slots.values() for column in columns.values()))
    frames = []
    for number in next(iter(slots.values())):
        cells = [sheet.rows[columns[number]].alias(name) for name, columns in slots.items()]
        is_filled = pl.DataFrame(cells).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frames.append(rest.with_columns(*cells, pl.lit(number).alias(SLOT)).filter(is_filled))
    rows = pl.concat(frames).sort(ROW, maintain_order=True)
    sheet = replace(sheet, rows=rows, shape="several items on a row")
    for name in shown:
        if names.named([name], names.ITEM) or names.name_key(name).endswith("id"):
            return sheet, name
    if context:
        item = pl.concat_str(pl.lit(rows[context]), SLOT, separator="-")
    else:  # One copy of a text may be spaced differently.
        parts = (pl.lit(rows[name].str.replace_all(r"\s+", " ").str.strip_chars()) for name in shown)
        item = pl.concat_str(parts, separator=PAIR_SEPARATOR, ignore_nulls=True).replace("", None)
    return sheet.with_columns(item.alias("item_id")), "item_id"


def export_slots(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    assert sheet.export is not None
    export = sheet.export
    shown, answered = matching_slots(export.fields, export.questions)
    stacked = {column: name for name, columns in (shown | answered).items() for column in columns.values()}
    if not shown or stacked.keys() & set(map(sheet.find, [*settings.label, *settings.other_columns])):
        return sheet, settings
    has_context = any(
        sheet.rows[column].str.contains(" ").any() and sheet.rows[column].n_unique() > 1
        for column in export.fields
        if column not in stacked
    )
    sheet, item = _stacked(sheet, shown, answered, export.item if has_context else None)
    renamed = dict.fromkeys(stacked.get(column, column) for column in export.fields)
    fields = [name for name in renamed if name != item]
    kinds = {stacked.get(column, column): kind for column, kind in export.kinds.items()}
    return sheet.with_export(item=item, questions=list(answered), fields=fields, kinds=kinds), settings


def plain_slots(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> Reshaped | None:
    slots = numbered(free)
    known = {
        *names.named(slots, (*names.ITEM, *names.TEXT, "premise", "hypothesis")),
        *settings.other_columns,
    }
    inputs = [column for name in slots if name in known for column in slots[name].values()]
    shown, answered = matching_slots(inputs, [column for column in free if column not in inputs])
    if not shown or names.named(free, names.LABEL) or (shown | answered).keys() & set(sheet.columns):
        return None
    sheet, item = _stacked(sheet, shown, answered, None)
    label = list(answered) if len(answered) == 1 else []
    return sheet, with_columns_named(settings, item=settings.item or item, label=settings.label or label)


def numbered(columns: Iterable[str]) -> Slots:
    slots: defaultdict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for column in columns:
        if match := re.fullmatch(r"(\D*?)([ _.-]?)(\d+)(\D*)", column):
            name = spellings.setdefault(names.name_key(match[1] + match[4]), match[1] + match[4])
            slots[name][str(int(match[3]))] = column
    return {name: columns for name, columns in slots.items() if name and len(columns) > 1}
