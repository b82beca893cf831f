"""Recognising sheets that have other than a row per vote or a column per annotator, and reshaping them."""

from dataclasses import replace
from itertools import chain

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.forms import status_columns
from annomap_assets.ingest.detection.layout import Reshaped, annotator_column, unclear, with_columns_named
from annomap_assets.ingest.detection.matrices import (
    annotator_rows,
    has_annotator_rows,
    item_rows,
    survey_rows,
)
from annomap_assets.ingest.detection.slots import export_slots, plain_slots
from annomap_assets.ingest.messages import quote_all
from annomap_assets.ingest.shapes.choice_columns import Choices, choice_groups, fold_choices, is_choice, ticks
from annomap_assets.ingest.sheet import SOURCE, Sheet
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import DatasetSettings


def by_shape(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    if sheet.shape:
        return sheet, settings
    if sheet.export and sheet.export.headings and not (sheet.export.item or settings.item or settings.text):
        return survey_rows(sheet, settings)
    if sheet.export:
        return export_slots(sheet, settings)
    free = sheet.others([*settings.other_columns, *settings.annotator])
    if settings.rows == "items":
        return item_rows(sheet, settings, free)
    if settings.rows == "annotators":
        return annotator_rows(sheet, settings, free)
    if any(map(sheet.find, settings.label)):
        return sheet, settings
    has_annotator = settings.annotator or settings.annotator_from or annotator_column(sheet, free)
    if has_annotator and (slots := plain_slots(sheet, settings, free)):
        return slots
    if has_annotator_rows(sheet, settings, free):
        return annotator_rows(sheet, settings, free)
    if has_annotator or sheet.rows[SOURCE].n_unique() > 1:
        return _choice_columns(sheet, settings, free)
    return sheet, settings


def _choice_columns(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> Reshaped:
    """Yes-or-no columns are one question if each row ticks at most one, or --present or --label says so."""
    statuses = status_columns(sheet)
    rest = [column for column in names.unknown(free) if column not in statuses]
    groups = {name: each for name, each in choice_groups(sheet, rest).items() if name not in sheet.columns}
    if not groups and not names.named(free, names.LABEL):
        groups = {"label": {c: c for c in rest if sheet.rows[c].count() and is_choice(sheet, c, c)}}
    chosen = {name: each for name, each in groups.items() if _is_one_question(sheet, name, each, settings)}
    other_labels = set(names.named(free, names.LABEL)).difference(*chosen.values())
    if not chosen or (other_labels and not settings.label):
        return sheet, settings
    sheet = replace(fold_choices(sheet, chosen)[0], shape="one column per choice")
    if len(chosen) > 1:
        doubt = f"it has the questions {quote_all(chosen)}. Choose one with --label"
        raise unclear(sheet, doubt, *({"label": [question]} for question in chosen))
    rows = sheet.rows.drop(chain(*chosen.values()))
    return replace(sheet, rows=rows), with_columns_named(settings, label=list(chosen))


def _is_one_question(sheet: Sheet, question: str, choices: Choices, settings: DatasetSettings) -> bool:
    if len(choices) < 2:
        return False
    if settings.label:
        return names.name_key(question) in map(names.name_key, settings.label)
    if settings.present:
        return label_key(settings.present) in map(label_key, choices.values())
    ticked = ticks(sheet, choices)
    per_row = ticked.sum_horizontal()
    return (
        per_row.max() == 1 and 2 * per_row.sum() > len(per_row) and sum(column.any() for column in ticked) > 1
    )
