"""One row per annotator and one column per item, as surveys and reliability matrices have it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import label_key, number

ITEM, TEXT, LABEL = "item_id", "text", "label"
_SAMPLE_ROWS = 500
_NO_ANSWER = frozenset(("", "na", "nan", "n/a", "null", "-99"))
_CONSENT = re.compile(r"yes\b.*|.*\b(i agree|consent|accept)\b.*|true")


def sharing_answers(sheet: Sheet, headings: Mapping[str, str]) -> list[str]:
    """The largest group of these columns that draw on one set of answers. Names, ages and remarks do not."""
    answers = {column: _answers(sheet.rows[column]) for column in headings}
    holders = Counter(chain(*answers.values()))
    groups: list[tuple[set[str], list[str]]] = []
    for column, counts in answers.items():
        shared = {key for key in counts if holders[key] > 1}
        if shared and 2 * sum(counts[key] for key in shared) >= counts.total():
            linked = [group for group in groups if group[0] & shared]
            groups = [group for group in groups if not group[0] & shared]
            groups.append(
                (shared.union(*(keys for keys, _ in linked)), [*chain(*(each for _, each in linked)), column])
            )
    main = max((set(columns) for _, columns in groups), key=len, default=set[str]())
    numeric = [column for column, counts in answers.items() if counts and None not in map(number, counts)]
    main.update(*(grid for grid in _grids(numeric, headings) if not main or main.intersection(grid)))
    # An item on which all agree may share its answer with no other.
    forms = {_form(headings[column]) for column in main or headings}
    for column, counts in answers.items():
        if len(counts) < 2 and _form(headings[column]) in forms and not any(map(_CONSENT.fullmatch, counts)):
            main.add(column)
    return [column for column in headings if column in main]


def _grids(columns: list[str], headings: Mapping[str, str]) -> list[list[str]]:
    """Sliders seldom share an answer, but they share their question: at a heading's start or end, or as Q1 in Q1_2."""
    grids: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for column in columns:
        parts = re.split(r" [-–—] | \[", re.sub(r"\d+", "0", headings[column]))
        for key in enumerate((parts[0], parts[-1], re.sub(r"_\d+$", "_", column))):
            grids[key].append(column)
    return [grid for grid in grids.values() if len(grid) > 1]


def _answers(cells: pl.Series) -> Counter[str]:
    keys = Counter[str]()
    for cell, count in Counter(cells.drop_nulls().head(_SAMPLE_ROWS)).items():
        keys[label_key(cell)] += count
    return Counter({key: count for key, count in keys.items() if key not in _NO_ANSWER})


def _form(heading: str) -> str:
    return "a sentence" if names.is_sentence(heading) else re.sub(r"\d+", "0", heading)


def stack_items(
    sheet: Sheet, columns: list[str], worded: Mapping[str, str], *, keep_blanks: bool
) -> tuple[Sheet, list[str]]:
    """A row per vote, with ITEM and LABEL. And its columns of texts: TEXT, if the headings are sentences."""
    headings = {column: worded.get(column, column) for column in columns}
    rest = sheet.rows.drop(*headings, ITEM, TEXT, LABEL, strict=False)
    cells = pl.concat([sheet.rows[column].alias(LABEL) for column in headings])
    places = np.arange(len(cells)) if keep_blanks else np.flatnonzero(cells.is_not_null().to_numpy())
    places = places[np.argsort(places % rest.height, kind="stable")]
    about = {ITEM: list(headings)}
    if 2 * sum(map(names.is_sentence, headings.values())) > len(headings):
        about[TEXT] = _own_parts(list(headings.values()))
    items = pl.DataFrame(about)[places // rest.height]
    rows = rest[places % rest.height].with_columns(*items, cells.gather(places))
    return replace(sheet, rows=rows, shape="one row per annotator"), items.columns[1:]


def _own_parts(headings: list[str]) -> list[str]:
    """Without the question that a grid repeats in each heading: `Question [text]`, or `Question - text`."""
    for pattern in (
        r"(?P<question>.*?) \[(?P<text>.+)\]",
        r"(?P<question>.+?) - (?P<text>.+)",
        r"(?P<text>.+) - (?P<question>.+)",
    ):
        matches = [match for heading in headings if (match := re.fullmatch(pattern, heading, re.DOTALL))]
        if len(matches) == len(headings) > 1 and len({match["question"] for match in matches}) == 1:
            return [match["text"] for match in matches]
    return headings
