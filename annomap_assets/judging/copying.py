"""Whether a machine's labels and one annotator's are too alike to have been made apart.

That happens where a person accepts the machine's suggestions, or the machine learnt from that person's labels of
the same items. Their votes would then flatter it.
"""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.panel import Panel

FALSE_ALARMS = 0.01
FEWEST_ITEMS = 20
# How often the two may differ, as a share of how often the annotator differs from other people, to be the same.
SAME = 1 / 8
# The same for a partial copy, as a share of how often they should differ and of the nearest colleague's rate.
ALIKE = 0.6


def copies(panel: Panel) -> Iterator[dict[str, object]]:
    """Each such annotator, with the machine."""
    counts = panel.votes.sparse_counts
    sizes, pairs = counts.sum(axis=1), counts.power(2).sum(axis=1) - counts.sum(axis=1)
    busy = np.flatnonzero(np.bincount(panel.votes.annotator) >= FEWEST_ITEMS)
    level = FALSE_ALARMS / max(len(busy) * len(panel.machines), 1)
    for votes in (panel.votes.of_annotator[coder] for coder in busy):
        item, own = panel.votes.item[votes], panel.votes.label[votes]
        others, allies = sizes[item] - 1, counts[item, own] - 1
        for machine, labels in panel.machines.items():
            said = labels[item]
            used = (said >= 0) & (others > 0)
            if (n := int(used.sum())) < FEWEST_ITEMS:
                continue
            is_same, own_share = (said == own)[used], allies[used] / others[used]
            apart, from_people = 1 - is_same.mean(), 1 - own_share.mean()
            # A faultless machine would differ from a typical annotator half as often as other people do.
            if stats.binom.cdf((~is_same).sum(), n, from_people / 2) > level:
                continue
            if apart > SAME * from_people:
                rest = others[used]
                its_share = (counts[item[used], said[used]] - is_same) / rest
                among = (pairs[item] - 2 * allies)[used] / (rest * (rest - 1)).clip(1)
                shares = np.array([is_same, among, own_share, its_share])[:, rest > 1]
                if not _exceeds_their_skill(shares, len(panel.classes), level):
                    continue
                if apart > ALIKE * _nearest_colleague(panel, votes):
                    continue
            annotator = panel.coders[panel.votes.annotator[votes[0]]]
            yield {"annotator_id": annotator, "labeller": machine, "agreement": 1 - apart, "n": n}
            break


def _exceeds_their_skill(shares: Floats, classes: int, level: float) -> bool:
    """A good machine also agrees with a careful person among careless ones, which Spearman's tetrad tells apart.

    The rows are each item's agreement of the two, among the others, and of each of the two with the others.
    Beyond chance, and with independent errors, the first two multiply to what the last two do.
    """
    if (n := shares.shape[1]) < FEWEST_ITEMS:
        return False
    beyond = (shares * classes - 1) / (classes - 1)
    both, among, own, its = beyond.mean(axis=1)
    error = (np.array([among, both, -its, -own]) @ beyond).std(ddof=1) / np.sqrt(n)
    is_clear = both * among - own * its > stats.norm.isf(level) * error
    return bool(is_clear and among * (1 - both) <= ALIKE * (among - own * its))


def _nearest_colleague(panel: Panel, votes: Integers) -> float:
    """How often the likest other annotator differs from these votes. A machine may just be of their camp."""
    own = np.full(len(panel.gold), -1)
    own[panel.votes.item[votes]] = panel.votes.label[votes]
    theirs = own[panel.votes.item]
    shared = (theirs >= 0) & (panel.votes.annotator != panel.votes.annotator[votes[0]])
    items, differing = (
        np.bincount(panel.votes.annotator, each) for each in (shared, shared & (theirs != panel.votes.label))
    )
    return float(np.min(differing / items.clip(1), where=items >= FEWEST_ITEMS, initial=1))
