"""Everybody's labels as integer arrays, which is the form that the estimators work on."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import OUTSIDE
from annomap_assets.analysis.votes import Floats, Integers, Votes, tally
from annomap_assets.judging.metrics import ConfusionMargins

MISSING = OUTSIDE
NO_ANSWER = -2
"""A machine was asked, and gave no class. That tells nothing of the item, and is wrong in every score."""


@dataclass(frozen=True)
class Panel:
    """Items, classes and coders are positions. An array over items holds MISSING for no label."""

    item_ids: pl.Series
    classes: list[str]
    coders: list[str]  # The busiest first.
    machines: dict[str, Integers]  # (items,), which may hold NO_ANSWER
    gold: Integers  # (items,)
    corrected: Integers  # (items,)
    is_adjudicated: bool  # Whether any gold label was given, rather than voted.
    votes: Votes
    vote_gold: Integers  # The gold label as it would be without this vote.


@dataclass(frozen=True)
class ScoredLabels:
    """Labels to be scored. With `vote`, each stands beside that human vote."""

    item: Integers
    said: Integers
    vote: Integers | None = None

    @classmethod
    def machine(cls, panel: Panel, name: str) -> "ScoredLabels":
        item = np.flatnonzero(panel.machines[name] != MISSING)
        return cls(item, panel.machines[name][item])

    @classmethod
    def votes(cls, panel: Panel, vote: Integers) -> "ScoredLabels":
        return cls(panel.votes.item[vote], panel.votes.label[vote], vote)

    def counts(self, group: Integers, groups: int, classes: int) -> Floats:
        """How often each class is given in each group of items. `group` has one for each item, or MISSING."""
        counted = (group[self.item] != MISSING) & (self.said != NO_ANSWER)
        return tally(group[self.item[counted]], self.said[counted], (groups, classes))


@dataclass(frozen=True)
class Estimator:
    """A way to score labels. Its draws are the same for every labeller, so they can be paired."""

    tally: Callable[[ScoredLabels], tuple[ConfusionMargins, int]]  # With how many labels it rests on.
    warnings: list[str] = field(default_factory=list)
    unknown_classes: dict[int, str] = field(default_factory=dict)  # With the reason.
    leans_to: str | None = None  # The verdict on a machine that this estimator's bias could make by itself.
    coders_alone: int | None = None  # If only the busiest few can be scored one by one.


class UnidentifiedError(Exception):
    """The data cannot give this estimate; the message says why."""
