"""A choice of one class. Every other kind of question says only how it differs from this."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.dataset import clean_dataset
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.detection.layout import Reshaped
from annomap_assets.ingest.detection.reshaping import by_shape
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.store.frames import Rows
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import Source
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.truth import INFERRED_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS

Tables = dict[Table, pl.DataFrame]
SHOWN_CLASSES = 30


class Inputs(Protocol):
    """What a kind of question may ask of the step that analyses it."""

    project: Project

    def scan(self, table: Table) -> pl.LazyFrame: ...

    def read(self, table: Table) -> pl.DataFrame: ...

    def sources(self) -> dict[str, Source]: ...

    def sql(self, name: str, **parameters: object) -> Iterator[pl.DataFrame]: ...

    def query(self, name: str, **parameters: object) -> pl.DataFrame: ...


class Question:
    reader = LabelReader
    alpha = "alpha_nominal"
    """The coefficient that speaks for its agreement."""
    watched_alpha = "alpha_nominal"
    """The one whose fall from a refresh to the next is warned of."""
    inferred_in = INFERRED_LABELS
    """The table from which its final labels follow."""
    consensus_reads: Sequence[Table] = ()
    """Which of the reviews, the reference labels and the machines' labels fit its consensus again."""
    is_ordered = False
    """Whether two answers can be near each other, or only the same or not."""
    knows_annotators = True
    answers_with_a_class = True
    """Whether a reviewer picks one of the classes."""
    how_to_review = ""
    why_no_more_votes = "each is settled, or one on which people honestly disagree"

    def __init__(self, settings: DatasetSettings) -> None:
        self.settings = settings

    # How it is read.

    def reshaped(self, sheet: Sheet) -> Reshaped:
        return by_shape(sheet, self.settings)

    def cleaned(self, job: Cleaning) -> Tables:
        return clean_dataset(job, self.reader)

    # How it is analysed. A table that only some kinds have says so itself, by its `needs`.

    def majority_labels(self, inputs: Inputs) -> Rows:
        return inputs.sql("agreement/majority_labels")

    def agreement_levels(self, inputs: Inputs) -> Iterable[pl.DataFrame]:
        counts_single_votes = inputs.project.settings.analysis.count_single_votes
        return inputs.sql("agreement/agreement_levels", count_single_votes=counts_single_votes)

    def coefficients(self, inputs: Inputs) -> list[dict[str, object]]:
        from annomap_assets.analysis.agreement.coefficients import coefficients

        coincidences = inputs.query("agreement/coincidences")
        return coefficients(coincidences, inputs.query("agreement/paired_votes"), inputs.read(CLASSES))

    def numbers(self, inputs: Inputs) -> pl.LazyFrame | None:
        """Each vote's `value`, where that is finer than its class."""
        return None

    def queue_and_labels(self, inputs: Inputs) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The review queue, and the same rows with each item's final label."""
        rows = inputs.query("truth/review_queue", is_telling=inputs.query("truth/is_telling").item())
        return rows, rows

    def next_votes(self, inputs: Inputs, unvoted: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The items by how much one more vote would help, and the forecast."""
        from annomap_assets.analysis.codebook import codebook_of
        from annomap_assets.analysis.truth.next_votes import next_vote_tables

        codebook = codebook_of(inputs.scan(ANNOTATIONS), inputs.read(ITEMS), inputs.read(CLASSES))
        truth = codebook.by_item_and_class(inputs.scan(INFERRED_LABELS), "probability")
        closed = inputs.scan(REVIEW_QUEUE).filter(
            pl.col("verdict").is_in(["settled", "honest disagreement", "unusable"])
        )
        is_open = ~codebook.item_ids.is_in(closed.collect()["item_id"].implode())
        ids = pl.concat([codebook.item_ids, unvoted])
        return next_vote_tables(codebook.encode(inputs.scan(ANNOTATIONS)), truth, is_open.to_numpy(), ids)

    def publishable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Of rows that are each about an annotator, or else about all of them."""
        return rows

    # How it is shown.

    def described(self, tables: Tables) -> Iterator[tuple[str, str]]:
        """What `add` says of the answers that it read, under headings."""
        classes, counts = tables[CLASSES], dict(tables[ANNOTATIONS]["label"].value_counts().rows())
        is_ordinal = classes["is_ordinal"][0]
        shown = [
            f"{quote(label)} ({counts.get(label, 0):,})" for label in classes["label"].head(SHOWN_CLASSES)
        ]
        more = f" and {classes.height - SHOWN_CLASSES:,} more" if classes.height > SHOWN_CLASSES else ""
        yield "classes", (" < " if is_ordinal else ", ").join(shown) + more
        are_numbers = not classes["label"].cast(pl.Float64, strict=False).has_nulls()
        if are_numbers and not is_ordinal and classes.height > 2:
            yield "", "They are unordered. If they are a scale, give --order."

    def in_words(self, answer: str, text: str) -> str:
        return answer

    def control(self, name: str, key: str, classes: Sequence[str]) -> tuple[str, Sequence[str]]:
        """Label Studio's control for a review, and the choices that each task gives it under `key`."""
        return f'<Choices name={quoteattr(name)} toName="text" value="${key}" choice="single"/>', classes

    # How it is reviewed. The `options` are the classes or the tags.

    def checked(self, answer: str, options: Sequence[str], text: str) -> str:
        """Spelled one way. What is saved must never make a later run fail."""
        if answer not in options:
            raise AnnomapError("That is not one of this question's labels. Reload the page.")
        return answer

    def has(self, label: str) -> pl.Expr:
        """Whether a final label is this one, or includes it."""
        return pl.col("label") == label

    def differs(self, answer: str, label: str, options: Sequence[str]) -> bool:
        return answer != label
