"""What machines wrote, parted into their answers and how sure they say that they were."""

from dataclasses import replace

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.answers import answer_in
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.cleaning.votes import SheetVotes
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import Column
from annomap_assets.ingest.spelling import (
    NO_ANSWER,
    clean,
    converted,
    label_key,
    number,
    stated,
    without_reasoning,
)

# The greedy start finds the last, which is after any reasoning.
_CONFIDENCE = (
    r"""(?is)^.*\bconfidence(?:[ _](?:score|level))?[*"' ]*[:=>][*"' ]*"""
    r"(\d+(?:\.\d+)?%?|(?:very )?(?:low|high)|medium)"
)
_WORDS = {"very low": 1.0, "low": 2.0, "medium": 3.0, "high": 4.0, "very high": 5.0}
_BLANKS = ("na", "n/a", "nan", "null", "none")


def without_thoughts(votes: SheetVotes) -> SheetVotes:
    """Language models may themselves be the annotators."""
    if not votes.label.names.str.contains("</|<think>|```").any():
        return votes
    labels = votes.label.names.map_elements(without_reasoning, pl.String).replace(NO_ANSWER, "null")
    return replace(votes, label=votes.label.renamed(labels))


def answers_alone(votes: SheetVotes, roles: Roles, labels: LabelReader) -> tuple[SheetVotes, Roles]:
    """`votes` are those of the machines among the annotators."""

    def answer(cell: str) -> str:
        found = answer_in(cell, labels.is_label, roles.layout.labels).strip() or cell
        return f"no answer: {found}" if labels.is_missing_code(found) else found

    def without_codes(column: Column) -> Column:
        codes = list(filter(labels.is_missing_code, column.cells.drop_nulls().unique()))
        return replace(column, read=column.cells.replace(codes, None)) if codes else column

    if len(votes.row):
        own = pl.Series(list(votes.label_counts()))  # The names are those of the people's votes too.
        answers = votes.label.names.replace(own, converted(own, answer))
        votes = replace(votes, label=votes.label.renamed(answers))
    machines = {
        name: each and replace(each, read=converted(clean(each.cells), answer))
        for name, each in roles.machines.items()
    }
    references = {  # A gold score has a scale of its own.
        kind: column if kind == "gold" and roles.settings.gold_cut else without_codes(column)
        for kind, column in roles.references.items()
    }
    confidences = _stated_confidences(roles) | roles.confidences
    return votes, replace(roles, machines=machines, confidences=confidences, references=references)


def _stated_confidences(roles: Roles) -> dict[str, Column]:
    """Those that a machine wrote beside its answer, in the same cell."""
    found = {}
    for name, own in roles.machines.items() if not roles.settings.confidence else ():
        column = own or Column(roles.votes, roles.layout.labels[0])
        if column.cells.str.contains("(?i)confidence").any():
            found[name] = replace(column, read=column.cells.str.extract(_CONFIDENCE))
    return found


def read_confidences(column: Column, rows: np.ndarray, notes: Notes | None) -> pl.Series:
    """Numbers, percentages or words such as "high". `rows` are the places of the votes in the sheet.

    A column that nobody asked for must not stop the reading: with `notes`, its bad cells are noted and left
    out, and so is all of it if they are many.
    """
    cells = stated(column.cells.gather(rows))
    distinct = [
        each for each in cells.drop_nulls().unique(maintain_order=True) if label_key(each) not in _BLANKS
    ]
    scales = _scales(distinct)
    values = max(scales, key=lambda scale: cells.is_in(list(scale)).sum())
    unread = [cell for cell in distinct if cell not in values]
    if notes is not None:
        count = int(cells.is_in(unread).sum())
        if 5 * count > cells.count():
            count, values = cells.count(), {}
        notes.add("unread_confidence", count, map(quote, unread[:EXAMPLES]))
    elif unread:
        place = column.table.sheet.place(rows[(cells == unread[0]).arg_true()[0]])
        is_readable = any(unread[0] in scale for scale in scales)
        fault = f"cannot be ranked beside {quote(next(iter(values)))}" if is_readable else "is not a number"
        raise AnnomapError(
            f"{place}: the confidence {quote(unread[0])} {fault}.\n"
            'Write all of them in one way, such as 0.85, 85% or "high", or leave the cell empty.'
        )
    return cells.replace_strict(values, default=None, return_dtype=pl.Float64).alias("confidence")


def _scales(cells: list[str]) -> list[dict[str, float]]:
    """The sets of cells that can be ranked together, with their values: as shares, as points and as words."""
    amounts = {cell: float(found) for cell in cells if (found := number(cell.removesuffix("%"))) is not None}
    points = {cell: amount for cell, amount in amounts.items() if not cell.endswith("%")}
    percentages = {cell: amount for cell, amount in amounts.items() if cell not in points}
    shares = {cell: amount / 100 for cell, amount in percentages.items()}
    shares |= {cell: amount for cell, amount in points.items() if 0 <= amount <= 1}
    if above_one := [amount for amount in points.values() if amount > 1]:
        if all(map(float.is_integer, above_one)):  # Beside 85 and 90, a 0.9 may well mean 90.
            points = {cell: amount for cell, amount in points.items() if not 0 < amount < 1}
        if np.median(above_one) > 10 and max(above_one) <= 100:
            points |= percentages
    return [shares, points, {cell: _WORDS[key] for cell in cells if (key := label_key(cell)) in _WORDS}]
