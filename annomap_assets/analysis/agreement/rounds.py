"""Agreement and each annotator's quality by round, and whether either has really changed.

Every figure is a ratio of sums over items, so its standard error follows from the items' residuals. Agreement is
corrected for chance within each round and topic, so a round with another mix of classes does not seem to differ.
"""

from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtr

from annomap_assets.analysis.codebook import Codebook, positions
from annomap_assets.analysis.votes import Floats, Integers, Votes, tally

FEWEST_ITEMS = 20
# The chance of any false alarm about agreement, and the same again for all the annotators together.
FALSE_ALARMS = 0.025
# Smaller changes are not reported, however sure.
LEAST_CHANGE, LEAST_ANNOTATOR_CHANGE = 0.05, 0.2


def named_rounds(
    votes: Votes, places: Floats, codebook: Codebook, names: pl.Series, values: Floats | None
) -> pl.DataFrame:
    """The rows of `round_agreements`. `places` has each vote's round as a place among `names`, or NaN."""
    topics = positions(codebook.content.topics, codebook.content.topics.drop_nulls().unique().sort())
    rows = by_round(votes, np.nan_to_num(places, nan=-1).astype(int), topics, values)
    return rows.with_columns(
        position="round",
        round=names.gather(rows["round"]),
        annotator_id=codebook.annotator_ids.gather(rows["annotator"]),
    )


def by_round(votes: Votes, rounds: Integers, topics: Integers, values: Floats | None = None) -> pl.DataFrame:
    """The same with codes for names. `rounds` has one per vote or -1, `topics` one per item.

    `values` are the votes' exact numbers, on an interval question.
    """
    scale = votes.label.astype(float) if values is None else (values - values.mean()) / (values.std() or 1)
    terms = _terms(votes, scale, rounds, topics).with_columns(votes=1)
    # Votes bought later for doubtful items would agree less for that reason alone.
    keep = rounds == _first_rounds(votes, rounds)
    fresh = _terms(votes.where(keep), scale[keep], rounds[keep], topics)
    by_item = fresh.group_by("round", "topic", "item").agg(pl.sum("own", "scale"), votes=pl.len())
    overall = _tested(_evened(by_item), "own", "scale", LEAST_CHANGE, inflation=_inflation(by_item))
    overall = overall.with_columns(annotator=None)
    # Harder items lower everyone's agreement, and better colleagues raise the bar, so an annotator has changed
    # only if they differ both in their own agreement and beside their colleagues on the same items.
    absolute = _tested(terms, "own", "scale", LEAST_CHANGE, "annotator")
    relative = _tested(terms.drop_nulls("others"), "own", "others", LEAST_ANNOTATOR_CHANGE, "annotator")
    beside = relative.select("annotator", "round", beside="change")
    own = absolute.join(beside, ["annotator", "round"], how="left")
    own = own.with_columns(change=pl.when(pl.col("change") == pl.col("beside")).then("change")).drop("beside")
    return pl.concat([overall, own], how="diagonal_relaxed")


def _first_rounds(votes: Votes, rounds: Integers) -> Integers:
    first = np.full(votes.n_items, rounds.max())
    np.minimum.at(first, votes.item[rounds >= 0], rounds[rounds >= 0])
    return first[votes.item]


def _matches(votes: Votes, group: Integers) -> Floats:
    """By vote, how alike it is to its group's votes, summed over them and itself. A match is 1."""
    return tally(group, votes.label, (group.max() + 1, votes.n_classes))[group, votes.label]


def _nearness(scale: Floats, group: Integers) -> Floats:
    """The same on a scale, where two votes are as alike as minus their squared distance."""
    count, total, squares = (np.bincount(group, scale**power)[group] for power in range(3))
    return np.asarray(2 * scale * total - squares - count * scale**2)


