"""The tables of a dataset of spans. An answer's `label` is its spans as JSON, and `classes` are their labels."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

import polars as pl

from annomap_assets.analysis.spans.marks import NOTHING, as_json, from_json
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.cells import EMPTY
from annomap_assets.ingest.cleaning.coding import Coded
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.dataset import counted_once, empty_is_answer, tables_of
from annomap_assets.ingest.cleaning.labels import LabelReader, class_frame
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.cleaning.references import Reader, ReferenceReader
from annomap_assets.ingest.cleaning.votes import SheetVotes, stack
from annomap_assets.ingest.messages import quote_all
from annomap_assets.ingest.sheet import Column
from annomap_assets.ingest.spans.cells import SpanReader, row_per_span
from annomap_assets.ingest.spans.reviews import reviewed
from annomap_assets.ingest.spelling import clean
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.votes import CLASSES

# These write every text for every user, and an empty list where the user never came.
_LIST_EVERYTHING = ("doccano", "brat")
# Nobody who reads them passes over this many texts in a row in which others found spans.
_UNSEEN_RUN = 15


class _AlreadyRead(ReferenceReader):
    def _reader(self, cells: Collection[str]) -> Reader:
        return str

    def _reviewed_class(self, cell: str) -> str:
        return cell


def span_tables(job: Cleaning) -> dict[Table, pl.DataFrame]:
    roles, notes, sheet, layout = job.roles, job.notes, job.roles.votes.sheet, job.roles.layout
    spans, with_empty = SpanReader(job), empty_is_answer(roles, notes, holds_lists=True)
    singles = row_per_span(sheet, layout.labels[0]) if len(layout.labels) == 1 else None
    for slot, name in enumerate(layout.labels):
        who = clean(sheet.rows[layout.annotators[slot]]) if layout.annotators else [name] * sheet.rows.height
        is_machine = [each in roles.machines for each in who]
        sheet = sheet.with_columns(spans.read(Column(roles.votes, name, singles), is_machine))
    cells, _ = stack(sheet, layout, job.index.coded, notes, with_empty=with_empty)
    cells = replace(cells, label=cells.label.renamed(cells.label.names.replace(EMPTY, NOTHING)))
    cells = cells if singles is None else _gathered(cells)
    is_machine_vote = cells.annotator.is_in(list(roles.machines))
    votes = _seen(cells.take(~is_machine_vote), roles.settings.label_map, notes)
    references = {kind: replace(column, read=spans.read(column)) for kind, column in roles.references.items()}
    answers = chain(votes.label_counts(), *(each.cells.drop_nulls() for each in references.values()))
    if not (labels := sorted({label for cell in answers for *_, label in from_json(cell)})):
        raise AnnomapError(
            f"{sheet.name}: nobody has marked a span under {quote_all(layout.labels)}.\n"
            "Check --label, or export the file again once there are spans."
        )
    spans.spellings = {key: label for key, label in spans.spellings.items() if label in labels}
    reviews = [reviewed(column, spans) for column in roles.reviews]
    machines = {
        name: column and replace(column, read=spans.read(column, [True] * len(column.cells)))
        for name, column in roles.machines.items()
    }
    job = replace(job, roles=replace(roles, references=references, reviews=reviews, machines=machines))
    reader = _AlreadyRead(job, LabelReader(roles.settings, {}, notes), [])
    found = tables_of(counted_once(votes, job), cells.take(is_machine_vote), reader)
    return found | {CLASSES: class_frame(labels)}


def _gathered(rows: SheetVotes) -> SheetVotes:
    """One vote from all the rows of an annotator on an item."""
    groups = rows.frame().with_row_index().group_by("item_id", "annotator_id").agg(pl.min("index"), "label")
    cells = [as_json(span for cell in each for span in from_json(cell)) for each in groups["label"]]
    return replace(rows.take(groups["index"].to_numpy()), label=Coded.of(pl.Series(cells, dtype=pl.String)))


def _seen(votes: SheetVotes, label_map: dict[str, str], notes: Notes) -> SheetVotes:
    """Without the empty answers that stand for a text which the annotator never saw."""
    export, frame = votes.sheet.export, votes.frame().with_columns(is_empty=pl.col("label") == NOTHING)
    is_empty = pl.col("is_empty")
    if "" in label_map:
        notes.mapped.add(EMPTY)
        unseen = frame["is_empty"].to_numpy() & (not label_map[""])
        notes.add("blank_label", int(unseen.sum()))
        return votes.take(~unseen)
    if not (export and export.tool in _LIST_EVERYTHING):
        return votes
    frame = frame.with_columns(
        run=(~is_empty).cum_sum().over("annotator_id"), is_marked=(~is_empty).any().over("item_id")
    )
    is_unseen = is_empty & ((is_empty & pl.col("is_marked")).sum().over("annotator_id", "run") >= _UNSEEN_RUN)
    unseen = frame.select(is_unseen).to_series().to_numpy()
    notes.add("unseen_texts", int(unseen.sum()))
    return votes.take(~unseen)
