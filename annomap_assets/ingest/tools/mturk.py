"""MTurk's batch results."""

import html

import polars as pl

from annomap_assets.ingest.shapes.choice_columns import with_questions
from annomap_assets.ingest.shapes.packed_cells import spread_json
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "MTurk"


def from_table(sheet: Sheet) -> Sheet | None:
    item, annotator = sheet.find("HITId"), sheet.find("WorkerId")
    if not (item and annotator and sheet.starting("answer.")):
        return None
    if packed := sheet.find("Answer.taskAnswers"):  # A crowd-form may hand in all its answers as one cell.
        sheet = spread_json(sheet, [packed], lambda forms: {"Answer": (forms or [{}])[0]}, TOOL)
    sheet, questions, kinds = with_questions(sheet, sheet.starting("answer."))
    inputs = sheet.starting("input.")
    # Inputs are pasted into a web page, so workers saw the characters and not their entities.
    shown = (sheet.rows[column].map_elements(html.unescape, return_dtype=pl.String) for column in inputs)
    sheet = sheet.with_columns(sheet.left_out_by("AssignmentStatus", {"rejected": "rejected"}), *shown)
    time = sheet.find("SubmitTime")
    return sheet.as_export(
        Export(TOOL, item, annotator, questions, inputs, time, kinds=kinds, blank_is_answer=True)
    )
