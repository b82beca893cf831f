"""Which items may be left to the machines, at an error rate that the user sets.

Items are put in order by how many machines agree, then by their confidence. That order never looks at
people's labels, so those can test each threshold fairly (Learn then Test; Angelopoulos et al. 2021).
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags, Floats, Integers
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.panel import MISSING

RISK = 0.05
STEPS = 10


@dataclass(frozen=True)
class JointLabels:
    """For each item, the label that most machines gave, how many did, and their mean confidence or -inf."""

    label: Integers
    agreeing: Integers
    confidence: Floats

    def reach(self, agreeing: int, confidence: float) -> Flags:
        return np.asarray(
            (self.agreeing > agreeing) | ((self.agreeing == agreeing) & (self.confidence >= confidence))
        )


def joint_labels(corpus: LabelledCorpus) -> JointLabels:
    """A tie goes to the surer machine, then to the one that agrees most with the others."""
    said, items = corpus.said, np.arange(corpus.items.height)
    support = np.array([(said == labels).sum(axis=0) * (labels != MISSING) for labels in said])
    typical = np.broadcast_to(support.mean(axis=1, keepdims=True), said.shape)
    leader = np.lexsort((typical, np.nan_to_num(corpus.confidence, nan=-np.inf), support), axis=0)[-1]
    label = said[leader, items]
    counted = (said == label) & ~np.isnan(corpus.confidence)
    mean = np.where(counted, corpus.confidence, 0).sum(axis=0) / counted.sum(axis=0).clip(1)
    return JointLabels(label, support[leader, items], np.where(counted.any(axis=0), mean, -np.inf))


def mistakes(corpus: LabelledCorpus, labels: Integers, tolerance: float) -> Flags:
    """For each voted item: whether its label is not the gold one or, on a scale, is far from people's mean."""
    labels = labels[: corpus.voted]
    if corpus.scale is None:
        return np.asarray(labels != corpus.gold)
    return np.asarray(abs(corpus.scale[labels] - corpus.human_mean(corpus.scale)).round(9) >= tolerance)


def route(corpus: LabelledCorpus, target: float, tolerance: float) -> tuple[list[Row], pl.DataFrame]:
    """The rows of `routing_thresholds`, strictest first, and of `routed_items`."""
    joint = joint_labels(corpus)
    is_wrong, candidates = mistakes(corpus, joint.label, tolerance), _candidates(joint)
    checked = [joint.reach(*candidate)[: corpus.voted] for candidate in candidates]
    sizes, errors = np.array([(each.sum(), is_wrong[each].sum()) for each in checked]).T
    chosen = _loosest_safe(sizes, errors, target)
    rows: list[Row] = [
        {
            "position": at,
            "agreeing": agreeing,
            "confidence": confidence if np.isfinite(confidence) else None,
            "share": float(joint.reach(agreeing, confidence).mean()),
            "n": int(n),
            "error_rate": float(wrong / n) if n else None,
            "ci_high": float(stats.beta.isf(RISK, wrong + 1, n - wrong)) if wrong < n else 1.0,
            "target": target,
            "is_chosen": at == chosen,
        }
        for at, ((agreeing, confidence), n, wrong) in enumerate(zip(candidates, sizes, errors, strict=True))
    ]
    is_left = np.zeros(len(joint.label), bool) if chosen is None else joint.reach(*candidates[chosen])
    items = corpus.items.select(
        "item_id",
        label=pl.Series(corpus.panel.classes).gather(pl.Series(joint.label).replace(MISSING, None)),
        agreeing=joint.agreeing,
        confidence=pl.Series(joint.confidence).replace(-np.inf, None),
        route=pl.when(pl.Series(is_left)).then(pl.lit("machine")).otherwise(pl.lit("human")),
        has_votes=pl.int_range(pl.len()) < corpus.voted,
    )
    return rows, items


def _candidates(joint: JointLabels) -> list[tuple[int, float]]:
    """Each number of agreeing machines, and each tenth of the items in between."""
    order = np.lexsort((joint.confidence, joint.agreeing))[::-1][: np.count_nonzero(joint.agreeing)]
    lowest = {
        int(count): joint.confidence[joint.agreeing == count].min()
        for count in np.unique(joint.agreeing[order])
    }
    tenths = [
        (int(joint.agreeing[at]), float(joint.confidence[at]))
        for at in order[len(order) * np.arange(1, STEPS) // STEPS]
    ]
    between = {(count, confidence) for count, confidence in tenths if confidence > lowest[count]}
    return sorted(between | {(count, -np.inf) for count in lowest}, reverse=True)


def _loosest_safe(sizes: Integers, errors: Integers, target: float) -> int | None:
    """Exact binomial tests that share one risk of being wrong, and hand on what a success leaves unused.

    This is Wiens's (2003) fallback procedure. Half goes to the first threshold that has enough items to pass.
    """
    possible = np.flatnonzero((1 - target) ** sizes <= RISK / 2)
    chosen, allowance = None, RISK / 2
    for at in possible:
        allowance += RISK / 2 / len(possible)
        if stats.binom.cdf(errors[at], sizes[at], target) <= allowance:
            chosen = int(at)
        else:
            allowance = 0
    return chosen
