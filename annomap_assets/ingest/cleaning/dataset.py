"""From a dataset's columns to its tables. Every format passes through here."""

from dataclasses import replace

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.annotators import (
    attribute_frame,
    note_similar_ids,
    without_excluded,
)
from annomap_assets.ingest.cleaning.cells import EMPTY
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.items import (
    date_frame,
    item_frame,
    note_rounded_ids,
    target_frame,
)
from annomap_assets.ingest.cleaning.labels import LabelReader, check_not_scores, classes_of, note_doubts
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.cleaning.outputs import answers_alone, without_thoughts
from annomap_assets.ingest.cleaning.references import ReferenceReader
from annomap_assets.ingest.cleaning.rounds import round_frame
from annomap_assets.ingest.cleaning.splits import with_split
from annomap_assets.ingest.cleaning.timestamps import moments
from annomap_assets.ingest.cleaning.vectors import embedding_frame
from annomap_assets.ingest.cleaning.votes import SheetVotes, latest, relabel, stack
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.shapes.literals import EMPTY_SETS
from annomap_assets.store.frames import frame_of
from annomap_assets.store.schema import Table
from annomap_assets.store.tables import votes as tables
from annomap_assets.store.tables.studies import PAIRS, RATINGS


def clean_dataset(job: Cleaning, reader_type: type[LabelReader]) -> dict[Table, pl.DataFrame]:
    roles, notes = job.roles, job.notes
    with_empty = empty_is_answer(roles, notes, holds_lists=reader_type.holds_lists)
    cells, empty = stack(roles.votes.sheet, roles.layout, job.index.coded, notes, with_empty=with_empty)
    notes.add("empty_column", len(empty), map(quote, job.pseudonyms(pl.Series(empty, dtype=pl.String))))
    is_machine = cells.annotator.is_in(list(roles.machines))
    votes, labels = _human_votes(cells.take(~is_machine), job, reader_type)
    classes = classes_of(labels, votes.label_counts())
    machine_votes, roles = answers_alone(cells.take(is_machine), roles, labels)
    reader = ReferenceReader(replace(job, roles=roles), labels, classes["label"].to_list())
    return tables_of(votes, machine_votes, reader) | {tables.CLASSES: classes}


def tables_of(
    votes: SheetVotes, machine_votes: SheetVotes, reader: ReferenceReader
) -> dict[Table, pl.DataFrame]:
    """All but the classes, once the people's answers have been read."""
    job = reader.job
    roles, index, notes = job.roles, job.index, job.notes
    votes, excluded = without_excluded(votes, roles.settings.exclude, job.pseudonyms, notes)
    for table in roles.item_tables:
        index.codes(table)  # A table that matches no item is refused, even if no column of it is used.
    machine_labels, answered = reader.machine_labels(machine_votes)
    described = item_frame(index, roles.texts, roles.topic)
    items, unvoted = _by_who_labelled(described, votes, answered, job)
    reviews = reader.reviews(votes.annotator.names).join(items, on="item_id", how="semi")
    notes.add("reviewed", reviews.height)
    about_items = {
        tables.ITEM_TARGETS: target_frame(index, roles.targets),
        tables.REFERENCE_LABELS: reader.reference_labels(reviews),
    }
    times = moments(votes.sheet.rows[roles.time]) if roles.time else None
    notes.add("ambiguous_dates", len(votes.row) if roles.time and times is None else 0)
    voters = votes.annotator.names.gather(np.flatnonzero(np.bincount(votes.annotator.codes)))
    return {
        tables.ITEMS: with_split(items, job),
        tables.UNVOTED_ITEMS: unvoted.select("item_id", "text", "topic", "is_machine_answered"),
        tables.ITEM_EMBEDDINGS: embedding_frame(items["item_id"], job),
        tables.MACHINE_LABELS: machine_labels.sort(tables.MACHINE_LABELS.key),
        tables.ANNOTATIONS: votes.frame(),
        tables.ANNOTATOR_ATTRIBUTES: attribute_frame(roles, voters, job.pseudonyms, notes),
        **{table: _of_items(frame, items, table) for table, frame in about_items.items()},
        tables.REVIEWS: reviews,
        tables.CONTROL_VOTES: reader.control_votes(),
        tables.VOTE_TIMES: _vote_times(votes, times),
        tables.ITEM_DATES: date_frame(index, roles.date, described["topic"], times),
        tables.VOTE_ROUNDS: round_frame(votes, roles, times),
        tables.EXCLUDED_VOTES: excluded.frame(),
        tables.INGEST_NOTES: notes.frame(),
        PAIRS: frame_of(PAIRS),
        RATINGS: frame_of(RATINGS),
    }


