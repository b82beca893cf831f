"""Whether labellers err together more often than a latent class model allows.

A label's residual is whether it is right, less its labeller's rate of being right. If errors are
independent, two labels' residuals on one item are uncorrelated: this is the score test of that.
"""

from itertools import combinations

import numpy as np
from scipy.special import ndtri

from annomap_assets.analysis.dawid_skene import Mixture, confusions
from annomap_assets.analysis.votes import Floats
from annomap_assets.judging.metrics import ratio

FALSE_ALARMS = 0.01
# With enough items any trace of dependence is significant, and a trace does no harm.
SMALLEST_CORRELATION = 0.03
# Pairs are tested among this many labellers; the humans are also tested as a group.
MOST_PAIRED = 6
FEWEST_SHARED_ITEMS = 50
FITS = 100


def dependence_warnings(mixture: Mixture, parameters: Floats, posterior: Floats, labellers: int) -> list[str]:
    """The first labeller is the machine, and the last stands for all the coders with few votes."""
    correlations = _correlations(mixture, parameters[..., :FITS], posterior, labellers)
    if not correlations:
        return []
    critical = -ndtri(FALSE_ALARMS / len(correlations))
    found = []
    for who, values in correlations:
        # Overfitting raises the refits above the fit as much as it raises the fit above the truth.
        value = 2 * values[0] - values[1:].mean()
        if value > max(SMALLEST_CORRELATION, critical * values[1:].std()):
            found.append((value, who))
    if not found:
        return []
    value, who = max(found)
    warning = (
        "The votes show that errors are not independent, so this estimate may be biased and an "
        f"audit is safer. Errors are most correlated between {who} ({value:.2f}), though the cause "
        "may lie with others."
    )
    return [warning]


def _correlations(
    mixture: Mixture, parameters: Floats, posterior: Floats, labellers: int
) -> list[tuple[str, Floats]]:
    """The residuals' correlation in each fit, for the pairs and groups that share items. Nobody is named."""
    _, classes, fits = parameters.shape
    mass = posterior[..., :fits] * mixture.weights[:, None, :fits]  # (patterns, classes, fits)
    right = np.exp(np.einsum("lccf->lcf", confusions(parameters)))  # (labellers, classes, fits)
    labels = mixture.patterns[:, :-1].toarray().reshape(-1, labellers, classes)

    def residuals(group: slice) -> tuple[Floats, Floats, Floats]:
        """Over a group's labels on an item: the residuals' sum, their squares', their spreads'."""
        said, rate = labels[:, group], right[group]
        given, hits = said.sum(axis=2), said.sum(axis=1)[..., None]
        hit_rates = (said.transpose(2, 0, 1) @ rate.transpose(1, 0, 2)).transpose(1, 0, 2)
        squares = hits - 2 * hit_rates + np.tensordot(given, rate**2, 1)
        return hits - np.tensordot(given, rate, 1), squares, given.sum(axis=1)

    def correlation(products: Floats, pairs: Floats, variance: Floats) -> Floats:
        total = np.einsum("pcf,pcf->f", mass, products)
        is_enough = (pairs > 0) @ mixture.weights[:, 0] >= FEWEST_SHARED_ITEMS
        return ratio(total, pairs @ mixture.weights[:, :fits] * variance * is_enough)

    def variance(squares: Floats, counts: Floats) -> Floats:
        return correlation(squares, counts, np.ones(fits))

    humans, squares, votes = residuals(slice(1, None))
    spread = variance(squares, votes)
    singles = [
        (residual, count, variance(own, count))
        for position in range(min(labellers - 1, MOST_PAIRED))
        for residual, own, count in [residuals(slice(position, position + 1))]
    ]
    pairs = [("the machine and the humans", singles[0], (humans, votes, spread))]
    for a, b in combinations(singles, 2):
        pairs.append(("the machine and one annotator" if a is singles[0] else "two annotators", a, b))
    found = [("the humans at large", correlation(humans**2 - squares, votes**2 - votes, spread))]
    found += [(who, correlation(a[0] * b[0], a[1] * b[1], np.sqrt(a[2] * b[2]))) for who, a, b in pairs]
    return [(who, values) for who, values in found if np.isfinite(values).all()]
