"""Prodigy's db-out, from its choice, binary and review interfaces."""

from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords, is_list_of_objects
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Sheet

TOOL = "Prodigy"
_OWN = {"accept", "answer", "label", "options", "config", "spans", "tokens", "meta", "score", "priority"}
_DECISION = "review_decision"


def from_records(records: JsonRecords) -> Sheet | None:
    marks = ("_input_hash", "_task_hash", "_annotator_id", "_session_id")
    if not any(records.have("answer", mark) for mark in marks):
        return None
    questions: dict[str, None] = {}

    def rows_of(record: JsonObject) -> Iterator[JsonObject]:
        for task in _tasks(record):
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
    shown = (
        column
        for column in sheet.columns
        if column[:1] != "_" and column not in ("id", _DECISION, *questions)
    )
    fields = [column for column in shown if column.split(".")[0] not in _OWN]
    return sheet.as_export(Export(TOOL, item, annotator, sorted(questions), fields, time="_timestamp"))


def _tasks(record: JsonObject) -> Iterator[JsonObject]:
    """A reviewed task holds each different answer once, with the sessions that gave it. Its own is no vote."""
    if not is_list_of_objects(record.get("versions")):
        yield record
        return
    _, decision, left_out = _answer(record)
    own = ("versions", "sessions", "accept", "answer", "spans", "view_id", "_view_id", "_timestamp")
    shared = {key: value for key, value in record.items() if key not in own} | {
        _DECISION: None if left_out else decision
    }
    for version in record["versions"]:
        for session in version.get("sessions") or [version.get("_annotator_id") or version["_session_id"]]:
            yield shared | version | {"_annotator_id": session, "sessions": None}


def across_files(sheets: list[Sheet]) -> list[Sheet]:
    """Where choices are asked about one text several times, such as once per aspect, each task is an item."""
    columns = ("_input_hash", "_task_hash", "_annotator_id", "label", "accept")
    tasks = pl.concat(
        [sheet.rows.select(cs.by_name(columns, require_all=False)) for sheet in sheets], how="diagonal"
    )
    if not set(columns) - {"label"} <= set(tasks.columns) or tasks["_task_hash"].has_nulls():
        return sheets
    has_aspects = (
        "label" in tasks.columns
        and tasks.select("_input_hash", "label").n_unique() > tasks["_input_hash"].n_unique()
    )
    answered = (
        tasks.drop_nulls("_annotator_id")
        .group_by("_input_hash", "_annotator_id")
        .agg(pl.col("_task_hash").n_unique())
    )
    if not has_aspects and 10 * (answered["_task_hash"] > 1).sum() <= answered.height:
        return sheets
    return [sheet.with_export(item="_task_hash", topic="label" if has_aspects else None) for sheet in sheets]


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
