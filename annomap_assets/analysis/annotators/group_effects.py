"""How a group of annotators votes, against the others on the same items.

The effect is the slope of a regression with an intercept for each item. An attribute belongs to people and not
to votes, so the error comes from leaving out one annotator at a time. With everyone on every item, that is Welch's
test on the annotators' own means.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags, Floats, Integers
from annomap_assets.store.tables.votes import WITHHELD

MOST_GROUPS, MOST_CLASSES, FEWEST_ITEMS = 30, 20, 10
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class _Contrast:
    """The votes on the items that both a group and someone else labelled."""

    item: Integers
    annotator: Integers
    is_member: Flags

    def effect(self, values: Floats) -> Row:
        x, y = self._within_items(self.is_member), self._within_items(values)
        effect = float(x @ y / (x @ x))
        pull, weight = x * (y - effect * x), x * x
        # Leaving a vote out also moves its item's mean.
        sizes = np.bincount(self.item)[self.item]
        own_pull, own_weight = (
            np.bincount(self.annotator, each * sizes / (sizes - 1)) for each in (pull, weight)
        )
        parts = []
        for side in (self.is_member, ~self.is_member):
            people = np.flatnonzero(np.bincount(self.annotator[side]))
            if len(people) < 2:
                return {"effect": effect}
            shifts = own_pull[people] / (weight.sum() - own_weight[people])
            # They count as fewer, if a few did most.
            count = own_weight[people].sum() ** 2 / (own_weight[people] ** 2).sum()
            parts.append((shifts @ shifts * (len(people) - 1) / len(people) + 1e-12, count - 1))
        variances, freedoms = np.array(parts).T
        freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
        # People who differ on just a few items would look certain without the items' own variance.
        by_items = (np.bincount(self.item, pull) ** 2).sum() / weight.sum() ** 2
        error = np.sqrt(max(variances.sum(), by_items))
        reach = float(stats.t.isf(0.025, freedom) * error)
        p_value = float(2 * stats.t.sf(abs(effect) / error, freedom))
        return {"effect": effect, "ci_low": effect - reach, "ci_high": effect + reach, "p_value": p_value}

    def _within_items(self, values: Floats | Flags) -> Floats:
        means = np.bincount(self.item, values) / np.bincount(self.item).clip(1)
        return np.asarray(values - means[self.item])


def group_effects(votes: pl.DataFrame, attributes: pl.DataFrame, camps: pl.DataFrame) -> list[Row]:
    """`votes` has item_id, annotator_id and a label or, on a scale, a value. `camps` has annotator_id and camp."""
    measures: dict[str | None, pl.Expr] = {None: pl.col("value")}
    if votes["label"].count():
        labels = votes["label"].value_counts().sort(-pl.col("count").cast(int), "label")["label"]
        measures = {label: pl.col("label") == label for label in labels.head(MOST_CLASSES)}
    # Numbers in place of ids make the passes over the votes several times quicker.
    ids = votes["annotator_id"].unique().sort()
    coded = votes.select(
        pl.col("item_id").rank("dense").alias("item"),
        pl.col("annotator_id").cast(pl.Enum(ids)).to_physical().alias("annotator"),
        *(measure.alias(str(at)) for at, measure in enumerate(measures.values())),
    ).sort("item", "annotator")
    rows: list[Row] = []
    # Of two classes or two groups, each mirrors the other, and makes no test of its own.
    comparisons = 0.0
    for (attribute,), people in attributes.sort("attribute").group_by("attribute", maintain_order=True):
        people = people.select("annotator_id", subgroup="value")
        aligned = ids.to_frame().join(people, on="annotator_id", how="left", maintain_order="left")
        for subgroup, shared in _groups(aligned["subgroup"], coded):
            contrast = _Contrast(*(each.to_numpy() for each in shared["item", "annotator", "is_member"]))
            about = {
                "attribute": attribute,
                "subgroup": subgroup,
                "annotators": shared.filter("is_member")["annotator"].n_unique(),
                "items": shared["item"].n_unique(),
                **_camp(people.join(camps.drop_nulls("camp"), on="annotator_id"), subgroup),
            }
            for at, label in enumerate(measures):
                rows.append(about | {"label": label} | contrast.effect(shared[str(at)].to_numpy()))
            comparisons += 0.5 if people["subgroup"].n_unique() == 2 else 1
    tests = max(comparisons, 1) * (1 if len(measures) == 2 else len(measures))
    return [_corrected(row, tests, max(comparisons, 1)) for row in rows]


def _groups(of_each: pl.Series, votes: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    """From each annotator's group: the largest groups, each with the votes on the items that it shares with others."""
    known = votes.filter(of_each.is_not_null().gather(votes["annotator"]))
    item, sizes = known["item"].to_numpy(), of_each.filter(of_each != WITHHELD).value_counts()
    for subgroup in sizes.sort(-pl.col("count").cast(int), "subgroup")["subgroup"].head(MOST_GROUPS):
        is_member = (of_each == subgroup).gather(known["annotator"])
        members = np.bincount(item, is_member.to_numpy())
        if (is_shared := (members > 0) & (members < np.bincount(item))).sum() >= FEWEST_ITEMS:
            yield subgroup, known.with_columns(is_member=is_member).filter(is_shared[item])


def _camp(people: pl.DataFrame, subgroup: str) -> Row:
    """The camp in which the group is most surely over-represented, by Fisher's exact test."""
    is_member, found = people["subgroup"] == subgroup, []
    if is_member.all() or not is_member.any():
        return {}
    for camp in people["camp"].unique().sort():
        in_camp = people["camp"] == camp
        own, others = in_camp.filter(is_member), in_camp.filter(~is_member)
        p_value = stats.hypergeom.sf(own.sum() - 1, people.height, in_camp.sum(), len(own))
        found.append((p_value, camp, own.mean(), others.mean()))
    p_value, camp, share, elsewhere = min(found)
    return {"camp": camp, "camp_share": share, "camp_share_others": elsewhere, "camp_p": p_value * len(found)}


def _corrected(row: dict[str, Any], tests: float, groups: float) -> Row:
    """Bonferroni's correction."""
    if row.get("camp_p", 1) * groups >= SIGNIFICANCE:
        row = {name: value for name, value in row.items() if not name.startswith("camp")}
    return row | {"p_adjusted": min(1.0, tests * row["p_value"]) if "p_value" in row else None}
