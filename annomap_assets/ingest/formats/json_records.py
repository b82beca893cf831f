"""JSON and JSON Lines as records, and nested records as a table."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits, names
from annomap_assets.ingest.formats.opening import SourceFile
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import ROW, Sheet

JsonObject = dict[str, Any]
KEY = "\0key"  # where a file is one object keyed by item
HEAD_RECORDS = 1_000
_BATCH_ROWS = 20_000
_LONGEST_FIRST_LINE = 64 * limits.TEXT_CHARACTERS
_SPACE = re.compile(r"\s*")


class MalformedRecord(Exception):
    """What is wrong with a record. The caller knows where it is."""


@dataclass(frozen=True)
class JsonRecords:
    """A file's objects. Those of JSON Lines are read as they are needed, so a large file fits in memory."""

    path: Path
    format: str
    read: Callable[[], Iterable[JsonObject]]
    locate: Callable[[int], str]
    orders: Mapping[str, list[str]] = field(default_factory=dict)

    @cached_property
    def head(self) -> list[JsonObject]:
        return list(islice(self.read(), HEAD_RECORDS))

    def have(self, *keys: str) -> bool:
        """Whether one of the first records has all these keys."""
        return any(all(key in record for key in keys) for record in self.head)

    def table(self, rows_of: Callable[[JsonObject], Iterable[JsonObject]], tool: str | None = None) -> Sheet:
        """The rows that each record gives, with nested objects spread over columns such as `meta.source`."""
        schema: dict[str, Any] = {ROW: pl.UInt32}
        frames, batch = [], []
        for index, record in enumerate(self.read()):
            try:
                rows = [dict(_cells(row)) | {ROW: index} for row in rows_of(record)]
            except MalformedRecord as error:
                raise AnnomapError(f"{self.locate(index)}: {error}.\nCorrect that record.") from error
            except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
                raise AnnomapError(
                    f"{self.locate(index)}: this is not laid out as {tool or 'the other'} records are.\n"
                    "Correct that record, or export the file again."
                ) from error
            schema |= {name: pl.String for row in rows for name in row if name not in schema}
            limits.check_columns(self.path.name, len(schema) - 1)
            batch += rows
            if len(batch) >= _BATCH_ROWS:
                frames.append(pl.DataFrame(batch, schema))
                batch = []
        table = pl.concat([*frames, pl.DataFrame(batch, schema)], how="diagonal")
        return Sheet(table, self.path, self.format, self.locate, orders=self.orders)


def _cells(row: JsonObject, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, str | None]]:
    if depth > limits.NESTING:
        raise MalformedRecord(f"it is nested deeper than the limit of {limits.NESTING} levels")
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.", depth + 1)
        else:
            yield _encodable(prefix + key), _cell(value)


def _cell(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, list | bool):
        return _encodable(json.dumps(value, ensure_ascii=False, default=str))
    return _encodable(str(value)) or None


def _encodable(text: str) -> str:
    """A text cut in the middle of an emoji holds half a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def read_json(source: SourceFile) -> JsonRecords:
    """A file with a record on each line is streamed. Any other is parsed whole, and has a lower limit."""
    with source.open_text() as file:
        first, rest = file.readline(_LONGEST_FIRST_LINE), file.read(1_000)
    is_lines = first.lstrip()[:1] + first.rstrip()[-1:] == "{}" and rest.lstrip().startswith("{")
    limits.check_size(source.name, source.size, limits.TABLE_BYTES if is_lines else limits.DOCUMENT_BYTES)

    def values() -> Iterator[tuple[int, Any]]:
        with source.open_text() as file:
            for line, text in enumerate(file if is_lines else [file.read()], 1):
                yield from _decode(source.name, text.rstrip(), line)

    whole = [] if is_lines else list(values())
    unwrapped = _unwrap(whole[0][1], source.options.expected) if len(whole) == 1 else None

    def numbered() -> Iterable[tuple[int, Any]]:
        return enumerate(unwrapped, 1) if unwrapped is not None else whole or values()

    def locate(index: int) -> str:
        unit = "line" if unwrapped is None else "record"
        return f"{source.name}, {unit} {next(islice(numbered(), index, None))[0]}"

    def read() -> Iterator[JsonObject]:
        for index, (_, value) in enumerate(numbered()):
            if not isinstance(value, dict):
                raise AnnomapError(f'{locate(index)}: a record must be an object, such as {{"id": 1, …}}.')
            yield value

    return JsonRecords(source.path, "JSON Lines" if unwrapped is None else "JSON", read, locate)


def _decode(name: str, text: str, line: int) -> Iterator[tuple[int, Any]]:
    """Each value in a text that starts on this line of the file, with its own line."""
    at = end = 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            value, end = _DECODER.raw_decode(text, at)
            yield line, value
    except json.JSONDecodeError as error:
        line += text.count("\n", at, error.pos)
        raise AnnomapError(
            f"{name}, line {line}, column {error.colno}: this is not valid JSON "
            f"({error.msg.removesuffix(' at')}: {quote(text[error.pos : error.pos + 1] or 'the end')}).\n"
            "JSON allows no comments, single quotes or trailing commas. If the file was cut short, copy it again."
        ) from error
    except (MalformedRecord, RecursionError) as error:
        too_deep = f"it passes the limit of {limits.NESTING} levels of nesting"
        fault = too_deep if isinstance(error, RecursionError) else error
        raise AnnomapError(f"{name}, from line {line}: {fault}.\nCorrect the file.") from error


def _object(pairs: list[tuple[str, Any]]) -> JsonObject:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise MalformedRecord(f"an object has the key {quote(repeated)} twice")
    return record


# Numbers stay as they were written, since 1.10 and 1.1 may be two ids.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_object
)


def _unwrap(document: Any, expected: Sequence[str]) -> list[Any] | None:
    """The records of a whole-file document, or None if it is itself one record."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    parts = list(document.values())
    has_names = any(names.name_key(key) in names.KNOWN for key in document)
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:
        return _split_records(document)
    if "data_row" in document:  # a Labelbox export of one item, whose parts are all objects
        return None
    are_ids = len(parts) > 1 and not (has_names or document.keys() & expected)
    if are_ids and all(isinstance(part, str | bool | None) for part in parts):
        return [{KEY: key, "label": label} for key, label in document.items()]
    if parts and all(isinstance(part, dict) for part in parts):
        if has_names:  # pandas' default: a column, then a row number
            return [{name: part.get(row) for name, part in document.items()} for row in parts[0]]
        return [{KEY: key, **record} for key, record in document.items()]
    if len(parts) > 1 and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    lists = [part for part in parts if is_list_of_objects(part)]
    is_item = names.named(document, names.ITEM + names.TEXT)
    return lists[0] if len(lists) == 1 and not is_item else None


def _split_records(document: JsonObject) -> list[Any] | None:
    """pandas' orient="split". Its index is the item, unless it only numbers the rows."""
    with suppress(TypeError, ValueError):
        records = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        index = document.get("index") or []
        if index == list(map(str, range(len(index)))):
            return records
        return [{KEY: key, **record} for key, record in zip(index, records, strict=True)]
    return None


def is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value)
