"""Toloka's assignments."""

from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "Toloka"
_LEFT_OUT = {"rejected": "rejected", "skipped": "skipped", "expired": "skipped", "active": "draft"}


def from_table(sheet: Sheet) -> Sheet | None:
    annotator, outputs = sheet.find("ASSIGNMENT:worker_id"), sheet.starting("output:")
    if not (annotator and outputs):
        return None
    left_out = sheet.left_out_by("ASSIGNMENT:status", _LEFT_OUT)
    for golden in sheet.starting("golden:"):
        is_control = sheet.rows[golden].str.strip_chars().fill_null("") != ""
        left_out = left_out.set(is_control & left_out.is_null(), "control_task")
    item, time = sheet.find("ASSIGNMENT:task_id"), sheet.find("ASSIGNMENT:submitted")
    answers = {each: found for each in outputs if (found := sheet.find(f"GOLDEN:{each.partition(':')[2]}"))}
    inputs = sheet.starting("input:")
    export = Export(TOOL, item, annotator, outputs, inputs, time, blank_is_answer=True, right_answers=answers)
    return sheet.with_columns(left_out).as_export(export)
