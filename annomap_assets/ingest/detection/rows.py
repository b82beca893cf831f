"""Which rows are votes, and on which question of a study."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.sheet import LEFT_OUT, Sheet
from annomap_assets.ingest.spelling import clean, converted, label_key, plain_key
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member


def voting_rows(sheet: Sheet, settings: DatasetSettings) -> Sheet:
    """Without the rows that their tool marks as no votes, unless the settings keep them."""
    if LEFT_OUT not in sheet.rows.columns:
        return sheet
    for reasons, count in sheet.rows[LEFT_OUT].drop_nulls().value_counts().rows():
        if kinds := [kind for kind in reasons.split() if kind not in settings.keep]:
            sheet = sheet.filter(pl.col(LEFT_OUT).ne_missing(reasons)).noting(kinds[0], count)
    return sheet


def control_rows(sheet: Sheet, labels: Sequence[str], settings: DatasetSettings) -> pl.DataFrame:
    """The cells of the control tasks that are left out of the votes: item, annotator, answer and right answer."""
    export, names = sheet.export, ("item_id", "annotator_id", "label", "true_label")
    answer = export and len(labels) == 1 and export.right_answers.get(labels[0])
    if not (export and export.item and export.annotator and answer) or "control_task" in settings.keep:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    cells = (
        pl.col(column).str.strip_chars() for column in (export.item, export.annotator, labels[0], answer)
    )
    rows = sheet.rows.filter(pl.col(LEFT_OUT) == "control_task")
    return rows.select(**dict(zip(names, cells, strict=True))).drop_nulls()


def selected_rows(sheet: Sheet, conditions: Sequence[str]) -> Sheet:
    """The rows that meet `--where`. Values are compared as labels are, so letter case does not matter."""
    wanted: defaultdict[str, list[str]] = defaultdict(list)
    for condition in conditions:
        column, value = sheet.condition(condition, "the COLUMN of --where")
        wanted[column].append(value)
    chosen = sheet
    for column, values in wanted.items():
        cells = chosen.rows[column].fill_null("")
        keys = converted(cells, label_key)
        if absent := [value for value in values if label_key(value) not in keys]:
            raise AnnomapError(
                f"{sheet.name}: no row has {quote_all(absent)} in {quote(column)}, which holds "
                f"{quote_all(cells.unique().sort())}.\nCorrect --where."
            )
        chosen = chosen.filter(pl.lit(keys.is_in(list(map(label_key, values)))))
    return chosen.noting("not_selected", sheet.rows.height - chosen.rows.height)


def is_one_of(cells: pl.Series, values: list[str]) -> pl.Series:
    return converted(cells, plain_key).is_in(list(map(plain_key, values))).fill_null(False)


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
