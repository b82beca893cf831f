"""Marked stretches of a text. An answer is stored as its spans in JSON, and the classes are their labels."""

import json
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.analysis.spans.marks import as_json, from_json, in_words, unpacked
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.shapes.spans import holds_spans
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spans.dataset import span_tables
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.questions.classes import SHOWN_CLASSES, Inputs, Question, Tables
from annomap_assets.store.tables.spans import FINAL_SPANS, SPAN_CANDIDATES
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS, MACHINE_LABELS, REFERENCE_LABELS, REVIEWS


class Spans(Question):
    alpha = "alpha_unitized"
    inferred_in = FINAL_SPANS
    consensus_reads = (REFERENCE_LABELS, REVIEWS, MACHINE_LABELS)
    answers_with_a_class = False
    how_to_review = (
        'For spans, write "ok" to accept those under label, or "none". To correct them, copy that cell, then delete a '
        'span, change its label or its quoted words, or add one as LABEL "words".'
    )

    def reshaped(self, sheet: Sheet) -> Reshaped:
        label = self.settings.label or _span_columns(sheet, self.settings)
        return sheet, with_columns_named(self.settings, label=label)

    def cleaned(self, job: Cleaning) -> Tables:
        return span_tables(job)

    def queue_and_labels(self, inputs: Inputs) -> tuple[pl.DataFrame, pl.DataFrame]:
        from annomap_assets.analysis.spans.final import queue_frame

        viewers = inputs.read(ANNOTATIONS).group_by("item_id").agg(viewers=pl.len())
        reviews = inputs.read(REVIEWS).filter(pl.col("standing") != "outvoted").unique("item_id")
        outcomes = reviews.select(
            "item_id", outcome=pl.when(standing="tied").then("standing").otherwise("outcome")
        )
        texts = viewers.join(outcomes, on="item_id", how="left").join(
            settled_answers(inputs).drop("label"), on="item_id", how="left"
        )
        items = inputs.read(ITEMS)
        queue = queue_frame(
            texts.join(items, on="item_id"), inputs.read(SPAN_CANDIDATES), inputs.read(FINAL_SPANS)
        )
        return queue, queue.join(items, on="item_id").with_columns(label="spans")

    def described(self, tables: Tables) -> Iterator[tuple[str, str]]:
        counts = unpacked(tables[ANNOTATIONS])["label"].value_counts().sort("label").head(SHOWN_CLASSES)
        yield "spans", ", ".join(f"{quote(label)} ({count:,})" for label, count in counts.rows())

    def in_words(self, answer: str, text: str) -> str:
        return in_words(from_json(answer), text) if answer.startswith("[") else answer

    def control(self, name: str, key: str, classes: Sequence[str]) -> tuple[str, Sequence[str]]:
        options = "".join(f"<Label value={quoteattr(label)}/>" for label in classes)
        return f'<Labels name={quoteattr(name)} toName="text">{options}</Labels>', ()

    def checked(self, answer: str, options: Sequence[str], text: str) -> str:
        """A space at a span's edge is no part of it."""
        spans = []
        for start, end, label in from_json(answer):
            if not (label in options and 0 <= start < end <= len(text)):
                raise AnnomapError("A span lies outside the text, or has an unknown label. Reload the page.")
            if (words := text[start:end]).strip():
                spans.append((end - len(words.lstrip()), start + len(words.rstrip()), label))
        return as_json(spans)

    def has(self, label: str) -> pl.Expr:
        return pl.col("label").str.contains(json.dumps(label, ensure_ascii=False), literal=True)


def settled_answers(inputs: Inputs) -> pl.DataFrame:
    """The items whose whole answer a person gave: reviewers, else a trusted expert, else an adjudicator."""
    is_reviewed = pl.col("item_id").is_in(
        inputs.read(REVIEWS).filter(standing="settles").drop_nulls("label")["item_id"].implode()
    )
    accuracy = inputs.project.settings.consensus.reviewer_accuracy
    answers = inputs.read(REFERENCE_LABELS).filter(pl.col("kind") != "corrected").sort("kind")
    return answers.unique("item_id", keep="last").select(
        "item_id",
        "label",
        source=pl.when(is_reviewed).then(pl.lit("review")).otherwise(pl.lit("trusted")),
        probability=pl.when(is_reviewed).then(accuracy).otherwise(1.0),
    )


def _span_columns(sheet: Sheet, settings: DatasetSettings) -> list[str]:
    """Several are a column for each annotator, unless a column names the annotator."""
    taken = set(map(sheet.find, settings.other_columns))
    offered = [*sheet.export.questions, *sheet.export.kinds] if sheet.export else sheet.columns
    found = [
        column for column in dict.fromkeys(offered) if column not in taken and holds_spans(sheet.rows[column])
    ]
    return names.named(found, ("spans",))[:1] or found