def _terms(votes: Votes, scale: Floats, rounds: Integers, topics: Integers) -> pl.DataFrame:
    """By vote: its agreement beyond chance with the item's others, theirs among themselves, and the most possible."""
    alike, with_itself = (partial(_nearness, scale), 0) if votes.is_ordinal else (partial(_matches, votes), 1)
    stratum = np.unique((rounds + 1) * (topics.max() + 2) + topics[votes.item] + 1, return_inverse=True)[1]
    size, others = np.bincount(stratum)[stratum], votes.per_item[votes.item] - 1.0
    with_all, own_chance = alike(votes.item), alike(stratum) / size
    chance = np.bincount(stratum, own_chance)[stratum] / size
    with np.errstate(divide="ignore", invalid="ignore"):
        their_chance = (np.bincount(votes.item, own_chance)[votes.item] - own_chance) / others
        among = np.bincount(votes.item, with_all - with_itself)[votes.item] - 2 * (with_all - with_itself)
        own = (with_all - with_itself) / others - own_chance - their_chance + chance
        theirs = np.where(others > 1, among / (others * (others - 1)) - 2 * their_chance + chance, np.nan)
    columns = {"own": own, "others": theirs, "scale": with_itself - 2 * own_chance + chance}
    codes = {"round": rounds, "topic": topics[votes.item], "item": votes.item, "annotator": votes.annotator}
    return pl.DataFrame(codes | columns).filter((others > 0) & (rounds >= 0)).fill_nan(None)


def _evened(items: pl.DataFrame) -> pl.DataFrame:
    """Takes out what a round owes to its mix of topics, as far as rounds that share topics can tell."""
    items = items.with_columns(effect=0.0)
    for _ in range(20):
        for group, other in (("round", "effect"), ("topic", "level")):
            rest = (pl.col("own") - pl.col(other) * pl.col("scale")).sum().over(group)
            fitted = rest / (pl.col("scale").sum().over(group) + 1e-9)
            items = items.with_columns(fitted.alias("level" if group == "round" else "effect"))
    typical = (pl.col("effect") * pl.col("scale")).sum() / (pl.col("scale").sum() + 1e-9)
    return items.with_columns(own=pl.col("own") - (pl.col("effect") - typical) * pl.col("scale"))


def _inflation(items: pl.DataFrame) -> float:
    """The more the topics go with the rounds, the less sure it is which of them a difference is owed to."""
    overall = (1 - pl.len().over("round") / pl.len()).mean()
    within_topics = (1 - pl.len().over("topic", "round") / pl.len().over("topic")).mean()
    explained = items.select(1 - (within_topics + 1e-9) / (overall + 1e-9)).item() or 0
    return float(1 / max(1 - 2 * explained, 1 / 3))


def _tested(
    terms: pl.DataFrame, above: str, below: str, least: float, *groups: str, inflation: float = 1
) -> pl.DataFrame:
    """The ratio in each round, set against that of all the earlier rounds together."""
    x, y = pl.col(above), pl.col(below)
    sums = {
        "x": x.sum(),
        "y": y.sum(),
        "xx": (x * x).sum(),
        "xy": (x * y).sum(),
        "yy": (y * y).sum(),
        "n": pl.len(),
    }
    rows = terms.group_by(*groups, "round").agg(pl.sum("votes"), **sums).sort(*groups, "round")
    now = {name: pl.col(name).cast(pl.Float64) for name in sums}
    before = {name: each.cum_sum().over(*groups or [pl.lit(0)]) - each for name, each in now.items()}
    (value, variance), (earlier, earlier_variance) = _ratio(now), _ratio(before)
    variance, earlier_variance = inflation * variance, inflation * earlier_variance
    rows = rows.select(
        *groups,
        "round",
        "votes",
        agreement=value,
        ci_low=value - 1.96 * variance.sqrt(),
        ci_high=value + 1.96 * variance.sqrt(),
        earlier_agreement=earlier,
        z=(value - earlier) / (variance + earlier_variance).sqrt(),
    )
    p_values = pl.Series(2 * ndtr(-np.abs(rows["z"].to_numpy()))).fill_nan(None)
    difference = pl.col("agreement") - pl.col("earlier_agreement")
    is_real = pl.lit(p_values * max(p_values.count(), 1) < FALSE_ALARMS) & (difference.abs() >= least)
    word = pl.when(difference < 0).then(pl.lit("fell")).otherwise(pl.lit("rose"))
    return rows.drop("z").with_columns(change=pl.when(is_real).then(word))


def _ratio(sums: dict[str, pl.Expr]) -> tuple[pl.Expr, pl.Expr]:
    """With its variance, padded by one typical miss, since a run of perfect votes has no spread of its own."""
    value = pl.when((sums["n"] >= FEWEST_ITEMS) & (sums["y"] > 1e-9)).then(sums["x"] / sums["y"])
    squares = sums["xx"] - 2 * value * sums["xy"] + value**2 * sums["yy"] + 4 * sums["yy"] / sums["n"]
    return value, squares / sums["y"] ** 2
