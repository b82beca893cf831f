"""Langfuse's export of scores, which has a row for each question that was answered."""

import polars as pl

from annomap_assets.ingest.shapes.questions import spread_questions
from annomap_assets.ingest.sheet import Export, Kind, Sheet
from annomap_assets.ingest.spelling import clean

_KINDS: dict[str, Kind] = {"CATEGORICAL": "choice", "BOOLEAN": "choice", "NUMERIC": "number", "TEXT": "text"}


def from_table(sheet: Sheet) -> Sheet | None:
    # `userId` is the user of the traced app, and no annotator.
    annotator = sheet.find("authorUserName") or sheet.find("authorUserId")
    trace, name, value, source = map(sheet.find, ("traceId", "name", "value", "source"))
    if not (annotator and trace and name and value and source):
        return None

    def cells(column: str) -> pl.Series:
        found = sheet.find(column)
        return (
            clean(sheet.rows[found])
            if found
            else pl.repeat(None, sheet.rows.height, dtype=pl.String, eager=True)
        )

    # A score is on a trace, on one observation in it, or on a session.
    parts = pl.concat_str(
        pl.lit(cells(trace).fill_null(cells("sessionId"))),
        pl.lit(cells("observationId")),
        separator="/",
        ignore_nulls=True,
    )
    left_out = sheet.left_out_by(source, {"api": "automatic", "eval": "automatic"})
    asked, time = cells(name).set(left_out.is_not_null(), None), sheet.find("timestamp")
    types, answers = (
        dict(zip(asked, cells("dataType"), strict=True)),
        cells("stringValue").fill_null(cells(value)),
    )
    stamps = [cells(time).str.strip_chars('"')] if time else []
    sheet, questions = spread_questions(
        sheet.with_columns(parts.replace("", None).alias(trace), left_out, *stamps), asked, answers
    )
    kinds = {column: _KINDS[types[each]] for each, column in questions.items() if types[each] in _KINDS}
    return sheet.as_export(
        Export("Langfuse", trace, annotator, list(questions.values()), [], time, kinds=kinds)
    )
