"""Zooniverse's classification export, with its answers and subjects as JSON in cells."""

from collections.abc import Iterator
from typing import Any

from annomap_assets.ingest.formats.json_records import JsonObject, is_list_of_objects
from annomap_assets.ingest.shapes.nested import kind_of
from annomap_assets.ingest.shapes.packed_cells import spread_json
from annomap_assets.ingest.sheet import Export, Kind, Sheet, merged_kinds

TOOL = "Zooniverse"


def from_table(sheet: Sheet) -> Sheet | None:
    # `user_id` is empty for a volunteer who is not logged in.
    item, annotator, answers, subjects = map(
        sheet.find, ("subject_ids", "user_name", "annotations", "subject_data")
    )
    if not (item and annotator and answers and subjects):
        return None
    workflow = sheet.find("workflow_id")
    # Each workflow numbers its own tasks from T0.
    several = [workflow] if workflow and sheet.rows[workflow].n_unique() > 1 else []
    found: dict[tuple[str, Kind], None] = {}

    def row_of(annotations: Any, data: Any, workflow_id: object = None) -> JsonObject:
        prefix = f"{workflow_id}." if several else ""
        row = {prefix + task: value for task, value in _answers(annotations or [])}
        found.update({(task, kind_of(value)): None for task, value in row.items()})
        subject = next(iter((data or {}).values()), None) or {}
        return row | {"subject": {key: value for key, value in subject.items() if key != "retired"}}

    spread = spread_json(sheet, [answers, subjects, *several], row_of, TOOL)
    spread = spread.with_columns(*(sheet.rows[column] for column in several))
    kinds = merged_kinds(found)
    questions = [task for task, kind in kinds.items() if kind not in ("spans", "regions")] or list(kinds)
    fields = spread.starting("subject.")
    time = sheet.find("created_at")
    return spread.as_export(Export(TOOL, item, annotator, questions, fields, time, kinds=kinds))


def _answers(annotations: list[JsonObject]) -> Iterator[tuple[str, Any]]:
    for annotation in annotations:
        value = annotation.get("value")
        if is_list_of_objects(value) and all("task" in part for part in value or []):  # a combo of tasks
            yield from _answers(value or [])
        else:
            yield annotation["task"], value
