"""How each annotator and machine uses an interval scale, beside the other votes on the same items."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit, logit, logsumexp
from scipy.stats import t as student

from annomap_assets.analysis.annotators.verdicts import DOUBTING, FEWEST_VOTES, FINDINGS, SURE_OF_SPAM
from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.scales.scores import Fit, Ratings

SPAM_PRIOR = 0.05
CLEAR_BIAS = 0.05  # of the votes' range
ERRATIC = 1.75  # times the usual noise
# Someone who reads the items follows the others about as closely as is usual, on Fisher's scale, or the reverse.
_CLOSENESS = np.array([0.4, 0.6, 0.8, 1, 1.2, 1.6, 2.4, -1])


def rater_rows(
    ratings: Ratings, found: Fit, machines: pl.DataFrame, attention: Mapping[str, Row]
) -> Iterator[Row]:
    """The rows of `rater_scales`. `machines` has item_id, rater and value.

    `attention` has each annotator's verdict on the rounded votes, which weighs their habits too.
    """
    values = ratings.value - found.biases[ratings.annotator]
    people = ratings.frame.with_columns(others=pl.Series(ratings.of_the_others(values)).fill_nan(None))
    means = pl.DataFrame(
        {"item_id": ratings.frame["item_id"].unique().sort(), "others": ratings.item_means(values)}
    )
    machines = machines.join(means, on="item_id").sort("item_id", "rater")
    compared = {"annotator": people, "machine": machines.drop_nulls("value")}
    # A non-answer is as far off as the scale allows, so that refusing never pays.
    ends = ratings.value.min(), ratings.value.max()
    far = pl.max_horizontal((pl.col("others") - end).abs() for end in ends)
    distance = (pl.col("value") - pl.col("others")).abs().fill_null(far).mean()
    distances = dict(machines.group_by("rater").agg(distance).rows())
    value, others = pl.col("value").filter(pl.col("others").is_not_null()), pl.col("others").drop_nulls()
    measures = {
        "votes": others.len(),
        "bias": (value - others).mean(),
        "noise": (value - others).std(),
        "spread": (value.std() / others.std()).replace(np.inf, None).fill_nan(None),
        "distance": (value - others).abs().mean(),
        "correlation": pl.corr(value, others).fill_nan(None),
        "values": value.n_unique(),
        "commonest": value.unique_counts().max(),
    }
    usual = people.select(**measures).row(0, named=True)
    for role, votes in compared.items():
        for row in votes.group_by("rater").agg(**measures).sort("rater").to_dicts():
            if role == "machine":
                row["distance"] = distances[row["rater"]]
            if row["spread"] is not None:
                # One vote spreads more than a mean does, so the yardstick is the usual annotator.
                row["spread"] /= usual["spread"] or 1
            rounded = attention.get(row["rater"]) if role == "annotator" else None
            yield _judged(row, usual, float(np.ptp(ratings.value)), rounded) | {"role": role}


def _judged(row: dict[str, Any], usual: dict[str, Any], width: float, rounded: dict[str, Any] | None) -> Row:
    n, spam = row["votes"], _spam_probability(row["votes"], row["correlation"], usual["correlation"])
    if rounded and _is_hidden_by_rounding(row, rounded["verdict"]):
        rounded = None
    spam = rounded["spam_probability"] if rounded else spam
    if n < FEWEST_VOTES:
        evidence = "They share too few items with others to tell."
        return row | {"verdict": "too few votes", "spam_probability": spam, "evidence": evidence}
    is_unclear = rounded["verdict"] == "too few votes" if rounded else spam > SPAM_PRIOR
    margin = student.ppf(0.975, n - 1) * row["noise"] / n**0.5
    if row["values"] == 1 and spam > 0.5:
        verdict, finding = "constant", "They give one number whatever the item."
    elif rounded and rounded["verdict"] in DOUBTING:
        verdict, finding = rounded["verdict"], FINDINGS[rounded["verdict"]]
    elif spam >= SURE_OF_SPAM and not rounded:
        verdict, finding = "random", "Their numbers do not depend on the item."
    elif (row["correlation"] or 0) < -3 / n**0.5:
        verdict = "reversed"
        finding = "They rate high what others rate low. Check which way they read the scale."
    elif is_unclear or (row["correlation"] or 0) < 1 / n**0.5:
        verdict = "too few votes"
        finding = "Their votes tell too little to say whether they follow the items."
    elif row["noise"] > (ERRATIC + 2 / n**0.5) * usual["noise"]:
        verdict, finding = "erratic", "They follow the items, but stray much further than is usual."
    elif _is_loose(row, usual):  # One who keeps to the middle of the scale is never far from the others.
        verdict = "erratic"
        finding = (
            f"They follow the items only loosely: their numbers correlate {row['correlation']:.2f} with the others' "
            f"mean, where {usual['correlation']:.2f} is usual."
        )
    elif abs(row["bias"]) > max(margin, CLEAR_BIAS * width):
        verdict = "rates high" if row["bias"] > 0 else "rates low"
        finding = "They follow the items, on another part of the scale."
    else:
        verdict, finding = "reliable", "They follow the items, with no large bias."
    evidence = (
        f"{finding} Their numbers lie {row['distance']:.3g} from the others' mean, where {usual['distance']:.3g} is "
        f"usual, and {abs(row['bias']):.2g} {'above' if row['bias'] > 0 else 'below'} it on average."
    )
    limits = {"ci_low": row["bias"] - margin, "ci_high": row["bias"] + margin}
    return row | limits | {"verdict": verdict, "spam_probability": spam, "evidence": evidence}


def _is_hidden_by_rounding(row: dict[str, Any], verdict: str) -> bool:
    """Someone who keeps to a narrow part of the scale seems to ignore the items, once their votes are rounded."""
    if verdict == "constant":
        return bool(row["commonest"] < 0.9 * row["votes"])
    clearly_follows = (row["correlation"] or 0) * row["votes"] ** 0.5 > 3
    return verdict in (*DOUBTING, "too few votes") and clearly_follows


def _is_loose(row: dict[str, Any], usual: dict[str, Any]) -> bool:
    """Whether they follow the others far less than is usual, and chance does not explain it."""
    own, typical = np.arctanh(np.clip([row["correlation"] or 0, usual["correlation"] or 0], -0.999, 0.999))
    return bool(own < min(typical / 2, typical - 2 / (row["votes"] - 3) ** 0.5))


def _spam_probability(votes: int, correlation: float | None, usual: float | None) -> float:
    """Sets no correlation with the others against a usual one. Where the crowd has none, the prior stays."""
    if votes <= 3 or usual is None:
        return SPAM_PRIOR
    own, typical = np.arctanh(np.clip([correlation or 0, max(usual, 0)], -0.999, 0.999))
    follows = logsumexp(-(votes - 3) * (own - _CLOSENESS * typical) ** 2 / 2, b=1 / len(_CLOSENESS))
    return float(expit(logit(SPAM_PRIOR) - (votes - 3) * own**2 / 2 - follows))
