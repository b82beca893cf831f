"""Where one more vote would help most, and what more votes would buy."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.truth.subtypes import crowd_confusions
from annomap_assets.analysis.votes import Flags, Floats, Integers, Votes, sample, slices

# After this many votes on an item, another tells half as much: if they have not settled it, people differ on it.
HALF_LIFE = 6
# The points of the curve, in further votes per item.
BUDGETS = (0, 0.01, 0.02, 0.05, 0.1, 0.15, *np.arange(0.25, 5.1, 0.25).tolist())
SIMULATED_CELLS = 40_000
MOST_VOTES_PER_LABEL = 50
# With fewer votes per item, replays of public data gained far more or far less than was forecast.
FEWEST_VOTES_TO_FORECAST = 2


@dataclass(frozen=True)
class VoteModel:
    """How a further vote depends on the right answer."""

    confusions: Floats  # true class, given label

    @classmethod
    def of(cls, votes: Votes, truth: Floats) -> Self:
        counts = votes.by_item(votes.label, votes.n_classes).T @ truth  # given label, true class
        return cls(crowd_confusions(counts, votes.is_ordinal).T)

    def given_truth(self, cast: int) -> Floats:
        """The confusions on an item that has so many votes already."""
        flattened = self.confusions ** (HALF_LIFE / (HALF_LIFE + cast))
        return np.asarray(flattened / flattened.sum(axis=1, keepdims=True))

    def gains(self, truth: Floats, cast: Integers) -> Floats:
        """By item, the expected fall in the squared error of its class probabilities."""
        gains = np.zeros(len(truth))
        for count in np.unique(cast).tolist():
            items, chances = np.flatnonzero(cast == count), self.given_truth(count)
            for some in (items[rows] for rows in slices(len(items), truth.shape[1])):
                after = (truth[some] ** 2 @ chances**2 / (truth[some] @ chances)).sum(axis=1)
                gains[some] = after - (truth[some] ** 2).sum(axis=1)
        return gains.clip(0)

    def curve(self, truth: Floats, cast: Integers, is_open: Flags) -> Iterator[Row]:
        """Buys votes in simulation, each where it helps most. The items that are not open get none."""
        total, rng = len(truth), np.random.default_rng(0)
        size = max(SIMULATED_CELLS // truth.shape[1], 1000)
        items = np.resize(np.flatnonzero(sample(total, size)), size // total * total or size)
        offset = truth.max(axis=1).mean() - truth[items].max(axis=1).mean()  # What the sample is off by.
        truth, cast, is_open = truth[items], cast[items], is_open[items]
        for budget, following in pairwise([*BUDGETS, BUDGETS[-1]]):
            accuracy = float(min(truth.max(axis=1).mean() + offset, 1))
            yield {"votes": round(budget * total), "expected_accuracy": accuracy}
            gains = self.gains(truth, cast) * is_open
            bought = np.argsort(-gains, kind="stable")[: round((following - budget) * len(items))]
            bought = bought[gains[bought] > 0]
            for count in np.unique(cast[bought]).tolist():
                some, chances = bought[cast[bought] == count], self.given_truth(count)
                below = (truth[some] @ chances).cumsum(axis=1)[:, :-1]
                updated = truth[some] * chances.T[(below < rng.random((len(some), 1))).sum(axis=1)]
                truth[some] = updated / updated.sum(axis=1, keepdims=True)
            cast[bought] += 1


def next_vote_tables(
    votes: Votes, truth: Floats, is_open: Flags, item_ids: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `next_votes` and `vote_forecasts`. The ids end with those of the items that have no vote."""
    model, unvoted = VoteModel.of(votes, truth), (0, len(item_ids) - votes.n_items)
    truth = np.vstack([truth, np.tile(truth.mean(axis=0), (unvoted[1], 1))])
    cast, is_open = np.pad(votes.per_item, unvoted), np.pad(is_open, unvoted, constant_values=True)
    gains = model.gains(truth, cast) * is_open
    ranking, curve = ranked(item_ids, gains, cast, model.curve(truth, cast, is_open))
    return ranking, curve if votes.per_item.mean() >= FEWEST_VOTES_TO_FORECAST else curve.clear()


def ranked(
    item_ids: pl.Series, gains: Floats, cast: Integers, forecasts: Iterator[Row]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Both tables, with the items in order and the budgets that are worthwhile marked."""
    ranking = pl.DataFrame({"item_id": item_ids, "expected_gain": gains, "votes": cast})
    ranking = ranking.sort(-pl.col("expected_gain"), "item_id").with_row_index("rank", offset=1)
    curve = pl.DataFrame(forecasts).unique("votes", keep="first", maintain_order=True)
    # The simulation's own noise must not make more votes look harmful.
    curve = curve.with_columns(pl.col("expected_accuracy").cum_max())
    profit = pl.col("expected_accuracy") * len(item_ids) - pl.col("votes") / MOST_VOTES_PER_LABEL
    return ranking, curve.with_columns(is_worthwhile=pl.int_range(pl.len()) <= profit.arg_max())


def assign(seen_by: Iterable[Collection[str]], weights: Mapping[str, float]) -> Iterator[str | None]:
    """For each item in turn, someone who has not seen it, or None. Work is shared out by the weights."""
    waiting = [(1 / weight, name) for name, weight in weights.items()]
    heapq.heapify(waiting)
    for seen in seen_by:
        passed = []
        while waiting and waiting[0][1] in seen:
            passed.append(heapq.heappop(waiting))
        if waiting:
            load, name = waiting[0]
            heapq.heapreplace(waiting, (load + 1 / weights[name], name))
        yield name if waiting else None
        for each in passed:
            heapq.heappush(waiting, each)
