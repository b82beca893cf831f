"""Where one more vote would pin a score down most, and what more votes would buy."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.scales.scores import Ratings, Uncertainty, fit
from annomap_assets.analysis.truth.next_votes import BUDGETS, ranked
from annomap_assets.analysis.votes import Flags, Floats, Integers


def next_vote_tables(
    ratings: Ratings, is_trusted: Flags, item_ids: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `next_votes` and `vote_forecasts`. The ids end with those of the items that have no vote.

    Unlike a label, a score gets surer with every vote, so only the trusted items get none.
    """
    unvoted, found = len(item_ids) - len(ratings.per_item), fit(ratings)
    # With no second vote anywhere, nothing is known of the noise. Any will do for a ranking, but not for a forecast.
    knows_noise = ratings.per_item.max() > 1
    uncertainty = Uncertainty.of(
        ratings, found if knows_noise else replace(found, noise=found.spread), unvoted
    )
    cast, is_open = np.pad(ratings.per_item, (0, unvoted)), ~is_trusted
    curve = _curve(uncertainty, cast.copy(), is_open)
    ranking, forecasts = ranked(item_ids, gains(uncertainty, cast) * is_open, cast, curve)
    return ranking, forecasts if knows_noise else forecasts.clear()


def gains(uncertainty: Uncertainty, cast: Integers) -> Floats:
    """By item, the fall in its score's squared error, as a share of the scores' variance."""
    return (uncertainty.variance(cast) - uncertainty.variance(cast + 1)) / (uncertainty.spread or 1)


def _curve(uncertainty: Uncertainty, cast: Integers, is_open: Flags) -> Iterator[Row]:
    """What a vote gains does not depend on its value, so nothing needs simulating."""
    budgets = [round(budget * len(cast)) for budget in BUDGETS]
    for budget, following in pairwise([*budgets, budgets[-1]]):
        yield {"votes": budget, "expected_accuracy": 1 - (uncertainty.chance_off(cast) * is_open).mean()}
        order = np.argsort(-gains(uncertainty, cast), kind="stable")
        if is_open.any():
            np.add.at(cast, np.resize(order[is_open[order]], following - budget), 1)
