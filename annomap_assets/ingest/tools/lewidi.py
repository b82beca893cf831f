"""The JSON of the Learning with Disagreements shared tasks of 2023 and 2025."""

from collections.abc import Iterator
from typing import Any

from annomap_assets.ingest.formats.json_records import KEY, JsonObject, JsonRecords
from annomap_assets.ingest.shapes.nested import parallel
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "LeWiDi"


def from_records(records: JsonRecords) -> Sheet | None:
    if not records.have(KEY, "annotators", "annotations", "text"):
        return None
    sheet = records.table(_rows, TOOL)
    # The parts of every pair so far are named in alphabetical order: context and response, post and reply.
    texts = sorted(column for column in sheet.columns if column.split(".")[0] == "text")
    groups = [column for column in sheet.columns if column == "group"]
    export = Export(
        TOOL, "id", "annotator", ["annotations"], texts, topic="domain", split="split", attributes=groups
    )
    return sheet.as_export(export)


def _listed(values: Any) -> list[Any]:
    return values if isinstance(values, list) else values.split(",") if values else []


def _rows(record: JsonObject) -> Iterator[JsonObject]:
    labels = record["annotations"]
    if isinstance(labels, dict):
        annotators, labels = list(labels), list(labels.values())
    else:
        annotators = _listed(record["annotators"])
    other = dict(record.get("other_info") or {})
    per_vote = {"annotations": labels, **(other.pop("other annotations", None) or {})}
    if "annotators group" in other:
        per_vote["group"] = other.pop("annotators group")
    lists = {name: _listed(values) for name, values in per_vote.items() if isinstance(values, list | str)}
    lists = {name: values for name, values in lists.items() if len(values) == len(annotators)}
    lists["annotations"] = parallel(annotators, _listed(labels))
    shared = {k: v for k, v in other.items() if isinstance(v, str)} | {
        key: record[key] for key in ("text", "split", "lang", "hard_label") if key in record
    }
    # Keys start again in each split's file.
    shared["id"] = f"{record[KEY]}_{record['split']}" if record.get("split") else record[KEY]
    for index, annotator in enumerate(annotators):
        yield shared | {"annotator": annotator} | {name: values[index] for name, values in lists.items()}
