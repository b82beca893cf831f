"""Prodigy's db-out, from its choice and binary interfaces."""

from collections.abc import Iterator

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Sheet

TOOL = "Prodigy"
_OWN = {"accept", "answer", "label", "options", "config", "spans", "tokens", "meta", "score", "priority"}


def from_records(records: JsonRecords) -> Sheet | None:
    marks = ("_input_hash", "_task_hash", "_annotator_id", "_session_id")
    if not any(records.have("answer", mark) for mark in marks):
        return None
    questions: dict[str, None] = {}

    def rows_of(task: JsonObject) -> Iterator[JsonObject]:
        question, answer, left_out = _answer(task)
        if task["answer"] != "ignore":
            questions[question] = None
        row = {key: value for key, value in task.items() if key not in ("options", "tokens", "spans")}
        who = task.get("_annotator_id") or task.get("_session_id")
        yield row | {question: answer, "_annotator_id": who, LEFT_OUT: left_out}

    sheet = records.table(rows_of, TOOL)
    item = sheet.find("_input_hash") or sheet.find("id")
    # Sessions without a name are told apart by their files.
    annotator = "_annotator_id" if sheet.rows["_annotator_id"].count() else None
    shown = (column for column in sheet.columns if column[:1] != "_" and column not in ("id", *questions))
    fields = [column for column in shown if column.split(".")[0] not in _OWN]
    return sheet.as_export(Export(TOOL, item, annotator, sorted(questions), fields, time="_timestamp"))


def _answer(task: JsonObject) -> tuple[str, object, str | None]:
    """The question, its answer, and why it is not a vote."""
    skipped = "skipped" if task["answer"] == "ignore" else None
    if "accept" in task or "options" in task:
        return "accept", task.get("accept", []), "rejected" if task["answer"] == "reject" else skipped
    view = task.get("_view_id", "")
    if (task.get("spans") and view != "classification") or view.endswith("_manual"):
        return "spans", task.get("spans", []), skipped
    # In a binary task, rejecting is the vote, and each label put to the annotator is a question.
    return str(task.get("label") or "answer"), task["answer"], skipped
