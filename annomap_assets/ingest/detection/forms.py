"""Forms that were never filled in, whose tick boxes are exported as if nothing applied."""

import re
from collections.abc import Sequence

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.shapes.choice_columns import choice_groups, ticks
from annomap_assets.ingest.shapes.literals import EMPTY_SETS
from annomap_assets.ingest.sheet import ROW, Sheet
from annomap_assets.ingest.spelling import clean, converted, label_key
from annomap_assets.project.datasets import DatasetSettings

# REDCap's `form_complete` and `Complete?`, Qualtrics' `Finished`, and the like.
_STATUS = re.compile(
    r"(.*complete|(is|has)?(completed|finished|submitted|done)|(form|completion|survey)?status)\??"
)
_UNDONE = frozenset(
    (
        "0",
        "false",
        "no",
        "n",
        "incomplete",
        "notcomplete",
        "notcompleted",
        "notstarted",
        "unstarted",
        "unopened",
    )
) | {"notopened", "unfinished", "partial", "inprogress", "pending", "todo", ""}
_DONE = frozenset(
    ("1", "2", "true", "yes", "y", "unverified", "complete", "completed", "finished", "submitted", "done")
)


def status_columns(sheet: Sheet) -> list[str]:
    """Those that say whether each row's form was completed."""
    named = (column for column in sheet.columns if _STATUS.fullmatch(names.name_key(column)))
    found = [column for column in named if set(_statuses(sheet.rows[column])) <= _UNDONE | _DONE]
    # Qualtrics' own `Status` is 0 for every real response.
    return [column for column in found if not (sheet.export and names.name_key(column) == "status")]


def _statuses(cells: pl.Series) -> pl.Series:
    return converted(cells, lambda cell: names.name_key(label_key(cell))).fill_null("")


def filled_forms(votes: Sheet, given: Sheet, labels: Sequence[str], settings: DatasetSettings) -> Sheet:
    """Without the rows in which nothing is ticked because nobody filled in the form. `given` is before reshaping.

    A tick counts whatever the status, which people often forget to set.
    """
    if len(labels) > 1:
        return votes
    (label,), cells = labels, clean(votes.rows[labels[0]])
    offered = [
        column for column in given.columns if settings.present or "___" in column or "(choice=" in column
    ]
    groups = choice_groups(given, offered)
    boxes = [given.column(tag, "--tag") for tag in settings.tag] or list(groups.get(label, ()))
    if siblings := next((each for each in groups.values() if label in each and not settings.tag), None):
        boxes = list(siblings)
        is_empty = ticks(votes, siblings).sum_horizontal() == 0
    elif settings.present or settings.label_map.get(""):
        is_empty = cells.is_in(EMPTY_SETS).fill_null(True)
    else:
        return votes
    unfilled = _unfilled(given, boxes or [label])
    is_left_out = is_empty & votes.rows[ROW].is_in(given.rows[ROW].filter(unfilled).implode())
    return votes.filter(pl.lit(~is_left_out)).noting("unfilled_form", int(is_left_out.sum()))


def _unfilled(sheet: Sheet, boxes: Sequence[str]) -> pl.Series:
    unfilled = pl.repeat(False, sheet.rows.height, eager=True)
    if len(boxes) > 1:
        is_written = pl.DataFrame([clean(sheet.rows[column]).is_not_null() for column in boxes]).to_numpy()
        is_ticked = ticks(sheet, {column: column for column in boxes}).to_numpy()
        # Where a row of zeros says that nothing applies, a row of blanks is a form that was not seen.
        if (is_written & ~is_ticked).all(axis=1).any():
            unfilled = pl.Series(is_written.sum(axis=1) == 0)
    # Each of a project's forms ends in a status of its own.
    found = [column for column in status_columns(sheet) if column not in boxes]
    start = sheet.columns.index(boxes[0]) if boxes[0] in sheet.columns else 0
    for column in ([each for each in found if sheet.columns.index(each) > start] or found[::-1])[:1]:
        is_undone = _statuses(sheet.rows[column]).is_in(list(_UNDONE))
        if not is_undone.all():  # Else nobody keeps it.
            unfilled |= is_undone
    return unfilled
