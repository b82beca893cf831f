"""Prodigy's db-out, from its choice, binary, span and review interfaces."""

from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from annomap_assets.ingest.formats.json_records import (
    JsonObject,
    JsonRecords,
    MalformedRecord,
    is_list_of_objects,
)
from annomap_assets.ingest.shapes.spans import holds_spans
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Kind, Sheet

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
            if question == "accept" and task.get("_view_id") == "blocks":
                row["spans"] = _spans(task)
            who = task.get("_annotator_id") or task.get("_session_id")
            yield row | {question: answer, "_annotator_id": who, LEFT_OUT: left_out}

    sheet = records.table(rows_of, TOOL)
    item = sheet.find("_input_hash") or sheet.find("id")
    # Sessions without a name are told apart by their files.
    annotator = "_annotator_id" if sheet.rows["_annotator_id"].count() else None
    shown = (column for column in sheet.columns if column not in ("id", _DECISION, *questions))
    fields = [column for column in shown if column[:1] != "_" and column.split(".")[0] not in _OWN]
    has_spans = "spans" in sheet.columns and holds_spans(sheet.rows["spans"])
    kinds: dict[str, Kind] = {"spans": "spans"} if has_spans else {}
    return sheet.as_export(
        Export(TOOL, item, annotator, sorted(questions), fields, "_timestamp", kinds=kinds)
    )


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
    has_aspects = "label" in tasks and tasks.n_unique(["_input_hash", "label"]) > tasks.n_unique(
        "_input_hash"
    )
    answered = tasks.drop_nulls("_annotator_id").group_by("_input_hash", "_annotator_id").n_unique()
    if not has_aspects and 10 * (answered["_task_hash"] > 1).sum() <= answered.height:
        return sheets
    return [sheet.with_export(item="_task_hash", topic="label" if has_aspects else None) for sheet in sheets]


def _spans(task: JsonObject) -> list[JsonObject]:
    """Each with the tokens that it covers, the last included, by which its offsets are checked."""
    spans = []
    for span in task.get("spans") or []:
        known = {}
        if task.get("tokens") and "token_start" in span:
            tokens = task["tokens"][int(span["token_start"]) : int(span["token_end"]) + 1]
            known = {"start": tokens[0].get("start"), "end": tokens[-1].get("end")}
            # A word piece is not spelt as in the text, and a span may be part of a token.
            is_whole = all(span.get(edge, at) == at for edge, at in known.items())
            if is_whole and all(
                len(each["text"]) == int(each["end"]) - int(each["start"]) for each in tokens
            ):
                words = "".join(each["text"] for each in tokens)
                known |= {"text": words} if words in "".join(task["text"].split()) else {}
        spans.append(known | span)
    return spans


def _answer(task: JsonObject) -> tuple[str, object, str | None]:
    """The question, its answer, and why it is not a vote."""
    skipped = "skipped" if task["answer"] == "ignore" else None
    if "accept" in task or "options" in task:
        return "accept", task.get("accept", []), "rejected" if task["answer"] == "reject" else skipped
    view = task.get("_view_id", "")
    if (
        ("spans" in task and not view and "label" not in task)
        or (task.get("spans") and view != "classification")
        or view.endswith("_manual")
    ):
        if view == "ner":
            raise MalformedRecord("it answers yes or no to one suggested span, and says nothing of the rest")
        return "spans", _spans(task), "rejected" if task["answer"] == "reject" else skipped
    # In a binary task, rejecting is the vote, and each label put to the annotator is a question.
    return str(task.get("label") or "answer"), task["answer"], skipped
