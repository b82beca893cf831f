"""The `gold` and `corrected` estimators, which take a column of labels for the truth."""

from dataclasses import replace

import numpy as np

from annomap_assets.analysis.bootstrap import BayesianBootstrap
from annomap_assets.analysis.votes import Integers
from annomap_assets.judging.metrics import ConfusionMargins
from annomap_assets.judging.panel import MISSING, Estimator, Panel, ScoredLabels, UnidentifiedError

# With a tie-breaker, nearly all items with two votes are unanimous, and none with three.
UNANIMITY_GAP = 0.75


def against_gold(panel: Panel, rng: np.random.Generator) -> Estimator:
    """Against the adjudicated label where there is one, else the humans' majority."""
    estimator = _against(panel, panel.gold, panel.vote_gold, rng)
    return replace(estimator, leans_to="worse" if panel.is_adjudicated or has_tie_breaks(panel) else None)


def against_corrected(panel: Panel, rng: np.random.Generator) -> Estimator:
    """Against the recoded label where there is one, else the gold label."""
    recoded = panel.corrected != MISSING
    if not recoded.any():
        raise UnidentifiedError("No recoded labels were given; name their column with --corrected.")
    # A recoded column often repeats the gold label, which holds the coder's own vote.
    changed = (recoded & (panel.corrected != panel.gold))[panel.votes.item]
    by_vote = np.where(changed, panel.corrected[panel.votes.item], panel.vote_gold)
    estimator = _against(panel, np.where(recoded, panel.corrected, panel.gold), by_vote, rng)
    return replace(estimator, leans_to="better")


def has_tie_breaks(panel: Panel) -> bool:
    """Whether items got more votes because the first disagreed, so that a vote shapes who else votes."""
    votes = np.bincount(panel.votes.item)
    is_unanimous = np.bincount(panel.votes.item, panel.votes.label != panel.gold[panel.votes.item]) == 0
    items = np.bincount(votes)
    sizes = np.flatnonzero((items >= 5) & (np.arange(len(items)) >= 2))
    unanimity = np.bincount(votes, is_unanimous)[sizes] / items[sizes]
    return bool((np.maximum.accumulate(unanimity) - unanimity > UNANIMITY_GAP).any())


def _against(panel: Panel, by_item: Integers, by_vote: Integers, rng: np.random.Generator) -> Estimator:
    voted = panel.votes.per_item > 0
    boot = BayesianBootstrap(np.where(voted | (by_item != MISSING), 0, MISSING), rng)

    def tally(judged: ScoredLabels) -> tuple[ConfusionMargins, int]:
        truth = by_item[judged.item] if judged.vote is None else by_vote[judged.vote]
        known = truth != MISSING
        seen = ConfusionMargins.of(
            boot, judged.item[known], judged.said[known], truth[known], len(panel.classes)
        )
        return seen, int(known.sum())

    ties = int((voted & (by_item == MISSING)).sum())
    warning = (
        f"{ties:,} items with tied votes have no gold label and are left out. "
        "If they are the hard ones, that flatters a machine."
    )
    return Estimator(tally, [warning] if ties else [])
