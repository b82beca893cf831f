"""Every item that anyone labelled, whether or not a person did."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Flags, Floats, Integers
from annomap_assets.judging.panel import MISSING, Panel
from annomap_assets.store.sql import Source, run_sql

MOST_TOPICS = 50


@dataclass(frozen=True)
class LabelledCorpus:
    """The panel's items come first, in its order. The rest have only machines' labels."""

    panel: Panel
    items: pl.DataFrame  # item_id, topic, text_length
    machines: list[str]
    said: Integers  # (machines, items). Only the panel, which scores go by, tells a non-answer from MISSING.
    confidence: Floats  # (machines, items), NaN where none was given
    adjudicated: Integers  # (voted items,)
    majority: Integers  # (voted items,), with ties settled by lot
    scale: Floats | None  # Each class's value, if they are ordered.

    @property
    def voted(self) -> int:
        return len(self.majority)

    @cached_property
    def gold(self) -> Integers:
        """The label that people would end up with, for every voted item."""
        return np.where(self.adjudicated != MISSING, self.adjudicated, self.majority)

    def human_mean(self, values: Floats) -> Floats:
        """For each voted item, the value of its adjudicated class, else the mean value of its votes."""
        votes = self.panel.votes
        totals = np.bincount(votes.item, values[votes.label], self.voted)
        return np.where(self.adjudicated != MISSING, values[self.adjudicated], totals / votes.per_item)

    def topics(self) -> Iterator[tuple[str, Flags]]:
        """The largest topics, each with which items have it."""
        sizes = self.items["topic"].drop_nulls().value_counts()
        for topic in sorted(sizes.sort("count", "topic", descending=[True, False])["topic"][:MOST_TOPICS]):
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
    voted, scale = items.head(len(panel.gold)), _scale(classes)
    adjudicated, majority = voted["adjudicated"].to_numpy(), voted["majority"].to_numpy()
    described = items.select("item_id", "topic", "text_length")
    return LabelledCorpus(panel, described, machines, said, confidence, adjudicated, majority, scale)


def _scale(classes: pl.DataFrame) -> Floats | None:
    """Named steps, such as "poor" to "good", count from 1."""
    classes = classes.sort("position")
    if not classes["is_ordinal"].any():
        return None
    return np.arange(1.0, classes.height + 1) if classes["value"].has_nulls() else classes["value"].to_numpy()
