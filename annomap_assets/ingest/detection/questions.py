"""Which rows and columns belong to one question of a study."""

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, label_key, undecorated
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member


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
        column, value = sheet.condition(condition, "the QUESTION of asked_if")
        is_asked |= is_one_of(sheet.rows[column], [value])
    return sheet.filter(pl.lit(is_asked)).noting("not_asked", int((~is_asked).sum()))
