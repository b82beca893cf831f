"""Recognising rows that hold several items, each in a numbered slot."""

import re
from collections.abc import Iterable

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.shapes.item_slots import SLOT, Slots, numbered, stack_slots
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import PAIR_SEPARATOR
from annomap_assets.project.datasets import DatasetSettings


def matching_slots(inputs: Iterable[str], answers: Iterable[str]) -> tuple[Slots, Slots]:
    """The inputs and the answers that have the same slots. Both are empty if there are none."""
    shown, answered = numbered(inputs), numbered(answers)
    for columns in shown.values():
        paired = {name: each for name, each in answered.items() if each.keys() == columns.keys()}
        # Two numbered questions about a pair of texts are no slots.
        if any(len(columns) > 2 or not re.search(r"(?i)\b(q|question)$", name) for name in paired):
            return {name: each for name, each in shown.items() if each.keys() == columns.keys()}, paired
    return {}, {}


def _with_slot_items(
    sheet: Sheet, shown: Slots, row_id: str | None, *, has_context: bool
) -> tuple[Sheet, str]:
    """A slot's item is its own id, else what it shows, unless that only makes sense beside the rest of its row."""
    if ids := [
        name for name in shown if names.named([name], names.ITEM) or names.name_key(name).endswith("id")
    ]:
        return sheet, ids[0]
    if row_id and has_context:
        return sheet.with_columns(
            pl.concat_str(pl.lit(sheet.rows[row_id]), SLOT, separator="-").alias("item_id")
        ), "item_id"
    # One copy of a text may be spaced differently.
    parts = (pl.lit(sheet.rows[name].str.replace_all(r"\s+", " ").str.strip_chars()) for name in shown)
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
    sheet, item = _with_slot_items(
        stack_slots(sheet, shown | answered), shown, export.item, has_context=has_context
    )
    fields = [
        name
        for name in dict.fromkeys(stacked.get(column, column) for column in export.fields)
        if name != item
    ]
    kinds = {stacked.get(column, column): kind for column, kind in export.kinds.items()}
    return sheet.with_export(item=item, questions=list(answered), fields=fields, kinds=kinds), settings


def plain_slots(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> Reshaped | None:
    slots = numbered(free)
    inputs = [
        c
        for name in slots
        if names.named([name], (*names.ITEM, *names.TEXT, "premise", "hypothesis"))
        or name in settings.other_columns
        for c in slots[name].values()
    ]
    shown, answered = matching_slots(inputs, [column for column in free if column not in inputs])
    if not shown or names.named(free, names.LABEL) or (shown | answered).keys() & set(sheet.columns):
        return None
    sheet, item = _with_slot_items(stack_slots(sheet, shown | answered), shown, None, has_context=False)
    label = list(answered) if len(answered) == 1 else []
    return sheet, with_columns_named(settings, item=settings.item or item, label=settings.label or label)
