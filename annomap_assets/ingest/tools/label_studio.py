"""Label Studio: the full JSON export, and the flat JSON-MIN, CSV and TSV ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords, is_list_of_objects
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Sheet

TOOL = "Label Studio"
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def from_records(records: JsonRecords) -> Sheet | None:
    if not any(map(_is_task, records.head)):
        return None
    classifies: dict[str, bool] = {}  # for each question, whether it is about the whole text

    def rows_of(task: JsonObject) -> Iterator[JsonObject]:
        annotations = _annotations(task)
        shared = {"id": task.get("id"), "data": dict(task["data"])}
        for annotation in annotations:
            answers = _answers(annotation)
            for question, (value, *_) in answers.items():
                classifies[question] = "start" not in value and any(
                    kind in value for kind in names.ANSWER_KEYS
                )
            when = annotation.get("updated_at") or annotation.get("created_at")
            about = {"annotator": _who(annotation), "updated_at": when, LEFT_OUT: _status(annotation)}
            yield shared | answers | about
        for _ in task.get("drafts") or []:
            yield shared | {LEFT_OUT: "draft"}
        if not annotations:
            yield shared

    sheet = records.table(rows_of, TOOL)
    # A field of the task may share its name with a question, as a label from before the import does.
    taken = {*_OWN, *classifies}
    bare = {c: c[5:] for c in sheet.starting("data.") if not {c[5:], c.split(".")[1]} & taken}
    sheet = replace(sheet, rows=sheet.rows.rename(bare))
    questions = [name for name, is_class in classifies.items() if is_class] or list(classifies)
    shown = [column for column in sheet.columns if column not in classifies and column not in _OWN]
    return sheet.as_export(Export(TOOL, "id", "annotator", questions, shown, time="updated_at"))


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
    others = [column for column in sheet.columns if names.name_key(column) not in map(names.name_key, _OWN)]
    questions = _questions(sheet, item, others)
    fields = [column for column in others if column not in questions]
    return sheet.as_export(Export(TOOL, item, annotator, questions, fields, sheet.find("updated_at")))


def _questions(sheet: Sheet, item: str, columns: list[str]) -> list[str]:
    """The flat exports mix questions with the task's data. Only answers can differ within a task."""
    tasks = sheet.rows[item].n_unique()
    texts = names.named(columns, names.TEXT)[:1]
    columns = [column for column in columns if column not in texts] or columns
    varying = [c for c in columns if sheet.rows.select(sheet.rows[item], sheet.rows[c]).n_unique() > tasks]
    few = [column for column in columns if 2 * sheet.rows[column].n_unique() <= max(tasks, 2)]
    answered = [c for c in varying if sheet.rows[c].drop_nulls().n_unique() <= 50 or c in few]
    if answered and all(2 * sheet.rows[column].count() < sheet.rows.height for column in answered):
        # Remarks differ too. They must not hide a question on which the annotators always agree.
        usual = [column for column in columns if 2 * sheet.rows[column].count() >= sheet.rows.height]
        return [c for c in usual if c in few or sheet.rows[c].n_unique() <= 50] + answered
    return answered or names.named(columns, names.LABEL) or few or columns
