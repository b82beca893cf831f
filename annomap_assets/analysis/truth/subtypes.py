"""A confusion matrix for each annotator and each subtype of a class (EBCC: Li, Rubinstein and Cohn 2019).

Items of one subtype mislead the same annotators in the same way, so their errors need not be independent.
It is fitted by collapsed variational inference (Asuncion et al. 2009), in which an item's votes are weighed
by what all the other items say of their annotators.
"""

from typing import NamedTuple

import numpy as np

from annomap_assets.analysis.votes import Floats, Votes, summing

ROUNDS = 30
# Subtypes part slowly, so each round goes this much further in the direction of the last. That ends about as near
# to convergence as 80 plain rounds. The first and last rounds are plain.
MOMENTUM, PLAIN_ROUNDS = 0.7, 2
# Large data gets one fit, then fewer subtypes, then fewer rounds, to stay within these.
MOST_WORK, MOST_CELLS = 1_500_000_000, 40_000_000
# With more classes, this model has too little say in the answer to be worth more than one coarse, short fit.
MOST_CLASSES_FOR_THREE = 8
# Half a vote for each pair of classes would drown the real votes where the classes are many.
MOST_PRIOR_VOTES = 200


class _Model(NamedTuple):
    subtypes: int
    prior_votes: float
    """An annotator is taken for an average one, as firmly as this many votes on each subtype would show."""
    habit: float
    """How far that average annotator has the crowd's own confusions, as against errors that favour no class."""


_COARSE, _MIDDLE, _FINE = _Model(3, 4, 0), _Model(6, 2, 0.5), _Model(12, 1, 1)


def subtype_model(votes: Votes, start: Floats, evidence: Floats) -> Floats:
    """Class probabilities by item, without the item's own `evidence`: the likelihood of other labels.

    They are the mean of three fits, so that no constant matters much.
    """
    per_round = len(votes) * votes.n_classes
    affordable = min(MOST_WORK // (ROUNDS * per_round), MOST_CELLS // start.size)
    models = [_COARSE, _MIDDLE, _FINE]
    finest = _MIDDLE if votes.n_classes <= MOST_CLASSES_FOR_THREE else _COARSE
    rounds = int(np.clip(MOST_WORK // per_round, 5, ROUNDS // 2 if finest is _COARSE else ROUNDS))
    if affordable < sum(model.subtypes for model in models) or finest is _COARSE:
        models = [_MIDDLE._replace(subtypes=int(np.clip(affordable, 1, finest.subtypes)))]
    return np.asarray(sum(_fit(model, votes, start, evidence, rounds) for model in models) / len(models))


def _fit(model: _Model, votes: Votes, start: Floats, evidence: Floats, rounds: int) -> Floats:
    classes, subtypes = votes.n_classes, model.subtypes
    used, pair = np.unique(votes.annotator.astype(np.int64) * classes + votes.label, return_inverse=True)
    annotator, label = np.divmod(used, classes)
    by_pair = votes.by_item(pair.astype(np.int32), len(used)).astype(np.float32).T
    by_annotator = summing(annotator, votes.n_annotators, np.float32).T.tocsr()
    by_label = summing(label, classes, np.float32).T.tocsr()
    known = start * evidence + 1e-9
    known /= known.sum(axis=1, keepdims=True)
    states, at_first = _split_at_random(known, subtypes), known.sum(axis=0)
    blocks = [
        (rows, block, pair[votes.span(rows)], summing(block.item, block.n_items, np.float32).T.tocsr())
        for rows, block in votes.blocks(4 * states.shape[1])  # Four arrays at a time fit in the cache.
    ]
    found, last, has_evidence = np.empty_like(start), np.empty_like(states), evidence.min() < 1
    for turn in range(rounds):
        counts = by_pair @ states  # annotator and given label, state
        totals = by_annotator @ counts + np.float32(model.prior_votes)
        pooled = (by_label @ counts).reshape(classes, classes, subtypes).sum(axis=2)
        average = model.habit * crowd_confusions(pooled, votes.is_ordinal)
        average += (1 - model.habit) * typical_confusions(pooled, votes.is_ordinal)
        # With less, rounding could leave nothing once an item's own vote is taken away.
        counts += (model.prior_votes * average).clip(1e-6).astype(np.float32).repeat(subtypes, axis=1)[label]
        sizes = (np.ones(len(states), np.float32) @ states).reshape(classes, subtypes) + 0.1
        shares = sizes * (1 + at_first / sizes.sum(axis=1))[:, None]
        for rows, block, pairs, by_item in blocks:
            own = states[rows].take(block.item, axis=0)
            chances, total = counts.take(pairs, axis=0), totals.take(block.annotator, axis=0)
            chances -= own
            total -= own
            chances /= total
            plain = by_item @ np.log(chances, out=chances) + np.log(shares.ravel(), dtype=np.float32)
            is_pushed = PLAIN_ROUNDS < turn < rounds - PLAIN_ROUNDS
            logits = plain + MOMENTUM * (plain - last[rows]) if is_pushed else plain
            last[rows] = plain
            joint = _softmax(logits).reshape(-1, classes, subtypes)
            if turn == rounds - 1:
                found[rows] = joint.sum(axis=2)
            elif has_evidence:
                joint *= evidence[rows, :, None]
                joint /= np.einsum("iks->i", joint)[:, None, None]
            states[rows] = joint.reshape(block.n_items, -1)
    return found


def crowd_confusions(counts: Floats, is_ordinal: bool) -> Floats:
    """By given label and true class, from counts of the same: the crowd's rates, leaning on the typical ones."""
    smoothed = counts + len(counts) * typical_confusions(counts, is_ordinal)
    return np.asarray(smoothed / smoothed.sum(axis=0))


def typical_confusions(counts: Floats, is_ordinal: bool) -> Floats:
    """By given label and true class, from counts of the same: chances that depend only on how far the two are."""
    places = np.arange(len(counts))
    distance = np.abs(places[:, None] - places) if is_ordinal else 1 - np.eye(len(counts), dtype=int)
    prior = min(0.5, MOST_PRIOR_VOTES / counts.size)
    rates = np.bincount(distance.ravel(), counts.ravel() + prior) / np.bincount(distance.ravel())
    return np.asarray(rates[distance] / rates[distance].sum(axis=0))


def _split_at_random(classes: Floats, subtypes: int) -> Floats:
    """By item and state, where each class's probability is shared out among its subtypes."""
    split = np.random.default_rng(subtypes).standard_exponential((*classes.shape, subtypes), np.float32)
    split += 1e-12  # Among millions of draws, one is zero.
    split *= (classes / split.sum(axis=2))[:, :, None]
    return split.reshape(len(classes), -1)


def _softmax(logits: Floats) -> Floats:
    """By row, and never zero, so that a known label can still pick any state."""
    # numpy reduces short rows slowly, so the maximum is taken down the columns of a copy.
    chances = logits - np.ascontiguousarray(logits.T).max(axis=0)[:, None]
    np.exp(chances.clip(-27, 0, out=chances), out=chances)
    chances /= np.einsum("is->i", chances)[:, None]
    return np.asarray(chances)
