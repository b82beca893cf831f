"""The rankings of the humans and of each machine judge, how they compare, and who prefers a side."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.stats import binom, kendalltau, rankdata

from annomap_assets.analysis.annotators.verdicts import FEWEST_VOTES
from annomap_assets.analysis.bootstrap import Array, Row
from annomap_assets.analysis.rankings.bradley_terry import Comparisons, Estimate, left_advantage, strengths

NEARLY_ALWAYS, BY_CHANCE = 0.9, 0.001


@dataclass(frozen=True)
class Ranking:
    labeller: str | None
    votes: Comparisons

    @cached_property
    def estimate(self) -> Estimate:
        return strengths(self.votes)

    @cached_property
    def is_ahead(self) -> Array:
        leagues = self.votes.leagues()
        return np.asarray(self.estimate.clearly_ahead() & (leagues[:, None] == leagues))

    def rows(self) -> Iterator[Row]:
        scores, margins, leagues = self.estimate.values, self.estimate.margins(), self.votes.leagues()
        counts = np.bincount(np.r_[self.votes.left, self.votes.right])
        for league in np.unique(leagues).tolist():
            members = np.flatnonzero(leagues == league)
            order = members[np.argsort(-scores[members].round(9), kind="stable")].tolist()
            for rank, (system, following) in enumerate(zip(order, [*order[1:], None], strict=True), 1):
                yield {
                    "labeller": self.labeller,
                    "system": self.votes.systems[system],
                    "score": scores[system],
                    "rank": rank,
                    "ci_low": scores[system] - margins[system],
                    "ci_high": scores[system] + margins[system],
                    "league": league + 1,
                    "votes": int(counts[system]),
                    "beats_next": None if following is None else bool(self.is_ahead[system, following]),
                    "clearly_ahead_of": int(self.is_ahead[system].sum()),
                }

    def _main_league(self) -> dict[str, int]:
        return {self.votes.systems[at]: at for at in np.flatnonzero(self.votes.leagues() == 0).tolist()}

    def compared_with(self, humans: "Ranking") -> Row:
        """On the systems of both main leagues."""
        ours, theirs = self._main_league(), humans._main_league()
        shared = sorted(ours.keys() & theirs.keys())
        own, other = ([each[name] for name in shared] for each in (ours, theirs))
        scores, human_scores = self.estimate.values[own].round(9), humans.estimate.values[other].round(9)
        is_clear, lifts = humans.is_ahead[np.ix_(other, other)], rankdata(scores) - rankdata(human_scores)
        tau = kendalltau(scores, human_scores).statistic if len(shared) > 1 else np.nan
        return {
            "labeller": self.labeller,
            "systems": len(shared),
            "kendall_tau": float(tau) if np.isfinite(tau) else None,
            "clear_pairs": int(is_clear.sum()),
            "same_order": int((is_clear & (scores[:, None] > scores)).sum()),
            "overrated": shared[lifts.argmax()] if lifts.any() else None,
            "underrated": shared[lifts.argmin()] if lifts.any() else None,
        }

    def side_row(self) -> Row:
        left, right = (int((self.votes.outcome == each).sum()) for each in (1, 0))
        advantage = left_advantage(self.votes, self.estimate) or (None, None, None)
        return {
            "role": "humans" if self.labeller is None else "machine",
            "rater": self.labeller,
            "votes": left + right,
            "left_share": left / (left + right) if left + right else None,
            **dict(zip(("left_advantage", "ci_low", "ci_high"), advantage, strict=True)),
        }


def annotator_sides(votes: pl.DataFrame) -> Iterator[Row]:
    """From rows of item_id, rater and label. Choosing one side is no fault where the others choose it too."""
    decisive = votes.filter(pl.col("label") != "tie").with_columns(is_left=pl.col("label") == "left")
    lefts, count = pl.col("is_left").sum().over("item_id"), pl.len().over("item_id")
    # The others' share on the same item, drawn a little towards everyone's.
    expected = (lefts - pl.col("is_left") + pl.col("is_left").mean() / 2) / (count - 0.5)
    rows = decisive.with_columns(expected=expected).group_by("rater")
    tallies = rows.agg(n=pl.len(), left=pl.sum("is_left"), expected=pl.mean("expected")).sort("rater")
    for rater, n, left, usual in tallies.rows():
        side, chosen, rate = ("left", left, usual) if 2 * left > n else ("right", n - left, 1 - usual)
        is_habit = (
            n >= FEWEST_VOTES and chosen >= NEARLY_ALWAYS * n and binom.sf(chosen - 1, n, rate) < BY_CHANCE
        )
        yield {
            "role": "annotator",
            "rater": rater,
            "votes": n,
            "left_share": left / n,
            "always": side if is_habit else None,
        }
