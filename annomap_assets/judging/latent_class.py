"""The `latent_class` estimator: the truth is inferred from every raw label, and never seen.

Intervals come from refitting under random item weights (Newton and Raftery 1994).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from annomap_assets.analysis.dawid_skene import Mixture
from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.dependence import dependence_warnings
from annomap_assets.judging.metrics import ConfusionMargins
from annomap_assets.judging.panel import MISSING, Estimator, Panel, ScoredLabels, UnidentifiedError

MOST_CLASSES = 30
MOST_CODERS = 100
# A coder needs this many votes for each class to have a confusion matrix of their own; the rest
# share one. Many thinly fitted matrices bias the fit, but a small team's few do no harm.
VOTES_PER_CLASS = 60
TEAM, TEAM_VOTES_PER_CLASS = 8, 10
FEWEST_ITEMS = 20
# The most that the ends of the interval for a class's share may differ by, as a factor.
MOST_SHARE_RATIO = 3
# Patterns times classes: past the first, items are sampled; the second sets the number of refits.
MOST_CELLS = 40_000
REFIT_CELLS = 500_000
FEWEST_REFITS, MOST_REFITS = 200, 500
# Pseudo-counts on each row of a confusion matrix: a faint belief that labellers beat chance.
PRIOR_RIGHT, PRIOR_WRONG = 1.0, 0.25


@dataclass(frozen=True)
class _Patterns:
    """Items with the same labels from the same labellers are fitted once."""

    names: list[str | None]  # The machines, the coders modelled alone, and None for the others.
    matrix: sparse.csr_array
    of_item: Integers  # MISSING for an item that is not used.
    sizes: Floats
    of_every_item: sparse.csr_array  # The rows of `matrix` before any were merged or left out.


def from_latent_class(panel: Panel, machine: str, rng: np.random.Generator) -> Estimator:
    """Fit the humans together with one machine. Several would err alike, and vouch for each other."""
    classes = len(panel.classes)
    patterns, unknown_classes = _identified(panel, [machine], rng)
    refits = int(np.clip(REFIT_CELLS / (len(patterns.sizes) * classes), FEWEST_REFITS, MOST_REFITS))
    mixture, parameters = _fit(patterns, classes, refits, rng)
    posterior, _ = mixture.expect(parameters)
    item_weights = mixture.weights / patterns.sizes[:, None]
    mass = np.ascontiguousarray((posterior * item_weights[:, None]).transpose(1, 0, 2))

    def tally(judged: ScoredLabels) -> tuple[ConfusionMargins, int]:
        pattern = patterns.of_item[judged.item]
        rows, asked = np.unique(pattern[pattern != MISSING], return_counts=True)
        said = judged.counts(patterns.of_item, len(patterns.sizes), classes)[rows].T
        theirs = mass[:, rows]  # (classes, patterns, fits)
        hits, actual = (said[:, None] @ theirs)[:, 0], asked @ theirs
        return ConfusionMargins(hits.T, (said @ item_weights[rows]).T, actual.T), int(asked.sum())

    unknown_classes = _too_rare(parameters, panel.classes, patterns.sizes.sum()) | unknown_classes
    warnings = dependence_warnings(mixture, parameters, posterior, len(patterns.names))
    return Estimator(tally, warnings, unknown_classes, coders_alone=len(patterns.names) - 2)


def class_probabilities(panel: Panel, machine: str, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """Some items (all, unless they are many) and their likely classes, identified or not."""
    patterns = _patterns(panel, [machine], rng)
    mixture, parameters = _fit(patterns, len(panel.classes), 0, rng)
    items = np.flatnonzero(patterns.of_item != MISSING)
    return items, mixture.expect(parameters)[0][patterns.of_item[items], :, 0]


def chances_of(panel: Panel, items: Integers, rng: np.random.Generator) -> Floats:
    """The probability of each class for these items, from a model that the data identifies."""
    patterns, _ = _identified(panel, list(panel.machines), rng)
    mixture, parameters = _fit(patterns, len(panel.classes), 0, rng)
    asked = Mixture(patterns.of_every_item[items], np.ones((len(items), 1)), mixture.prior)
    return asked.expect(parameters)[0][..., 0]


def _identified(
    panel: Panel, machines: list[str], rng: np.random.Generator
) -> tuple[_Patterns, dict[int, str]]:
    if len(panel.classes) > MOST_CLASSES:
        raise UnidentifiedError(
            f"A latent class model takes at most {MOST_CLASSES} classes, and there are {len(panel.classes)}."
        )
    patterns = _patterns(panel, machines, rng)
    return patterns, _check_identified(patterns, len(machines), panel.classes)


def _too_rare(parameters: Floats, classes: list[str], items: float) -> dict[int, str]:
    """A class whose own size the model cannot tell gets a biased recall, so it gets none."""
    low, high = np.quantile(np.exp(parameters[-1]), [0.025, 0.975], axis=1)
    # Even known labels would leave about this much, which biases nothing.
    by_sampling = 3.92 * np.sqrt(np.expm1(-parameters[-1, :, 0]) / items)
    return {
        int(at): f'"{classes[at]}" is too rare to tell from labellers\' mistakes: it may be anything from '
        f"{low[at]:.1%} to {high[at]:.1%} of the items. An audit can measure it (`annomap audit plan`), and so "
        "can more items of this class or more votes on each."
        for at in np.flatnonzero(np.log(high / low) > np.maximum(np.log(MOST_SHARE_RATIO), 1.5 * by_sampling))
    }


def _patterns(panel: Panel, machines: list[str], rng: np.random.Generator) -> _Patterns:
    classes, items = len(panel.classes), len(panel.gold)
    votes = np.bincount(panel.votes.annotator)[:MOST_CODERS] / classes
    alone = int(max((votes >= VOTES_PER_CLASS).sum(), (votes[:TEAM] >= TEAM_VOTES_PER_CLASS).sum()))
    names: list[str | None] = [*machines, *panel.coders[:alone], None]
    labeller = len(machines) + np.minimum(panel.votes.annotator, alone)
    rows = [panel.votes.item, np.arange(items)]
    columns = [labeller * classes + panel.votes.label, np.full(items, len(names) * classes)]
    for position, name in enumerate(machines):
        rows.append(np.flatnonzero(panel.machines[name] >= 0))
        columns.append(position * classes + panel.machines[name][rows[-1]])
    cells = np.concatenate(rows, dtype=np.int32), np.concatenate(columns, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(cells[0])), cells))
    # Rows are told apart by a random projection, which is equal only for equal rows.
    keys = matrix @ rng.random(matrix.shape[1])
    used = rng.permutation(np.flatnonzero(np.diff(matrix.indptr) > 1))
    firsts = np.sort(np.unique(keys[used], return_index=True)[1])
    most = MOST_CELLS // classes
    if len(firsts) > most:
        used = used[: firsts[most]]
    _, first, pattern = np.unique(keys[used], return_index=True, return_inverse=True)
    of_item = np.full(items, MISSING)
    of_item[used] = pattern
    sizes = np.bincount(pattern).astype(np.float64)
    return _Patterns(names, matrix[used[first]], of_item, sizes, matrix)


def _label_counts(patterns: _Patterns, classes: int, labellers: int | None = None) -> Floats:
    """How many of the first `labellers` gave each class, as (patterns, classes)."""
    chosen = np.arange(len(patterns.names)) < (labellers or len(patterns.names))
    columns = np.vstack([np.kron(chosen[:, None], np.eye(classes)), np.zeros(classes)])
    return np.asarray(patterns.matrix @ columns)


def _check_identified(patterns: _Patterns, machines: int, classes: list[str]) -> dict[int, str]:
    """Refuse too few labellers, and return the classes that cannot be told from error."""
    counts = _label_counts(patterns, len(classes))
    by_machine = _label_counts(patterns, len(classes), machines).any(axis=1)
    enough = int(patterns.sizes[by_machine & (counts.sum(axis=1) >= 3)].sum())
    if enough < FEWEST_ITEMS:
        raise UnidentifiedError(
            f"A latent class model needs at least {FEWEST_ITEMS} items with the machine's label "
            f"and two people's, and there are {enough}. With one, nothing says which is wrong, and another machine "
            "cannot settle it, since machines make the same mistakes."
        )
    confirmed = (counts >= 3).any(axis=0)
    if confirmed.sum() < 2:
        raise UnidentifiedError(
            "A latent class model needs items on which three labellers agree, in at least two "
            "classes. It cannot work if a second coder saw only disagreements, or only one class."
        )
    return {
        int(position): f'No three labellers agree on "{classes[position]}" for any item.'
        for position in np.flatnonzero(~confirmed)
    }


def _fit(patterns: _Patterns, classes: int, refits: int, rng: np.random.Generator) -> tuple[Mixture, Floats]:
    """The fit to the items as they are, followed by the refits."""
    row = np.where(np.eye(classes), PRIOR_RIGHT, PRIOR_WRONG / (classes - 1))
    prior = np.vstack([np.tile(row, (len(patterns.names), 1)), np.full(classes, 0.5)])[..., None]
    sizes, counts = patterns.sizes[:, None], _label_counts(patterns, classes)
    plain = Mixture(patterns.matrix, sizes, prior)
    start = plain.fit(plain.maximise((counts / counts.sum(axis=1, keepdims=True))[..., None]))
    weights, priors = (
        np.concatenate([mean, rng.gamma(mean, size=(*mean.shape[:-1], refits))], axis=-1)
        for mean in (sizes, prior)
    )
    mixture = Mixture(patterns.matrix, weights, priors)
    return mixture, mixture.fit(start)
