"""JSON records that hold their votes: as a list of objects, or as lists side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.json_records import (
    KEY,
    JsonObject,
    JsonRecords,
    MalformedRecord,
    is_list_of_objects,
)
from annomap_assets.ingest.shapes.spans import is_span
from annomap_assets.ingest.sheet import Kind, Sheet

PEOPLE = tuple(name + ending for name in names.ANNOTATOR for ending in ("s", ""))


def parallel(annotators: list[Any], values: list[Any]) -> list[Any]:
    """`values`, once it is sure that each annotator has one."""
    if len(annotators) != len(values):
        raise MalformedRecord(f"it lists {len(annotators)} annotators but {len(values)} labels")
    return values


def plain_table(records: JsonRecords, annotators: Sequence[str] = ()) -> Sheet:
    """Records of no known tool. One that lists its votes gives a row for each. `annotators` is the setting."""
    head = records.head
    lists = {key: each for record in head for key, each in record.items() if _length(each)}
    given = [names.name_key(name) for name in annotators]
    nested = [
        k for k, v in lists.items() if is_list_of_objects(v) and names.named(v[0], (*names.ANNOTATOR, *given))
    ]
    people = names.named(lists, (*given, *PEOPLE))
    # A list of `annotators` gives a column of one `annotator` each, unless the user named the list.
    singular = people and (people[0] if names.name_key(people[0]) in given else people[0].removesuffix("s"))
    if nested:
        keys = _vote_keys(records.read(), nested[0])
        sheet = records.table(lambda record: _nested_votes(record, nested[0], keys))
    elif people:
        beside = [key for key in lists if all(_length(r.get(key)) == _length(r.get(people[0])) for r in head)]
        beside += names.named(lists, names.LABEL)
        sheet = records.table(lambda record: _parallel_votes(record, people[0], str(singular), beside))
    else:
        sheet = records.table(lambda record: [record])
    if KEY in sheet.rows.columns and not names.named(sheet.columns, names.ITEM):
        return replace(sheet, rows=sheet.rows.rename({KEY: "item_id"}))
    return sheet


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list) else 0


def _vote_keys(records: Iterable[JsonObject], key: str) -> set[str]:
    lists = (record[key] for record in records if is_list_of_objects(record.get(key)))
    return {name for votes in lists for vote in votes for name in vote} - {"id"}


def _nested_votes(record: JsonObject, key: str, vote_keys: set[str]) -> Iterator[JsonObject]:
    # The item's own label is not a vote, even where a vote lacks one, and a vote's own id is not the item's.
    item = {f"item_{name}" if name in vote_keys else name: v for name, v in record.items() if name != key}
    for vote in record.get(key) or [{}]:
        yield item | {"vote_id" if name == "id" else name: value for name, value in vote.items()}


def _parallel_votes(
    record: JsonObject, people: str, singular: str, beside: list[str]
) -> Iterator[JsonObject]:
    annotators = record.get(people) or []
    lists = {key: parallel(annotators, record.get(key) or []) for key in beside}
    lists[singular] = lists.pop(people)
    item = {key: value for key, value in record.items() if key not in beside}
    for index in range(len(annotators)):
        yield item | {key: values[index] for key, values in lists.items()}


def kind_of(value: Any) -> Kind:
    """What an answer's JSON shows of its question."""
    if is_list_of_objects(value):
        return "spans" if is_span(value[0]) else "regions"
    return "tags" if isinstance(value, list) and value else "choice"
