"""Which rows and columns belong to one question of a study."""

import json
from dataclasses import replace

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.shapes.choice_columns import is_choice, ticks
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, label_key, undecorated
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member

TICKED = "ticked tags"


def question_key(name: str) -> str:
    return label_key(undecorated(name))


def is_one_of(cells: pl.Series, values: list[str]) -> pl.Series:
    keys = set(map(question_key, values))
    spellings = [cell for cell in cells.drop_nulls().unique() if question_key(cell) in keys]
    return cells.is_in(spellings).fill_null(False)


def rubric_rows(sheet: Sheet, settings: DatasetSettings, *, holds_votes: bool) -> Sheet:
    """Where a column names each row's question: the rows of this one."""
    if not (isinstance(settings, Member) and settings.question and settings.question_column):
        return sheet
    if not holds_votes and not sheet.find(settings.question_column):
        return sheet
    cells = sheet.rows[sheet.column(settings.question_column, "--question-column")]
    own = sheet.filter(pl.lit(is_one_of(cells, [settings.question])))
    if holds_votes and own.rows.is_empty():
        raise AnnomapError(
            f"{sheet.name}: no row has {quote(settings.question)} in {quote(cells.name)}, which holds "
            f"{quote_all(cells.drop_nulls().unique().sort())}.\nCorrect --question, or add the files again."
        )
    is_listed = is_one_of(cells, [settings.question, *settings.other_questions, *settings.seen_questions])
    return own.noting("new_question", int((~is_listed).sum()) if holds_votes else 0)


def asked_rows(sheet: Sheet, label: str, conditions: list[str]) -> Sheet:
    """Without the empty answers of rows in which the question was never shown."""
    if not conditions:
        return sheet
    is_asked = clean(sheet.rows[label]).is_not_null()
    for condition in conditions:
        splits = [(condition[:at], condition[at + 1 :]) for at, char in enumerate(condition) if char == "="]
        name, value = next((split for split in splits if sheet.find(split[0])), splits[0])
        is_asked |= is_one_of(sheet.rows[sheet.column(name, "the QUESTION of asked_if")], [value])
    return sheet.filter(pl.lit(is_asked)).noting("not_asked", int((~is_asked).sum()))


def ticked_tags(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    """The tick-box columns as one column, which lists those that each row ticked."""
    choices = {sheet.column(tag, "--tag"): tag for tag in settings.tag}
    for column, tag in choices.items():
        if not is_choice(sheet, column, tag):
            raise AnnomapError(
                f"{sheet.name}: {quote(column)} is no tick box, since it holds "
                f"{quote_all(sheet.rows[column].drop_nulls().unique().sort(), 6)}.\n"
                "Write 1 or 0, or give it as --question in place of --tag."
            )
    cells = [
        json.dumps([tag for tag, is_ticked in zip(choices.values(), row, strict=True) if is_ticked])
        for row in ticks(sheet, choices).iter_rows()
    ]
    sheet = replace(sheet.with_columns(pl.Series(TICKED, cells, pl.String)), shape="one column per tag")
    return sheet, with_columns_named(settings, label=[TICKED])
