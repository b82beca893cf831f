"""Each labeller's labels beside one reference, so that machines and people are scored alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Flags, Floats, Integers
from annomap_assets.judging.audit import AuditSample
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.decisions.means import Mean
from annomap_assets.judging.panel import MISSING, NO_ANSWER
from annomap_assets.store.tables.judging import ALL_HUMANS


class Goal(NamedTuple):
    """What labellers are compared by: agreement, mean_error, or the recall, precision or f1 of one class."""

    metric: str
    label: str | None = None

    @classmethod
    def usual(cls, corpus: LabelledCorpus) -> "Goal":
        return cls("agreement" if corpus.scale is None else "mean_error")

    @property
    def sign(self) -> int:
        """1 where a higher score is better."""
        return -1 if self.metric == "mean_error" else 1


@dataclass(frozen=True)
class Scored:
    """A row per label and reference label of the same item. An item's rows weigh as much as the item."""

    name: str
    role: str  # machine, or pooled for the people
    corpus: LabelledCorpus
    item: Integers
    said: Integers
    truth: Integers
    weight: Floats

    @property
    def items(self) -> Flags:
        """Which voted items it is scored on."""
        return np.bincount(self.item, minlength=self.corpus.voted) > 0

    @cached_property
    def rated(self) -> Integers:
        """On a scale, a non-answer counts as its far end, so that refusing never pays."""
        scale = self.corpus.scale
        assert scale is not None
        far_end = abs(scale[:, None] - scale).argmax(axis=1)
        return np.where(self.said == NO_ANSWER, far_end[self.truth], self.said)

    def score(self, goal: Goal, rows: Flags | slice = slice(None)) -> Mean | None:
        said, truth, scale = self.said[rows], self.truth[rows], self.corpus.scale
        if goal.label is not None:
            at = self.corpus.panel.classes.index(goal.label)
            base = {"recall": [truth], "precision": [said], "f1": [said, truth]}[goal.metric]
            return self._mean(said == truth, rows, 1.0, np.mean(np.equal(base, at), axis=0))
        if scale is None or goal.metric == "agreement":
            return self._mean(said == truth, rows, 1.0)
        return self._mean(abs(scale[self.rated[rows]] - scale[truth]), rows, float(abs(np.diff(scale)).min()))

    def _mean(
        self, values: Floats, rows: Flags | slice, unit: float, counts: Floats | float = 1
    ) -> Mean | None:
        item, weight, count = self.item[rows], self.weight[rows] * counts, self.corpus.voted
        totals, weights = (np.bincount(item, each, count).astype(float) for each in (weight * values, weight))
        return Mean.of(totals, weights, unit)


def scored_labellers(corpus: LabelledCorpus, audit: AuditSample | None) -> tuple[str, list[Scored]]:
    """The most trustworthy reference that the data has, and the machines and then the people against it."""
    panel = corpus.panel
    votes = pl.DataFrame({"item": panel.votes.item, "said": panel.votes.label})
    votes = votes.group_by("item", "said").agg(votes=pl.len().cast(pl.Float64)).sort("item", "said")
    votes = votes.with_columns(total=pl.col("votes").sum().over("item"))
    if audit is not None:
        name, reference = "audit", _given(audit.truth, audit.weights())
    elif (corpus.adjudicated != MISSING).mean() >= 0.5:
        name, reference = "gold", _given(corpus.adjudicated, np.ones(corpus.voted))
    else:
        name = "votes"
        reference = votes.select("item", truth="said", weight=pl.col("votes") / pl.col("total"))
    people = votes.join(reference, on="item", maintain_order="left_right")
    if name == "votes":  # A vote is set against the other votes, never against itself.
        others = pl.col("weight") * pl.col("total") - (pl.col("said") == pl.col("truth"))
        people = people.filter(pl.col("total") > 1)
        people = people.with_columns(weight=others.round() / (pl.col("total") - 1))
    people = people.with_columns(pl.col("weight") * pl.col("votes") / pl.col("total"))
    people = people.filter(pl.col("weight") > 0)

    def scored(labeller: str, role: str, rows: pl.DataFrame) -> Scored:
        columns = rows.filter(pl.col("said") != MISSING).select("item", "said", "truth", "weight")
        return Scored(labeller, role, corpus, *(column.to_numpy() for column in columns))

    machines = [
        scored(machine, "machine", reference.with_columns(said=said[reference["item"].to_numpy()]))
        for machine, said in panel.machines.items()
    ]
    return name, [*machines, scored(ALL_HUMANS, "pooled", people)]


def _given(truth: Integers, weights: Floats) -> pl.DataFrame:
    item = np.flatnonzero(truth != MISSING)
    return pl.DataFrame({"item": item, "truth": truth[item], "weight": weights[item]})
