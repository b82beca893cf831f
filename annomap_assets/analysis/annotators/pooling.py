"""The evidence on each annotator over all the questions of a study."""

from collections.abc import Iterable, Iterator

import polars as pl
from scipy.stats import t as student

from annomap_assets.analysis.annotators.verdicts import FEWEST_VOTES
from annomap_assets.analysis.bootstrap import Row

# As shares of the usual skill.
BLIND, WEAK = 1 / 3, 2 / 3
# Among many annotators, some fall short of a 95% limit by luck. A verdict needs more.
SURE = 0.999


def vote_distances(votes: pl.DataFrame, *, is_numeric: bool) -> pl.DataFrame:
    """For each vote: its mean distance from the item's other votes, and that of a blind vote with the same habits.

    `votes` has item_id, annotator_id and value. Distances are in units of the question's usual blind one.
    """
    value, others = pl.col("value"), pl.len().over("item_id") - 1
    votes = votes.filter(others > 0).sort("item_id", "annotator_id")
    if is_numeric:
        votes = votes.with_columns(value - value.mean())
        first, second = (((value**power).sum().over("item_id") - value**power) / others for power in (1, 2))
        votes = votes.with_columns(first=first, second=second)
        # A steady bias is no lack of skill, and shifts both distances alike.
        own = value - (value - pl.col("first")).mean().over("annotator_id")
        votes = votes.with_columns(own).with_columns(
            observed=value**2 - 2 * value * pl.col("first") + pl.col("second"),
            blind=(value**2).mean().over("annotator_id")
            - 2 * value.mean().over("annotator_id") * pl.col("first")
            + pl.col("second"),
        )
    else:
        habits = votes.group_by("annotator_id", "value").len("n")
        habits = habits.with_columns(habit=pl.col("n") / pl.sum("n").over("annotator_id")).drop("n")
        tallies = votes.group_by("item_id", other="value").len("n")
        is_own = pl.col("other") == value
        votes = (
            votes.join(tallies, on="item_id")
            .join(habits.rename({"value": "other"}), on=["annotator_id", "other"], how="left")
            .with_columns(pl.col("n") - is_own)
            .group_by("item_id", "annotator_id")
            .agg(
                observed=1 - (pl.col("n") * is_own).sum() / pl.sum("n"),
                blind=1 - (pl.col("n") * pl.col("habit")).sum() / pl.sum("n"),
            )
        )
    usual = pl.mean("blind")
    return votes.filter(usual > 1e-12).select(
        "item_id",
        "annotator_id",
        observed=pl.col("observed") / usual,
        blind=pl.col("blind") / usual,
        usual=pl.col("blind") * pl.mean("observed") / usual**2,
    )


def pooled_rows(questions: Iterable[pl.DataFrame], flagged: dict[str, list[str]]) -> Iterator[Row]:
    """From each question's `vote_distances`. An annotator's answers on one item count as one piece of evidence."""
    votes = pl.concat(each.with_columns(question=at) for at, each in enumerate(questions))
    answered = dict(votes.group_by("annotator_id").agg(pl.n_unique("question")).rows())
    observed, blind = pl.col("observed"), pl.col("blind")
    ratio = observed.sum() / blind.sum()
    people = (
        votes.group_by("annotator_id", "item_id")
        .agg(pl.sum("observed", "blind", "usual"), votes=pl.len())
        .sort("annotator_id", "item_id")
        .group_by("annotator_id", maintain_order=True)
        .agg(
            pl.sum("votes"),
            items=pl.len(),
            skill=(1 - ratio).round(9).fill_nan(None),
            error=((observed - ratio * blind).std() * pl.len().sqrt() / blind.sum()).round(9).fill_nan(None),
            usual_skill=(1 - pl.sum("usual") / blind.sum()).round(9).fill_nan(None),
        )
    )
    for row in people.to_dicts():
        who, skill, usual = row["annotator_id"], row["skill"], row["usual_skill"]
        verdict = "too few votes"
        if row["items"] >= FEWEST_VOTES and skill is not None:
            margin, sure = student.ppf([0.975, SURE], row["items"] - 1) * row["error"]
            row |= {"ci_low": skill - margin, "ci_high": min(1, skill + margin)}
            if skill + margin < WEAK * usual and skill + sure < usual and usual > 0:
                is_blind = skill < BLIND * usual and skill - margin <= 0
                verdict = "ignores the items" if is_blind else "below the others"
            elif skill - margin > 0:
                verdict = "reliable"
        if who in flagged and verdict != "ignores the items":
            verdict = "check some questions"
        yield row | {"questions": answered[who], "flagged_on": flagged.get(who, []), "verdict": verdict}
