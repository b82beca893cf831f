"""Labelbox's NDJSON export, with a line for each data row."""

from collections.abc import Iterator
from typing import Any

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Kind, Sheet

TOOL = "Labelbox"


def from_records(records: JsonRecords) -> Sheet | None:
    if not records.have("data_row", "projects"):
        return None
    kinds: dict[str, Kind] = {}

    def rows_of(record: JsonObject) -> Iterator[JsonObject]:
        data = record["data_row"]
        shared = {"id": data.get("global_key") or data["id"], "row_data": data.get("row_data")}
        labels = [label for project in record["projects"].values() for label in project.get("labels") or []]
        for label in labels:
            details, answers = label["label_details"], list(_answers(label["annotations"]))
            kinds.update({question: kind for question, kind, _ in answers})
            is_skipped = (label.get("performance_details") or {}).get("skipped")
            about = {"created_by": details["created_by"], "updated_at": details.get("updated_at")}
            about[LEFT_OUT] = "skipped" if is_skipped else None
            yield {question: value for question, _, value in answers} | shared | about
        if not labels:
            yield shared

    sheet = records.table(rows_of, TOOL)
    questions = [name for name, kind in kinds.items() if kind != "text"]
    return sheet.as_export(
        Export(
            TOOL, "id", "created_by", questions, ["row_data"], "updated_at", kinds=kinds, blank_is_answer=True
        )
    )


def _answers(parent: JsonObject) -> Iterator[tuple[str, Kind, Any]]:
    """Each question, its kind and its answer. An answer may have further questions under it."""
    for each in parent.get("classifications") or []:
        if radio := each.get("radio_answer"):
            yield each["name"], "choice", radio["name"]
            yield from _answers(radio)
        elif "checklist_answers" in each:
            yield each["name"], "tags", [answer["name"] for answer in each["checklist_answers"]]
            for answer in each["checklist_answers"]:
                yield from _answers(answer)
        elif text := each.get("text_answer"):
            yield each["name"], "text", text.get("content")
