"""Agreement coefficients for a whole dataset, on the items that have two votes or more.

Krippendorff (2011), Computing Krippendorff's alpha-reliability; Fleiss (1971); Gwet (2008);
Cohen (1960, 1968). Chance agreement uses class shares pooled over those items' votes.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import UNDEFINED, Array, Bootstrap, Row, interval, ratio

POOLED = ("raw_agreement", "alpha_nominal", "alpha_ordinal", "alpha_interval", "fleiss_kappa", "gwet_ac1")
PAIRED = ("cohen_kappa", "weighted_kappa")
NEED_AN_ORDER = ("alpha_ordinal", "alpha_interval", "weighted_kappa")
UNPAIRED = "No item has two votes, so there is no agreement to measure."
ONLY_FOR_TWO = "It is defined for two annotators: annotator_pairs has it for each pair."


def coefficients(coincidences: pl.DataFrame, paired_votes: pl.DataFrame, classes: pl.DataFrame) -> list[Row]:
    """Every coefficient with its interval, or null with the reason."""
    if coincidences.is_empty():
        return rows_of(dict.fromkeys((*POOLED, *PAIRED), UNPAIRED))
    found: dict[str, Array | str] = dict.fromkeys((*POOLED, *PAIRED), ONLY_FOR_TWO)
    found |= _pooled(coincidences, classes.sort("position"))
    if len(paired_votes):
        found |= _cohen(paired_votes, len(classes))
    if not classes["is_ordinal"].all():
        found |= dict.fromkeys(NEED_AN_ORDER, "The labels have no declared order.")
    return rows_of(found)


def rows_of(found: Mapping[str, Array | str], if_undefined: str = "Only one class was used") -> list[Row]:
    """From each coefficient's estimate, or the reason why it has none."""
    rows: list[Row] = []
    for name, estimate in found.items():
        reason = None
        if isinstance(estimate, str):
            reason, estimate = estimate, UNDEFINED
        elif np.isnan(estimate[0]):
            reason = f"{if_undefined}, so agreement cannot be told from chance."
        rows.append({"coefficient": name, **interval(estimate), "reason": reason})
    return rows


def _pooled(cells: pl.DataFrame, classes: pl.DataFrame) -> dict[str, Array]:
    boot = Bootstrap(cells["unit"].to_numpy())
    first, second, weight, item_votes = (
        cells[name].to_numpy() for name in ("first", "second", "weight", "item_votes")
    )
    counts = boot.totals(weight, first, len(classes))  # (estimates, classes)
    votes = counts.sum(axis=1)
    chance = ((counts / votes[:, None]) ** 2).sum(axis=1)
    raw = ratio(boot.total((first == second) * weight / item_votes), boot.total(weight / item_votes))
    disagreement = boot.total((first != second) * weight) / votes
    estimates = {
        "raw_agreement": raw,
        "alpha_nominal": 1 - (1 - 1 / votes) * ratio(disagreement, 1 - chance),
        "fleiss_kappa": _beyond_chance(raw, chance),
        "gwet_ac1": _beyond_chance(raw, ratio(1 - chance, np.array(len(classes) - 1))),
    }
    if classes["is_ordinal"].all():
        values = classes["position" if classes["value"].has_nulls() else "value"].to_numpy()
        scales = {
            "alpha_ordinal": counts.cumsum(axis=1) - counts / 2,
            "alpha_interval": np.broadcast_to(values, counts.shape),
        }
        for name, scale in scales.items():
            estimates[name] = _metric_alpha(boot, cells, counts, scale)
    return estimates


def _metric_alpha(boot: Bootstrap, cells: pl.DataFrame, counts: Array, scale: Array) -> Array:
    """Alpha under squared distances on `scale`. Mid-ranks, which each resample moves, are one."""
    first, second, weight = (cells[name].to_numpy() for name in ("first", "second", "weight"))
    observed = np.zeros(len(counts))
    for position in np.unique(first):
        where = first == position
        row = boot.totals(weight[where], second[where], counts.shape[1], where)
        observed += (row * (scale - scale[:, [position]]) ** 2).sum(axis=1)
    votes = counts.sum(axis=1)
    centre = (counts * scale).sum(axis=1) / votes
    spread = (counts * (scale - centre[:, None]) ** 2).sum(axis=1)
    spread *= (counts > 0).sum(axis=1) > 1  # With one class, what is left is rounding error.
    return np.asarray(1 - (votes - 1) * ratio(observed, 2 * votes * spread))


def _cohen(votes: pl.DataFrame, classes: int) -> dict[str, Array]:
    boot = Bootstrap(votes["unit"].to_numpy())
    x, y = votes["first"].to_numpy(), votes["second"].to_numpy()
    ones = np.ones(len(votes))
    matches = (boot.totals(ones, x, classes) * boot.totals(ones, y, classes)).sum(axis=1)
    chance_distance = boot.mean(x**2 + y**2) - 2 * boot.mean(x) * boot.mean(y)
    return {
        "cohen_kappa": _beyond_chance(boot.mean(x == y), matches / boot.total(ones) ** 2),
        "weighted_kappa": 1 - ratio(boot.mean((x - y) ** 2), chance_distance),
    }


def _beyond_chance(observed: Array, chance: Array) -> Array:
    return ratio(observed - chance, 1 - chance)
