"""What one cell of labels holds: a label, a number, several labels, or spans."""

from collections.abc import Collection
from typing import Any

from annomap_assets.ingest import limits, names
from annomap_assets.ingest.cleaning.tags import SEPARATORS, split_at, split_tags
from annomap_assets.ingest.messages import BadCell
from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.spelling import label_key, number

EMPTY = "(empty)"  # an empty cell, where the settings make that an answer
SHORT_SCALE = 11  # 0 to 10 is the longest scale on which people are asked for one exact point.


def choices_in(cell: str, alone: Collection[str], *, always_split: bool) -> list[str]:
    """The labels in a cell. `alone` has the keys of labels that are known to be whole.

    Unless the cell is said to hold tags, it is only split if its parts are labels elsewhere, as in `a|b`.
    """
    if (structure := parse_literal(cell)) is not None:
        return _flatten(structure) if structure else []
    if always_split:
        return split_tags(cell, alone)
    for separator in SEPARATORS if number(cell) is None else ():
        pieces = split_at(separator, cell)
        known = [label_key(piece) in alone for piece in pieces]
        if len(pieces) > 1 and (all(known) or (any(known) and separator not in ",\n")):
            return pieces
    return [cell]


def _flatten(value: Any, depth: int = 0) -> list[str]:
    if depth > limits.NESTING:
        raise BadCell(f"is nested deeper than the limit of {limits.NESTING} levels.\nCorrect the file.")
    if isinstance(value, dict):
        kind = next((key for key in names.ANSWER_KEYS if key in value and "start" not in value), None)
        if not kind and not depth and "start" not in value:  # a form's or a language model's answer as JSON
            kind = next(iter(names.named(filter(lambda key: isinstance(key, str), value), names.LABEL)), None)
        if kind == "taxonomy" and isinstance(value[kind], list):
            return [" > ".join(_flatten(path, depth + 1)) for path in value[kind]]
        if kind:
            return _flatten(value[kind], depth + 1)
    elif not isinstance(value, list | set | tuple):
        return [] if value is None else [str(value)]
    elif (
        not (depth and len(value) == 3 and all(str(each).isdigit() for each in list(value)[:2])) or depth > 1
    ):
        return [label for each in value for label in _flatten(each, depth + 1)]
    raise BadCell(
        "holds spans, regions or free text, and is no label for a whole text.\n"
        "If it holds spans in the text, give --spans. Else choose another question with --label."
    )
