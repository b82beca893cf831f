"""Finding a column for each question, in rows that mix them with other things."""

import polars as pl

from annomap_assets.ingest import limits, names
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import plain_key


def answer_columns(sheet: Sheet, item: str, columns: list[str]) -> list[str]:
    """Those of the columns that are not the task's own data. Only answers can differ within a task."""
    tasks = sheet.rows[item].n_unique()
    texts = names.named(columns, names.TEXT)[:1]
    columns = [column for column in columns if column not in texts] or columns
    varying = [column for column in columns if varies(sheet, column, within=item)]
    few = [column for column in columns if 2 * sheet.rows[column].n_unique() <= max(tasks, 2)]
    answered = [c for c in varying if sheet.rows[c].drop_nulls().n_unique() <= 50 or c in few]
    if answered and all(2 * sheet.rows[column].count() < sheet.rows.height for column in answered):
        # Remarks differ too. They must not hide a question on which the annotators always agree.
        usual = [column for column in columns if 2 * sheet.rows[column].count() >= sheet.rows.height]
        return [c for c in usual if c in few or sheet.rows[c].n_unique() <= 50] + answered
    return answered or names.named(columns, names.LABEL) or few or columns


def spread_questions(sheet: Sheet, question: pl.Series, answers: pl.Series) -> tuple[Sheet, dict[str, str]]:
    """Where each row answers one question: the sheet with a column for each, and those columns by question."""
    spellings: dict[str, str] = {}
    written = question.drop_nulls().unique(maintain_order=True)
    question = question.replace({name: spellings.setdefault(plain_key(name), name) for name in written})
    asked = list(spellings.values())
    limits.check_columns(sheet.name, len(asked))
    columns = {name: f"question.{name}" if sheet.find(name) else name for name in asked}
    spread = (
        pl.when(pl.lit(question) == name).then(answers).alias(column) for name, column in columns.items()
    )
    return sheet.with_columns(*spread), columns


def varies(sheet: Sheet, column: str, within: str) -> bool:
    return pl.DataFrame([sheet.rows[within], sheet.rows[column]]).n_unique() > sheet.rows[within].n_unique()
