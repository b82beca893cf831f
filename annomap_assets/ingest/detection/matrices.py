"""Matrices of labels: a row per item and a column per annotator, or the other way round."""

import re
from collections.abc import Sequence

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.layout import (
    SAMPLE_ROWS,
    Reshaped,
    is_derived,
    unclear,
    with_columns_named,
)
from annomap_assets.ingest.shapes.item_columns import ITEM, LABEL, TEXT, sharing_answers, stack_items
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.project.datasets import DatasetSettings

_WHO = re.compile(r"(.*(mail|mailadresse)(address)?|(.*your|full|user)?name|respondent(id)?|who)\W*")


def matrix_columns(sheet: Sheet, free: Sequence[str]) -> list[str]:
    """The columns of a matrix that hold labels, as far as their names and values tell."""
    first = row_names(sheet)
    rest = [c for c in names.unknown(free) if c != first and not _WHO.fullmatch(names.name_key(c))]
    rest = [column for column in rest if names.is_sentence(column) or not is_derived(column)]
    # With no header there is only the matrix.
    return (
        rest if has_numbered_columns(sheet) else sharing_answers(sheet, {column: column for column in rest})
    )


def has_numbered_columns(sheet: Sheet) -> bool:
    return all(column == f"column {number}" for number, column in enumerate(sheet.columns, 1))


def row_names(sheet: Sheet) -> str | None:
    """The first column, if it names the rows of a matrix and holds no labels."""
    first, *others = sheet.columns
    cells = sheet.rows[first].head(SAMPLE_ROWS)
    are_distinct = not cells.has_nulls() and cells.is_unique().all()
    if not (others and are_distinct) or cells.str.contains(r"^-?\d*[.,]\d+$").any():
        return None
    labels = set(pl.concat([sheet.rows[column].head(SAMPLE_ROWS).alias("") for column in others]).unique())
    foreign = len(set(cells) - labels)
    counts_up = (
        len(cells) > 3 and (cells.cast(pl.Int64, strict=False).diff().fill_null(0).slice(1) == 1).all()
    )
    is_unnamed = first == "column 1" and not has_numbered_columns(sheet)
    return first if is_unnamed or counts_up or foreign >= max(2, len(cells) / 3) else None


def _chosen_matrix(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> tuple[Sheet, list[str]]:
    if settings.label:
        return sheet, [sheet.column(name, "--label") for name in settings.label]
    if len(columns := matrix_columns(sheet, free)) < 2:
        raise unclear(
            sheet, "no two columns have a label in common. Name those that hold labels with --label"
        )
    others = [c for c in free if c not in (*columns, row_names(sheet), _respondent(sheet, free))]
    return sheet.noting("other_column", len(names.unknown(others))), columns


def item_rows(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> Reshaped:
    sheet, columns = _chosen_matrix(sheet, settings, free)
    first = row_names(sheet)
    if first and first not in columns and not settings.item and not names.named(free, names.ITEM):
        role = {"text": [first]} if names.is_sentence(sheet.rows[first][0]) else {"item": first}
        settings = with_columns_named(settings, **({} if first in settings.text else role))
    return sheet, with_columns_named(settings, label=columns)


def _respondent(sheet: Sheet, free: Sequence[str]) -> str | None:
    asked = [column for column in free if _WHO.fullmatch(names.name_key(column))]
    sample = sheet.rows.head(SAMPLE_ROWS)
    addresses = [c for c in free[:5] if sample[c].str.contains(r"^\S+@\S+\.\w+$").all(ignore_nulls=False)]
    found = [*names.named(free, names.ANNOTATOR), *addresses, *asked]
    return next((column for column in found if sheet.rows[column].count()), None)


def has_annotator_rows(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> bool:
    """Nothing names an item, each person has about one row, and most columns draw on the same answers."""
    is_told = settings.item or settings.text or settings.label
    if is_told or names.named(free, names.ITEM + names.TEXT + names.LABEL):
        return False
    who = sheet.find(settings.annotator[0]) if settings.annotator else _respondent(sheet, free)
    if who and 2 * sheet.rows[who].n_unique() <= sheet.rows.height:
        return False
    columns = matrix_columns(sheet, free)
    if len(columns) < 2 or 2 * len(columns) < len(free) - 2 or any(map(names.is_person, columns)):
        return False
    are_sentences = 2 * sum(map(names.is_sentence, columns)) > len(columns)
    if not who:  # A form that collects no names starts with its timestamp, in whatever language.
        first = sheet.rows[sheet.columns[0]]
        return are_sentences and first.str.contains(r"^\d+[/.-]\d+[/.-]\d+,? \d+:\d\d").all()
    # A "name" or a "participant" may as well be what is rated, and then the headings must tell.
    are_items = all(re.fullmatch(r"(item|q|question|text|sentence|s)\d+", names.name_key(c)) for c in columns)
    return bool(settings.annotator) or names.is_person(who) or are_sentences or are_items


def annotator_rows(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> Reshaped:
    sheet, columns = _chosen_matrix(sheet, settings, free)
    who = (
        sheet.column(settings.annotator[0], "--annotator") if settings.annotator else _respondent(sheet, free)
    )
    # An `id` here is the annotator's.
    who = who or next(iter(names.named(free, ("id", "itemid"))), None)
    first = None if who else row_names(sheet)
    if first and first not in columns and not sheet.rows[first].str.contains(r"\d:\d\d").any():
        who = first
    if who is None or who in (ITEM, TEXT, LABEL):
        numbers = pl.format("row {}", pl.col(ROW).rank("ordinal"))
        sheet, who = sheet.with_columns((pl.col(who) if who else numbers).alias("annotator")), "annotator"
    sheet, texts = stack_items(sheet, columns, {}, keep_blanks="" in settings.label_map)
    annotator = [] if settings.annotator_from else [who]
    return sheet, with_columns_named(
        settings,
        rows="annotators",
        item=ITEM,
        text=settings.text or texts,
        annotator=annotator,
        label=[LABEL],
    )


def survey_rows(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    """A survey tool's export, whose items are the questions that share their answers, or those given as labels."""
    assert sheet.export is not None
    taken = set(map(sheet.find, [*settings.other_columns, *settings.annotator]))
    headings = {column: text for column, text in sheet.export.headings.items() if column not in taken}
    if not (items := [sheet.column(name, "--label") for name in settings.label]):
        items = sharing_answers(sheet, headings) or list(headings)
        sheet = sheet.noting("other_column", len(headings) - len(items))
    if not items:
        return sheet, settings
    sheet, texts = stack_items(sheet, items, headings, keep_blanks="" in settings.label_map)
    sheet = sheet.with_export(item=ITEM, questions=[LABEL], fields=texts)
    return sheet, settings.model_copy(update={"label": []})
