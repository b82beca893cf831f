"""How large an audit must be for recall and precision to have intervals of a given width.

This is the linearised variance of a ratio under two-phase sampling. What the adjudicator will
answer is forecast by the latent class model, and by the answers given so far.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.errors import AnnomapError
from annomap_assets.judging.audit import PRIOR_ANSWERS, AuditSample
from annomap_assets.judging.audit_design import sample_sizes
from annomap_assets.judging.latent_class import MOST_CLASSES, class_probabilities
from annomap_assets.judging.metrics import ratio
from annomap_assets.judging.panel import MISSING, Panel

WIDTH_IN_DEVIATIONS = 3.92
# The forecast weighs as much as this many real answers in each stratum.
FORECAST_ANSWERS = 50
SHARES = np.unique(
    [round(step * scale, 5) for scale in (1, 0.1, 0.01, 0.001) for step in np.arange(0.1, 1.01, 0.02)]
)
# Reading every disagreement has its own worth, so it is preferred at up to this much more work.
PREMIUM = 2


@dataclass(frozen=True)
class Plan:
    agreements: float
    disagreements: float
    rows: int
    width: float  # Of the widest interval.


@dataclass(frozen=True)
class Forecast:
    sizes: Floats  # (strata,)
    drawn: Floats
    is_agreement: Floats
    # Each is (strata, ratios), for every machine's recall and precision in the classes asked for.
    between: Floats  # The variance that would remain if every item were answered.
    within: Floats  # The variance that one answer stands for.
    imagined: Floats  # The same for the estimator's imagined answer.

    def plan(self, agreements: float, disagreements: float) -> Plan:
        shares = np.where(self.is_agreement, agreements, disagreements)
        rows = np.maximum(sample_sizes(self.sizes, shares), self.drawn)
        scale = self.sizes * (self.sizes - rows) / (rows + PRIOR_ANSWERS) ** 2
        variance = self.between.sum(axis=0) + (scale * rows) @ self.within + scale @ self.imagined
        width = WIDTH_IN_DEVIATIONS * np.sqrt(np.nanmax(variance, initial=0))
        return Plan(float(agreements), float(disagreements), int(rows.sum()), min(float(width), 1.0))

    def smallest(self, width: float) -> Plan | None:
        """None if even an answer for every item would leave an interval wider."""
        plans = []
        for disagreements in SHARES[::-5]:
            candidates = (self.plan(agreements, disagreements) for agreements in SHARES)
            if not (found := next((plan for plan in candidates if plan.width <= width), None)):
                break
            plans.append(found)
        cheapest = min(plans, key=lambda plan: plan.rows, default=None)
        return plans[0] if cheapest and plans[0].rows <= PREMIUM * cheapest.rows else cheapest


def forecast(panel: Panel, design: pl.DataFrame, sample: AuditSample, wanted: list[int]) -> Forecast:
    """`sample` is the design over the panel's items, and `wanted` the classes that matter."""
    if len(panel.classes) > MOST_CLASSES:
        raise AnnomapError(
            f"An audit can be planned for at most {MOST_CLASSES} classes, and there are {len(panel.classes)}.\n"
            "Export one with the default shares, and enlarge it if its intervals are too wide."
        )
    by_item = panel.item_ids.to_frame("item_id").join(design, on="item_id", how="left", maintain_order="left")
    inside = sample.stratum != MISSING
    stratum, own = sample.stratum[inside], by_item.filter(inside)
    sizes = np.bincount(stratum).astype(float)
    drawn = np.bincount(stratum, own["audit_row"].is_not_null().to_numpy()).astype(float)
    agreeing = np.bincount(stratum, own["is_agreement"].to_numpy()).astype(float)
    answered = np.flatnonzero(sample.truth != MISSING)
    parts = []
    for machine, labels in panel.machines.items():
        items, probabilities = class_probabilities(panel, machine, np.random.default_rng(0))
        guessed = _sums(sample, labels, items, probabilities)
        seen = _sums(sample, labels, answered, np.eye(len(panel.classes))[sample.truth[answered]])
        blend = FORECAST_ANSWERS * guessed[:3] / np.maximum(guessed[3], 1) + seen[:3]
        hits, said, actual = (blend / (FORECAST_ANSWERS + seen[3]))[..., wanted]
        chance = 1 / len(panel.classes)
        parts.append(_variances(sizes, hits, actual, said * chance, np.full_like(said, chance)))
        parts.append(_variances(sizes, hits, said, said * chance, said))
    return Forecast(sizes, drawn, agreeing, *np.concatenate(parts, axis=-1))


def _sums(sample: AuditSample, labels: Integers, items: Integers, truth: Floats) -> Floats:
    """Hits, labels given, true classes and items, each as (strata, classes)."""
    classes, inside = truth.shape[1], sample.stratum[items] != MISSING
    said = labels[items, None] == np.arange(classes)
    truth = truth * (labels[items, None] != MISSING)
    sums = np.zeros((len(sample.stratum_gold), 4, classes))
    each = np.stack([said * truth, said, truth, np.ones_like(truth)], axis=1)
    np.add.at(sums, sample.stratum[items][inside], each[inside])
    return sums.transpose(1, 0, 2)


def _variances(
    sizes: Floats, hits: Floats, base: Floats, imagined_hits: Floats, imagined_base: Floats
) -> Floats:
    """For the ratio of hits to base, given as shares of each stratum. Every hit is in the base."""
    total = sizes @ base
    rate = ratio(sizes @ hits, total)

    def moments(hits: Floats, base: Floats) -> tuple[Floats, Floats]:
        return hits - rate * base, hits * (1 - 2 * rate) + rate**2 * base

    mean, square = moments(hits, base)
    imagined_mean, imagined_square = moments(imagined_hits, imagined_base)
    imagined = PRIOR_ANSWERS * (imagined_square - 2 * mean * imagined_mean + mean**2)
    return ratio(np.stack([sizes[:, None] * square, square - mean**2, imagined]), total**2)
