"""Langfuse's export of scores, which has a row for each question that was answered."""

import polars as pl

from annomap_assets.ingest.shapes.questions import spread_questions
from annomap_assets.ingest.sheet import Export, Kind, Sheet

_KINDS: dict[str, Kind] = {"CATEGORICAL": "choice", "BOOLEAN": "choice", "NUMERIC": "number", "TEXT": "text"}


def from_table(sheet: Sheet) -> Sheet | None:
    # `userId` is the user of the traced app, and no annotator.
    annotator = sheet.find("authorUserName") or sheet.find("authorUserId")
    trace, name, value, source = map(sheet.find, ("traceId", "name", "value", "source"))
    if not (annotator and trace and name and value and source):
        return None
    # A score is on a trace, on one observation in it, or on a session.
    parts = sheet.cells(trace).fill_null(sheet.cells("sessionId")), sheet.cells("observationId")
    item = pl.concat_str(map(pl.lit, parts), separator="/", ignore_nulls=True)
    left_out = sheet.left_out_by(source, {"api": "automatic", "eval": "automatic"})
    asked, time = sheet.cells(name).set(left_out.is_not_null(), None), sheet.find("timestamp")
    types = dict(zip(asked, sheet.cells("dataType"), strict=True))
    answers = sheet.cells("stringValue").fill_null(sheet.cells(value))
    stamps = [sheet.cells(time).str.strip_chars('"')] if time else []
    sheet, questions = spread_questions(
        sheet.with_columns(item.replace("", None).alias(trace), left_out, *stamps), asked, answers
    )
    kinds = {column: _KINDS[types[each]] for each, column in questions.items() if types[each] in _KINDS}
    return sheet.as_export(
        Export("Langfuse", trace, annotator, list(questions.values()), [], time, kinds=kinds)
    )
