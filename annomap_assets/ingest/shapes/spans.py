"""A cell that lists spans, as each tool writes them."""

import re
from typing import Any, NamedTuple

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.messages import BadCell
from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.sheet import Sheet

_STARTS, _ENDS = ("start", "start_offset", "start_char", "begin"), ("end", "end_offset", "end_char")
_LABELS = ("label", "labels", "choices", "type", "tag", "entity", "entity_group")
_OFFSET = re.compile(r"-?\d{1,12}(\.0)?")
# Label Studio's regions of web pages, dialogues and sound have a start too, which counts no characters.
_NOT_IN_A_TEXT = {"startOffset", "channel", "instant"}
_SAMPLE = 200


class Given(NamedTuple):
    start: int
    end: int
    label: str
    text: str | None = None


def spans_in(cell: str) -> list[Given]:
    entries = parse_literal(cell.strip())
    if not isinstance(entries, list) or not all(map(is_span, entries)):
        raise BadCell(
            "this is not a list of spans in a text, each with a whole number as its start and its end.\n"
            'Write it as [{"start": 0, "end": 4, "label": "ORG"}], or as [] for none. In a table with a row for '
            "each span, fill in both offsets, or leave them and the label empty."
        )
    spans = []
    for entry in entries:
        start, end, labels, text = _parts(entry)
        for label in labels if isinstance(labels, list) and labels else [labels]:
            if isinstance(label, list | dict) or label is None or not str(label).strip():
                raise BadCell(f"the span from {start} to {end} has no label.\nGive it one, or remove it.")
            spans.append(
                Given(int(float(start)), int(float(end)), str(label), text if isinstance(text, str) else None)
            )
    return spans


def _parts(entry: Any) -> tuple[Any, Any, Any, Any]:
    if isinstance(entry, list | tuple) and len(entry) == 3:
        return entry[0], entry[1], entry[2], None
    if not isinstance(entry, dict) or entry.keys() & _NOT_IN_A_TEXT:
        return None, None, None, None
    start, end, label = (
        next((entry[key] for key in keys if entry.get(key) is not None), None)
        for keys in (_STARTS, _ENDS, _LABELS)
    )
    return start, end, label, entry.get("text")


def is_span(entry: Any) -> bool:
    return all(_OFFSET.fullmatch(str(edge)) for edge in _parts(entry)[:2])


def holds_spans(cells: pl.Series) -> bool:
    lists = cells.filter(cells.str.contains(r"^\s*\[\s*[\[{(]")).head(_SAMPLE)
    entries = (parse_literal(cell.strip()) for cell in lists)
    return any(isinstance(each, list) and is_span(each[0]) for each in entries)


def edge_columns(sheet: Sheet) -> list[str]:
    """The start's and the end's, which a table with a row for each span has. Empty unless it has both."""
    start, end = (names.named(sheet.columns, edge) for edge in (names.SPAN_START, names.SPAN_END))
    return [start[0], end[0]] if start and end else []
