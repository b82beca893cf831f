"""Tables whose cells hold lists or objects of votes, as when nested records are saved as CSV."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords, is_list_of_objects
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.shapes.nested import PEOPLE
from annomap_assets.ingest.sheet import ROW, Sheet

_SAMPLE_ROWS = 200


def as_records(sheet: Sheet, annotators: Sequence[str]) -> JsonRecords | None:
    """The nested records that the rows were. None unless the annotators are inside the cells."""
    sample = {column: sheet.rows[column].head(_SAMPLE_ROWS).drop_nulls() for column in sheet.columns}
    given = tuple(map(names.name_key, annotators))
    people = names.named(sample, (*given, *PEOPLE))
    packed = [column for column, cells in sample.items() if len(cells) and None not in map(_parsed, cells)]
    parsers: dict[str, Callable[[str], Any]] = dict.fromkeys(packed, _parsed)
    if people and people[0] not in packed:
        parsers = _splitters(sample, people[0])
    elif not people and not any(_holds_votes(column, sample[column], given) for column in packed):
        return None
    if not parsers:
        return None

    def read() -> Iterator[JsonObject]:
        for index, row in enumerate(
            sheet.rows.select(sheet.rows[c] for c in sheet.columns).iter_rows(named=True)
        ):
            values = {column: row[column] and parse(row[column]) for column, parse in parsers.items()}
            if broken := [column for column, value in values.items() if value is None and row[column]]:
                raise AnnomapError(
                    f"{sheet.place(index)}: {quote(row[broken[0]])} is not a whole list or object, as the other cells "
                    f"of {quote(broken[0])} are.\nCorrect the cell, or export the file as JSON."
                )
            yield row | values

    return JsonRecords(sheet.path, f"{sheet.format} with JSON or lists in cells", read, sheet.place)


def _parsed(cell: str) -> Any:
    return parse_literal(cell.strip())


def _holds_votes(column: str, cells: pl.Series, given: Sequence[str]) -> bool:
    """Whether a column has objects that name an annotator, or that are keyed by annotator."""
    value = next(filter(None, map(_parsed, cells)), None)
    if is_list_of_objects(value):
        return bool(names.named(map(str, next(iter(value or []))), (*given, *names.ANNOTATOR)))
    return isinstance(value, dict) and names.name_key(column).removesuffix("s") in names.LABEL


def _splitters(sample: dict[str, pl.Series], people: str) -> dict[str, Callable[[str], Any]]:
    """`ann,bob` beside `yes,no`. A name with a comma in it is no list, so the labels must pair up."""
    for separator in ",;|":
        counts = {c: cells.str.count_matches(separator, literal=True) for c, cells in sample.items()}
        beside = [column for column in sample if counts[column].equals(counts[people])]
        if counts[people].sum() and len(beside) > 1 and names.name_key(people).endswith("s"):
            texts = names.named(beside, names.TEXT)
            return {column: partial(_split, separator) for column in beside if column not in texts}
    return {}


def _split(separator: str, cell: str) -> list[str]:
    return [part.strip() for part in cell.split(separator)]


def spread_json(sheet: Sheet, columns: Sequence[str], row_of: Callable[..., JsonObject], tool: str) -> Sheet:
    """With the columns that `row_of` makes of these cells of JSON, in their place."""

    def rows_of(cells: JsonObject) -> list[JsonObject]:
        return [row_of(*(cell and json.loads(cell) for cell in cells.values()))]

    packed = pl.DataFrame([sheet.rows[column] for column in columns])
    spread = JsonRecords(sheet.path, sheet.format, lambda: packed.iter_rows(named=True), sheet.place).table(
        rows_of, tool
    )
    return replace(sheet, rows=sheet.rows.drop(columns).with_columns(spread.rows.drop(ROW).get_columns()))
