"""Columns of machines' output and reference labels, with all but the labels taken out before they are read."""

from dataclasses import replace

import polars as pl

from annomap_assets.ingest.cleaning.answers import answer_in
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.cleaning.votes import SheetVotes
from annomap_assets.ingest.detection.columns import Column
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.spelling import NO_ANSWER, clean, without_reasoning

# The greedy start finds the last, which is after any reasoning.
_CONFIDENCE = (
    r"""(?is)^.*\bconfidence(?:[ _](?:score|level))?[*"' ]*[:=>][*"' ]*"""
    r"(\d+(?:\.\d+)?%?|(?:very )?(?:low|high)|medium)"
)


def without_thoughts(votes: SheetVotes) -> SheetVotes:
    """Language models may themselves be the annotators."""
    if not votes.label.names.str.contains("</|<think>|```").any():
        return votes
    labels = votes.label.names.map_elements(without_reasoning, pl.String).replace(NO_ANSWER, "null")
    return replace(votes, label=votes.label.renamed(labels))


def answers_alone(votes: SheetVotes, roles: Roles, labels: LabelReader) -> tuple[SheetVotes, Roles]:
    """`votes` are those of the machines among the annotators."""

    def answers(cells: pl.Series) -> pl.Series:
        cells, found = clean(cells), {}
        for cell in cells.drop_nulls().unique():
            answer = answer_in(cell, labels.is_label, roles.layout.labels).strip() or cell
            found[cell] = f"no answer: {answer}" if labels.is_missing_code(answer) else answer
        return cells.replace_strict(found, default=None, return_dtype=pl.String)

    def without_codes(column: Column) -> Column:
        codes = list(filter(labels.is_missing_code, column.cells.drop_nulls().unique()))
        return replace(column, read=column.cells.replace(codes, None)) if codes else column

    if len(votes.row):
        own = pl.Series(list(votes.label_counts()))  # The names are those of the people's votes too.
        votes = replace(votes, label=votes.label.renamed(votes.label.names.replace(own, answers(own))))
    return votes, replace(
        roles,
        machines={
            name: each and replace(each, read=answers(each.cells)) for name, each in roles.machines.items()
        },
        confidences=_stated_confidences(roles) | roles.confidences,
        references={  # A gold score has a scale of its own.
            kind: column if kind == "gold" and roles.settings.gold_cut else without_codes(column)
            for kind, column in roles.references.items()
        },
    )


def _stated_confidences(roles: Roles) -> dict[str, Column]:
    """Those that a machine wrote beside its answer, in the same cell."""
    found = {}
    for name, own in roles.machines.items() if not roles.settings.confidence else ():
        column = own or Column(roles.votes, roles.layout.labels[0])
        if column.cells.str.contains("(?i)confidence").any():
            found[name] = replace(column, read=column.cells.str.extract(_CONFIDENCE))
    return found
