"""A dataset's tables as arrays. Ids are sorted, so the order of the rows never matters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Floats, Integers, Votes, slices


@dataclass(frozen=True)
class Content:
    """What is known of the items besides their votes. Any of it may be missing."""

    texts: pl.Series
    topics: pl.Series
    embeddings: Floats | None
    embedding_rows: Integers  # item: its row in `embeddings`, which may be too large to reorder

    @property
    def is_empty(self) -> bool:
        return self.embeddings is None and self.texts.is_null().all() and self.topics.is_null().all()

    def embedded(self, items: Integers) -> Floats:
        if self.embeddings is None:
            return np.zeros((len(items), 0), np.float32)
        return np.asarray(self.embeddings[self.embedding_rows[items]], np.float32)


@dataclass(frozen=True)
class Codebook:
    """The names behind the numbers in `Votes`."""

    item_ids: pl.Series
    annotator_ids: pl.Series
    labels: pl.Series
    is_ordinal: bool
    content: Content

    def encode(self, annotations: pl.LazyFrame) -> Votes:
        names = {"item_id": self.item_ids, "annotator_id": self.annotator_ids, "label": self.labels}
        codes = (
            annotations.select(_code(pl.col(column), known) for column, known in names.items())
            .sort("item_id", "annotator_id")
            .collect(engine="streaming")
        )
        item, annotator, label = (column.to_numpy() for column in codes)
        sizes = len(self.item_ids), len(self.annotator_ids), len(self.labels)
        return Votes(item, annotator, label, *sizes, self.is_ordinal)

    def label_of_each_item(self, labels: pl.DataFrame) -> Integers:
        """From rows of item_id and label. An item without one gets NO_LABEL."""
        aligned = self.item_ids.to_frame().join(labels, on="item_id", how="left", maintain_order="left")
        return positions(aligned["label"], self.labels)

    def by_vote(self, votes: Votes, rows: pl.LazyFrame, column: str) -> Floats:
        """From a table with a row for some of the votes. The others get NaN."""
        codes = _code(pl.col("item_id"), self.item_ids), _code(pl.col("annotator_id"), self.annotator_ids)
        given = rows.select(*codes, pl.col(column).to_physical().cast(pl.Float64))
        every = pl.LazyFrame({"item_id": votes.item, "annotator_id": votes.annotator})
        aligned = every.join(given, on=["item_id", "annotator_id"], how="left", maintain_order="left")
        return aligned.select(column).collect(engine="streaming")[column].to_numpy()

    def by_item_and_class(self, rows: pl.LazyFrame, column: str) -> Floats:
        """From a table with a row for each item and class."""
        codes = _code(pl.col("item_id"), self.item_ids), _code(pl.col("label"), self.labels)
        cells = rows.select(*codes, column).collect(engine="streaming")
        item, label, value = (each.to_numpy() for each in cells)
        values = np.zeros((len(self.item_ids), len(self.labels)))
        values[item, label] = value
        return values

    def class_rows(self, labels: Integers, **columns: Floats) -> Iterator[pl.DataFrame]:
        """A row per item and class. `is_top` marks each item's class in `labels`."""
        classes = np.arange(len(self.labels))
        for rows in slices(len(labels), len(classes)):
            top = labels[rows]
            yield pl.DataFrame(
                {
                    "item_id": self.item_ids.gather(np.arange(rows.start, rows.stop).repeat(len(classes))),
                    "label": self.labels.gather(np.tile(classes, len(top))),
                    "is_top": (classes == top[:, None]).ravel(),
                    **{name: values[rows].ravel().clip(0, 1) for name, values in columns.items()},
                }
            )


def codebook_of(
    annotations: pl.LazyFrame, items: pl.DataFrame, classes: pl.DataFrame, embeddings: Floats | None = None
) -> Codebook:
    """Covers the items and annotators that have votes. `embeddings` is aligned with `items`."""
    voted, annotators = (
        annotations.select(pl.col(column).unique()).sort(column).collect(engine="streaming")
        for column in ("item_id", "annotator_id")
    )
    items = voted.join(items.with_row_index("row"), on="item_id", maintain_order="left")
    content = Content(items["text"], items["topic"], embeddings, items["row"].to_numpy())
    labels = classes.sort("position")["label"]
    is_ordinal = classes["is_ordinal"].all()
    return Codebook(items["item_id"], annotators["annotator_id"], labels, is_ordinal, content)


def positions(values: pl.Series, names: pl.Series) -> Integers:
    """Where each value stands among the names, or -1."""
    return values.to_frame("value").select(_code(pl.col("value"), names))["value"].to_numpy()


def _code(values: pl.Expr, names: pl.Series) -> pl.Expr:
    return values.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32).fill_null(-1)
