"""JSON that maps each annotator to their items' labels, or each item to its annotators'."""

import re
from collections.abc import Iterator
from dataclasses import replace

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.json_records import KEY, JsonObject, JsonRecords, is_list_of_objects
from annomap_assets.ingest.messages import Unclear, quote_all
from annomap_assets.ingest.shapes.nested import PEOPLE
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.project.datasets import DatasetSettings


def from_mapping(records: JsonRecords, settings: DatasetSettings) -> Sheet | None:
    """A row per vote. None for a mapping whose inner keys are the columns of a table."""
    if settings.label or not records.have(KEY):
        return None
    inner = {key for record in records.head for key in record} - {KEY}
    columns = names.KNOWN.union(PEOPLE, map(names.name_key, settings.other_columns))
    values = [value for record in records.head for value in record.values()]
    # A vote may be an object with its label in it.
    others = (value for value in values if isinstance(value, dict) and not names.named(value, names.LABEL))
    if (
        columns.intersection(map(names.name_key, inner))
        or any(others)
        or any(map(is_list_of_objects, values))
    ):
        return None
    rows = settings.rows or _outer_keys(records, inner)
    if rows is None:
        return None
    roles = ("annotator", "item_id") if rows == "annotators" else ("item_id", "annotator")

    def rows_of(record: JsonObject) -> Iterator[JsonObject]:
        for key, label in record.items():
            if key != KEY and label is not None:
                vote = label if isinstance(label, dict) else {"label": label}
                yield vote | {roles[0]: record[KEY], roles[1]: key}

    return replace(records.table(rows_of), shape=f"keyed by {rows.removesuffix('s')}")


def _outer_keys(records: JsonRecords, inner: set[str]) -> str | None:
    """What the outer keys are. None leaves inner keys such as `rater_1` and `rater_final` to detection."""
    outer = [str(record[KEY]) for record in records.head]
    if all(map(names.is_person, outer)) and not any(map(names.is_person, inner)):
        return "annotators"
    pattern = r"(label|annotation|rating|vote|score|reviewer|screener|ann).*"
    pattern += r"|[arc]\d+" if len(inner) <= len(outer) else ""
    voters = [key for key in inner if names.is_person(key) or re.fullmatch(pattern, names.name_key(key))]
    if len(voters) > max(1, len(inner) / 2):
        return None
    likeliest = sorted(("items", "annotators"), reverse=len(outer) >= len(inner))
    raise Unclear(
        f"{records.path.name} maps keys such as {quote_all(outer[:3])} to the labels of keys such as "
        f"{quote_all(sorted(inner)[:3])}.\nSay what the first are, with --rows annotators or --rows items.",
        *({"rows": rows} for rows in likeliest),
    )