def empty_is_answer(roles: Roles, notes: Notes, *, holds_lists: bool) -> bool:
    """An empty cell says that no tag applies, or that there is no span, unless it may be an item that was not seen."""
    sheet, settings = roles.votes.sheet, roles.settings
    if "" in settings.label_map:
        return bool(settings.label_map[""].strip())
    if not holds_lists:
        return False
    if sheet.export:
        return sheet.export.blank_is_answer
    cells = pl.concat([sheet.rows[column].alias("") for column in roles.layout.labels])
    # A file that can write an empty list has a way of its own to say that no tag applies.
    if cells.is_in(EMPTY_SETS).any() or (
        sheet.is_typed and not sheet.shape and cells.str.starts_with("[").any()
    ):
        return False
    if not roles.layout.annotators:
        notes.add("empty_unread", cells.null_count())
    return bool(roles.layout.annotators)


def _human_votes(
    cells: SheetVotes, job: Cleaning, reader_type: type[LabelReader]
) -> tuple[SheetVotes, LabelReader]:
    settings, notes = job.roles.settings, job.notes
    cells = without_thoughts(cells)
    counts = cells.label_counts()
    notes.add("empty_as_absent", 0 if "" in settings.label_map else counts.get(EMPTY, 0))
    if reader_type.finds_classes:
        check_not_scores(counts, settings, cells.sheet.name)
    labels = reader_type(settings, counts, notes)
    votes = relabel(cells, labels.commonest_first, lambda cell: labels.read(cell, counts[cell]))
    if not len(votes.row):
        raise AnnomapError(
            f"{cells.sheet.name} has no human votes under {quote_all(job.roles.layout.labels)}: every label is "
            "blank, skipped or rejected.\nCheck --label, or export the file again once there are votes."
        )
    labels.check_votes(votes.label.names, cells.sheet.name)
    votes = counted_once(votes, job)
    if labels.finds_classes:
        note_doubts(votes.label_counts(), settings, notes)
    return votes, labels


def counted_once(votes: SheetVotes, job: Cleaning) -> SheetVotes:
    """Each annotator's last vote on each item, under the name that is stored."""
    note_similar_ids(votes.annotator.names, job.pseudonyms, job.notes)
    note_rounded_ids(votes.annotator.names, job.notes)
    votes = replace(votes, annotator=votes.annotator.renamed(job.pseudonyms(votes.annotator.names)))
    return latest(votes, job.roles.time, job.notes)


def _vote_times(votes: SheetVotes, times: pl.Series | None) -> pl.DataFrame:
    if times is None:
        return frame_of(tables.VOTE_TIMES)
    return votes.frame().select("item_id", "annotator_id", voted_at=times.gather(votes.row)).drop_nulls()


def _by_who_labelled(
    items: pl.DataFrame, votes: SheetVotes, answered: pl.Series, job: Cleaning
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The items that have a vote, and those that have only a text or machines' answers.

    A question that follows a certain answer to another is not waiting for a vote on the remaining texts.
    """
    notes = job.notes
    counts = np.bincount(votes.item.codes, minlength=items.height)
    rest = items.filter(counts == 0)
    has_label = rest["item_id"].is_in(answered.implode())
    is_kept = has_label | (rest["text"].is_not_null() & (not job.roles.settings.asked_if))
    unvoted = rest.with_columns(is_machine_answered=has_label).filter(is_kept)
    empty = rest.filter(~is_kept)["item_id"]
    notes.add("machine_only_item", int(has_label.sum()))
    notes.add("unlabelled_text", int((is_kept & ~has_label).sum()))
    notes.add("item_without_votes", len(empty), (quote(each, 30) for each in empty.head(EXAMPLES)))
    items = items.filter(counts > 0)
    if counts.max() == 1 < len(np.unique(votes.annotator.codes)):
        notes.add("no_overlap", items.height)
    note_rounded_ids(items["item_id"], notes)
    if items["text"].count():
        lacking = items.filter(pl.col("text").is_null())["item_id"]
        notes.add("missing_text", len(lacking), map(quote, lacking.head(EXAMPLES)))
        notes.add("repeated_text", items["text"].count() - items["text"].drop_nulls().hash().n_unique())
    return items, unvoted


def _of_items(frame: pl.DataFrame, items: pl.DataFrame, table: Table) -> pl.DataFrame:
    return frame.join(items, on="item_id", how="semi").sort(table.key) if frame.height else frame
