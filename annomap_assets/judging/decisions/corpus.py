"""Every item that anyone labelled, whether or not a person did."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from annomap_assets.judging.metrics import Floats, Ints
from annomap_assets.judging.panel import MISSING, Panel
from annomap_assets.store.sql import Source, run_sql

Row = dict[str, object]
Flags = NDArray[np.bool_]

MOST_TOPICS = 50


@dataclass(frozen=True)
class LabelledCorpus:
    """The panel's items come first, in its order. The rest have only machines' labels."""

    panel: Panel
    items: pl.DataFrame  # item_id, topic, text_length
    machines: list[str]
    said: Ints  # (machines, items). Only the panel, which scores go by, tells a non-answer from MISSING.
    confidence: Floats  # (machines, items), NaN where none was given
    adjudicated: Ints  # (voted items,)
    majority: Ints  # (voted items,), with ties settled by lot
    scale: Floats | None  # Each class's value, if they are ordered.

    @property
    def voted(self) -> int:
        return len(self.majority)

    @cached_property
    def gold(self) -> Ints:
        """The label that people would end up with, for every voted item."""
        return np.where(self.adjudicated != MISSING, self.adjudicated, self.majority)

    @cached_property
    def votes_per_item(self) -> Ints:
        return np.bincount(self.panel.vote_item, minlength=self.voted)

    @cached_property
    def vote_counts(self) -> sparse.csr_array:
        """By voted item and class."""
        cast = np.ones(len(self.panel.vote_item), np.int32), (self.panel.vote_item, self.panel.vote_label)
        return sparse.csr_array(cast, (self.voted, len(self.panel.classes)))

    def human_mean(self, values: Floats) -> Floats:
        """For each voted item, the value of its adjudicated class, else the mean value of its votes."""
        totals = np.bincount(self.panel.vote_item, values[self.panel.vote_label], self.voted)
        return np.where(self.adjudicated != MISSING, values[self.adjudicated], totals / self.votes_per_item)

    def topics(self) -> Iterator[tuple[str, Flags]]:
        """The largest topics, each with which items have it."""
        sizes = (
            self.items["topic"].drop_nulls().value_counts().sort("count", "topic", descending=[True, False])
        )
        for topic in sorted(sizes["topic"].head(MOST_TOPICS)):
            yield topic, self.items["topic"].eq_missing(topic).to_numpy()


def load_corpus(panel: Panel, sources: Mapping[str, Source], classes: pl.DataFrame) -> LabelledCorpus:
    items = run_sql("judging/corpus_items", sources)
    labels = run_sql("judging/corpus_labels", {**sources, "corpus_items": items.select("item_id", "item")})
    # A machine that shares no item with people has never been checked, so it must not vouch for any.
    machines = list(panel.machines)
    labels = labels.filter(pl.col("labeller").is_in(machines))
    cells = labels["labeller"].cast(pl.Enum(machines)).to_physical().to_numpy(), labels["item"].to_numpy()
    shape = len(machines), items.height
    said, confidence = np.full(shape, MISSING), np.full(shape, np.nan)
    said[cells], confidence[cells] = labels["said"].to_numpy(), labels["confidence"].to_numpy()
    adjudicated, majority = (
        items[name].head(len(panel.gold)).to_numpy() for name in ("adjudicated", "majority")
    )
    described = items.select("item_id", "topic", "text_length")
    return LabelledCorpus(
        panel, described, machines, said, confidence, adjudicated, majority, _scale(classes)
    )


def _scale(classes: pl.DataFrame) -> Floats | None:
    """Named steps, such as "poor" to "good", count from 1."""
    classes = classes.sort("position")
    if not classes["is_ordinal"].any():
        return None
    return np.arange(1.0, classes.height + 1) if classes["value"].has_nulls() else classes["value"].to_numpy()
