"""Argilla's records: nested (to_json, to_list), flat (to_datasets, the Hub), and version 1's."""

import re
from collections.abc import Iterator
from typing import Any

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.shapes.nested import kind_of, parallel
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Kind, Sheet, merged_kinds

TOOL = "Argilla"
_LEFT_OUT = {"draft": "draft", "discarded": "skipped"}
_OWN = ("id", "external_id", "_server_id", "status", "user_id", "metadata", "inserted_at", "updated_at")
_STATUS = "\0status"
_OWN_PART = re.compile(rf"^({'|'.join(_OWN)})$|\.responses(\.users|\.status)?$", re.IGNORECASE)
Response = tuple[str, Any, Any, Any]  # question, user, value, status


def from_records(records: JsonRecords) -> Sheet | None:
    if not records.have("fields", "responses") and not any(
        _is_flat(_in_lower_case(each)) for each in records.head
    ):
        return None
    found: dict[tuple[str, Kind], None] = {}

    def rows_of(record: JsonObject) -> Iterator[JsonObject]:
        record = _in_lower_case(record)
        users: dict[str, JsonObject] = {}
        for question, user, value, status in _responses(record):
            found[question, kind_of(value)] = None
            row = users.setdefault(user, {"user_id": user, LEFT_OUT: _LEFT_OUT.get(status), _STATUS: status})
            row[question] = value
        shared = {k: v for k, v in record.items() if not isinstance(v, list | dict) and "suggestion" not in k}
        shared |= record.get("fields") or {}
        shared |= {"id": record.get("id") or record.get("external_id"), "metadata": record.get("metadata")}
        for row in users.values() or [{}]:
            yield shared | row

    sheet, questions = records.table(rows_of, TOOL), merged_kinds(found)
    if _STATUS in sheet.rows.columns:
        sheet = sheet.noting("status_unknown", sheet.rows["user_id"].count() - sheet.rows[_STATUS].count())
    fields = [c for c in sheet.columns if c.split(".")[0] not in (*_OWN, *questions)]
    item = "id" if "id" in sheet.columns and sheet.rows["id"].count() else None
    return sheet.as_export(Export(TOOL, item, "user_id", list(questions), fields, kinds=questions))


def _in_lower_case(record: JsonObject) -> JsonObject:
    """Argilla's own parts of the keys, which a spreadsheet's user may have capitalised."""
    return {_OWN_PART.sub(lambda part: part[0].lower(), key): value for key, value in record.items()}


def _is_flat(record: JsonObject) -> bool:
    return any(key.endswith(".responses.users") or _is_version_1(value) for key, value in record.items())


def _is_version_1(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and {"user_id", "value", "status"} <= first.keys()


def _responses(record: JsonObject) -> Iterator[Response]:
    nested = record.get("responses")
    if isinstance(nested, dict):
        for question, responses in nested.items():
            yield from ((question, r["user_id"], r["value"], r.get("status")) for r in responses or [])
    elif "fields" in record:
        for response in nested or []:
            values = (response.get("values") or {}).items()
            yield from ((name, response["user_id"], v["value"], response.get("status")) for name, v in values)
    else:
        yield from _flat_responses(record)


def _flat_responses(record: JsonObject) -> Iterator[Response]:
    for key, values in record.items():
        if key.endswith(".responses") and values:
            users = record[f"{key}.users"]
            statuses = parallel(users, record.get(f"{key}.status") or [None] * len(users))
            for user, value, status in zip(users, parallel(users, values), statuses, strict=True):
                yield key.removesuffix(".responses"), user, value, status
        elif _is_version_1(values):
            yield from ((key, each["user_id"], each["value"], each["status"]) for each in values)
