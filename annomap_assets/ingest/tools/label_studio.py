"""Label Studio: the full JSON export, the flat JSON-MIN, CSV and TSV ones, and target storage."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords, is_list_of_objects
from annomap_assets.ingest.shapes.questions import answer_columns, varies
from annomap_assets.ingest.shapes.spans import holds_spans, is_span
from annomap_assets.ingest.sheet import LEFT_OUT, ROW, Export, Kind, Sheet, merged_kinds

TOOL = "Label Studio"
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_KINDS: dict[str, Kind] = {
    "choices": "choice",
    "taxonomy": "choice",
    "rating": "rating",
    "number": "number",
    "selected": "pair",
}


def from_records(records: JsonRecords) -> Sheet | None:
    if not any(_is_task(_as_task(record)) for record in records.head):
        return None
    found: dict[tuple[str, Kind], None] = {}

    def rows_of(record: JsonObject) -> Iterator[JsonObject]:
        task = _as_task(record)
        annotations = _annotations(task)
        shared = {"id": task.get("id"), "data": dict(task["data"])}
        for annotation in annotations:
            answers = _answers(annotation)
            found.update({(question, _kind(values[0])): None for question, values in answers.items()})
            when = annotation.get("updated_at") or annotation.get("created_at")
            about = {"annotator": _who(annotation), "updated_at": when, LEFT_OUT: _status(annotation)}
            # A file of target storage is one annotation, and never an annotator.
            made = {"created_at": annotation.get("created_at")} if task is record else {}
            yield shared | answers | about | made
        for _ in task.get("drafts") or []:
            yield shared | {LEFT_OUT: "draft"}
        if not annotations:
            yield shared

    sheet, kinds = records.table(rows_of, TOOL), merged_kinds(found)
    # A field of the task may share its name with a question, as a label from before the import does.
    taken = {*_OWN, *kinds}
    bare = {c: c[5:] for c in sheet.starting("data.") if not {c[5:], c.split(".")[1]} & taken}
    sheet = replace(sheet, rows=sheet.rows.rename(bare))
    questions = [name for name, kind in kinds.items() if kind not in ("text", "spans", "regions")]
    questions = questions or [name for name, kind in kinds.items() if kind == "spans"] or list(kinds)
    shown = [column for column in sheet.columns if column not in taken]
    if list(kinds.values()) == ["pair"]:  # The export does not say which field was on the left.
        shown.sort()
    return sheet.as_export(
        Export(TOOL, "id", "annotator", questions, shown, "updated_at", kinds=kinds, blank_is_answer=True)
    )


def _as_task(record: JsonObject) -> JsonObject:
    """Target storage writes each annotation with its task inside."""
    if "result" in record and isinstance(record.get("task"), dict):
        return {"id": record["task"].get("id"), "data": record["task"].get("data"), "annotations": [record]}
    return record


def _kind(value: JsonObject) -> Kind:
    key = next((key for key in _KINDS if key in value), None)
    if key is None or "start" in value:
        if list(value) == ["text"] or isinstance(value.get("text"), list):
            return "text"
        return "spans" if is_span(value) and value.keys() & {"labels", "choices"} else "regions"
    return "tags" if isinstance(value[key], list) and len(value[key]) > 1 else _KINDS[key]


def _annotations(task: JsonObject) -> Any:
    return task.get("annotations") or task.get("completions") or []


def _is_task(task: JsonObject) -> bool:
    annotations = _annotations(task)
    has_results = is_list_of_objects(annotations) and any("result" in each for each in annotations)
    return has_results and isinstance(task.get("data"), dict)


def _answers(annotation: JsonObject) -> dict[str, list[JsonObject]]:
    answers: dict[str, list[JsonObject]] = {}
    for result in annotation["result"] or []:
        if result.get("from_name"):  # Relations between spans have none.
            answers.setdefault(str(result["from_name"]), []).append(result["value"])
    return answers


def _who(annotation: JsonObject) -> object:
    user = annotation.get("completed_by")
    return user.get("email") or user["id"] if isinstance(user, dict) else user


def _status(annotation: JsonObject) -> str | None:
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        return "skipped"
    return "rejected" if annotation.get("last_action") == "rejected" else None


def from_table(sheet: Sheet) -> Sheet | None:
    item, annotator, annotation = map(sheet.find, ("id", "annotator", "annotation_id"))
    if not (item and annotator and annotation and sheet.find("lead_time")):
        return None
    # JSON-MIN has one ticked choice as a string, and several as an object under the same key.
    several = {
        column: column.removesuffix(".choices") for column in sheet.columns if column.endswith(".choices")
    }
    for column, question in several.items():
        single = [sheet.rows[question]] if question in sheet.columns else []
        sheet = sheet.with_columns(pl.coalesce(sheet.rows[column], *single).alias(question))
    own = set(map(names.name_key, [*_OWN, *several]))
    others = [column for column in sheet.columns if names.name_key(column) not in own]
    questions, spans = answer_columns(sheet, item, others), [c for c in others if holds_spans(sheet.rows[c])]
    if spans:  # Beside spans, only what differs within a task is sure to be a question.
        questions = [c for c in questions if c not in spans and varies(sheet, c, within=item)] or spans
    fields = [column for column in others if column not in (*questions, *spans)]
    kinds: dict[str, Kind] = {**dict.fromkeys(several.values(), "tags"), **dict.fromkeys(spans, "spans")}
    time = sheet.find("updated_at")
    return sheet.as_export(
        Export(TOOL, item, annotator, questions, fields, time, kinds=kinds, blank_is_answer=True)
    )


def across_files(sheets: list[Sheet]) -> list[Sheet]:
    """People who each ran their own install are all user 1, and only their files tell them apart.

    Exports of one install also overlap, but there an annotation keeps its time of creation.
    """
    if len(sheets) < 2 or not all(sheet.find("created_at") for sheet in sheets):
        return sheets
    frames = [_annotations_made(sheet).with_columns(file=number) for number, sheet in enumerate(sheets)]
    if any(frame["user"].n_unique() > 1 for frame in frames):
        return sheets
    made = pl.concat(frames)
    copies = made.group_by("user", "task").agg(pl.col("file", "made").n_unique()).filter(pl.col("file") > 1)
    if 2 * (copies["made"] > 1).sum() <= copies.height:
        return sheets
    # Each install numbers its tasks in the order of its own import.
    ids_in_one_file = (
        made.group_by("task", "file").agg(pl.col("id").n_unique()).group_by("task").max()["id"].sum()
    )
    same_ids = made.select("id", "task").n_unique() == made["id"].n_unique() == ids_in_one_file
    changes = {"annotator": None} if same_ids else {"annotator": None, "item": None}
    return [sheet.with_export(**changes).noting("separate_install", 1) for sheet in sheets]


def _annotations_made(sheet: Sheet) -> pl.DataFrame:
    """Each annotation's user, task id, task content, and what tells it from another of the same."""
    assert sheet.export is not None
    export, created = sheet.export, sheet.find("created_at")

    def joined(columns: Iterable[str | None]) -> pl.Expr:
        return pl.concat_str(pl.lit(""), *(pl.lit(sheet.rows[c]) for c in columns if c), ignore_nulls=True)

    made = sheet.rows.select(
        ROW,
        user=pl.lit(sheet.rows[str(export.annotator)]),
        id=joined([export.item]),
        task=joined(names.named(export.fields, names.TEXT)[:1] or sorted(export.fields)),
        made=joined([created] if created and sheet.rows[created].count() else export.questions),
    )
    return made.drop_nulls("user")
