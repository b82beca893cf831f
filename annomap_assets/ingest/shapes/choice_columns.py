"""One question spread over a column per choice, each of which is true or filled where it was chosen."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress

import polars as pl

from annomap_assets.ingest.sheet import Kind, Sheet
from annomap_assets.ingest.spelling import converted, label_key, number, plain_key

_TICKED = frozenset(("true", "1", "x", "on", "yes", "y", "✓", "✔", "checked", "selected"))
_UNTICKED = frozenset(("false", "0", "off", "no", "n", "", "unchecked", "nan", "na", "-99"))
_SAMPLE_ROWS = 5_000
_QUESTION_AND_CHOICE = (
    r"(.+?)___(.+)",
    r"(.+?) \(choice=(.+)\)",
    r"(.+?) ?\[(.+)\]",
    r"(.+)[.:] ?([^.:]+)",
    r"([^_]+)_(.+)",
)

Choices = dict[str, str]
"""The choice that each of a question's columns stands for."""


def is_choice(sheet: Sheet, column: str, choice: str) -> bool:
    """Whether a column only says if the choice was made. A few misspelt cells must not hide one."""
    counts = sheet.rows[column].head(_SAMPLE_ROWS).drop_nulls().alias("cell").value_counts().rows()
    usual = {*_TICKED, *_UNTICKED, label_key(choice)}
    others = {cell: count for cell, count in counts if plain_key(cell) not in usual}
    are_few = 4 * sum(others.values()) <= sum(count for _, count in counts)
    return are_few and all(number(cell) is None for cell in others)


def choice_groups(sheet: Sheet, columns: Sequence[str]) -> dict[str, Choices]:
    """The questions that names such as `mood.happy`, `mood_happy` and `mood [happy]` spell out."""
    groups: defaultdict[str, Choices] = defaultdict(dict)
    for column in columns:
        # A browser gives the value "on" to a button that has none of its own.
        name = re.sub(r"(?i)\.on$", "", column)
        matches = (re.fullmatch(pattern, name) for pattern in _QUESTION_AND_CHOICE)
        if (match := next(filter(None, matches), None)) and is_choice(sheet, column, match[2]):
            groups[match[1]][column] = match[2]
    return {question: choices for question, choices in groups.items() if len(choices) > 1}


def ticks(sheet: Sheet, choices: Choices) -> pl.DataFrame:
    """Whether each row chose each choice."""
    columns = []
    for column, choice in choices.items():
        keys = converted(sheet.rows[column], plain_key)
        # Under `q.0` or `q.no`, a 0 or "no" is the choice itself, unless other cells say "true".
        unticked = _UNTICKED if keys.is_in(_TICKED).any() else _UNTICKED - {label_key(choice)}
        columns.append(~keys.is_in(unticked).fill_null(True))
    return pl.DataFrame(columns)


def ticked(sheet: Sheet, choices: Choices) -> list[list[str]]:
    """The choices of each row."""
    return [list(compress(choices.values(), row)) for row in ticks(sheet, choices).iter_rows()]


def fold_choices(sheet: Sheet, groups: Mapping[str, Choices]) -> tuple[Sheet, dict[str, Kind]]:
    """With a column for each question, which holds its choice or a list of several, and those questions' kinds."""
    kinds: dict[str, Kind] = {}
    for question, choices in groups.items():
        chosen = ticked(sheet, choices)
        cells = [
            json.dumps(each, ensure_ascii=False) if len(each) > 1 else next(iter(each), None)
            for each in chosen
        ]
        sheet = sheet.with_columns(pl.Series(question, cells, pl.String))
        kinds[question] = "tags" if any(len(each) > 1 for each in chosen) else "choice"
    return sheet, kinds


def with_questions(sheet: Sheet, answers: Sequence[str]) -> tuple[Sheet, list[str], dict[str, Kind]]:
    """A form's answer columns as questions. Those of a question's choices stay in the sheet."""
    groups = {
        question: choices
        for question, choices in choice_groups(sheet, answers).items()
        if question not in sheet.columns and not _are_questions(question, choices)
    }
    sheet, kinds = fold_choices(sheet, groups)
    folded = {column: question for question, choices in groups.items() for column in choices}
    return sheet, list(dict.fromkeys(folded.get(column, column) for column in answers)), kinds


def _are_questions(question: str, choices: Choices) -> bool:
    """`Answer.rude` and `Answer.spam` are two yes-or-no questions, unlike `Answer.rude.on`."""
    return "." not in question and not all(column.lower().endswith(".on") for column in choices)
