"""MTurk's batch results."""

import html
import json
from dataclasses import replace

import polars as pl

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.sheet import ROW, Export, Sheet


def from_table(sheet: Sheet) -> Sheet | None:
    item, annotator, answers = sheet.find("HITId"), sheet.find("WorkerId"), sheet.starting("answer.")
    if not (item and annotator and answers):
        return None
    if packed := sheet.find("Answer.taskAnswers"):
        sheet = _unpacked(sheet, packed)
        answers = sheet.starting("answer.")
    inputs = sheet.starting("input.")
    # Inputs are pasted into a web page, so workers saw the characters and not their entities.
    shown = (sheet.rows[column].map_elements(html.unescape, return_dtype=pl.String) for column in inputs)
    sheet = sheet.with_columns(sheet.left_out_by("AssignmentStatus", {"rejected": "rejected"}), *shown)
    time = sheet.find("SubmitTime")
    return sheet.as_export(Export("MTurk", item, annotator, answers, inputs, time))


def _unpacked(sheet: Sheet, column: str) -> Sheet:
    """A crowd-form may hand in all its answers as one cell of JSON. Each becomes a column."""

    def rows_of(record: JsonObject) -> list[JsonObject]:
        (answers,) = json.loads(record["cell"] or "[{}]")
        return [{"Answer": answers}]

    cells = [{"cell": cell} for cell in sheet.rows[column]]
    answers = (
        JsonRecords(sheet.path, sheet.format, lambda: cells, sheet.place)
        .table(rows_of, "MTurk")
        .rows.drop(ROW)
    )
    return replace(sheet, rows=sheet.rows.drop(column).with_columns(answers.get_columns()))
