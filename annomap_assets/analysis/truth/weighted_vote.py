"""A vote with one weight for each annotator (BWA: Li, Rubinstein and Cohn 2019).

It learns so little that few votes cannot mislead it. On a scale, a vote errs by its distance from the others.
"""

import numpy as np

from annomap_assets.analysis.truth.subtypes import typical_confusions
from annomap_assets.analysis.votes import Floats, Integers, Votes, normalise, row_dots, with_answers

# An annotator is taken for an average one, as firmly as this many votes would show. It is the paper's.
PRIOR_VOTES = 15
ROUNDS, NOISE_ROUNDS = 30, 10


def weighted_vote(votes: Votes, answers: Integers) -> Floats:
    """Class probabilities by item. The items with `answers` only show how good each annotator is."""
    # A lone vote always agrees with itself, and says nothing of its annotator.
    is_telling = (votes.per_item > 1) | (answers >= 0)
    telling, known = votes.on_items(is_telling), answers[is_telling]
    weights, beliefs = _weights(telling, known)
    counts = telling.by_item(telling.label, votes.n_classes)
    weighted = telling.count_matrix(weights[telling.annotator])
    for _ in range(NOISE_ROUNDS):
        worth = np.log(typical_confusions(counts.T @ with_answers(beliefs, known), votes.is_ordinal))
        beliefs = normalise(weighted @ worth)[0]
    return normalise(votes.count_matrix(weights[votes.annotator]) @ worth)[0]


def _weights(votes: Votes, answers: Integers) -> tuple[Floats, Floats]:
    """Each annotator's weight, which is one for the average vote, and the weighted shares of each item's votes."""
    classes, workloads = votes.n_classes, votes.by_annotator.sum(axis=1)
    shares = votes.counts() / votes.per_item[:, None]

    def indicators(shares: Floats) -> Floats:
        return shares.cumsum(axis=1)[:, :-1] if votes.is_ordinal else shares

    def errors(shares: Floats) -> Floats:
        """Each vote's squared distance from its item's shares."""
        targets = indicators(shares)
        squares = row_dots(targets, targets)[votes.item]
        if not votes.is_ordinal:
            return np.asarray(squares - 2 * shares.take(votes.cells) + 1)
        above = np.pad(targets[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return np.asarray(squares - 2 * above.take(votes.cells) + classes - 1 - votes.label)

    usual = errors(with_answers(shares, answers)).mean() * 4 * (1 - 1 / classes) + 1e-9
    width = indicators(shares).shape[1]
    for _ in range(ROUNDS):
        summed = np.bincount(votes.annotator, errors(with_answers(shares, answers)), votes.n_annotators)
        weights = width * (PRIOR_VOTES + workloads) / (PRIOR_VOTES * usual + summed.clip(0))
        counts = votes.counts(weights[votes.annotator])
        shares = (shares.mean(axis=0) + counts) / (1 + counts.sum(axis=1, keepdims=True))
    return weights / np.average(weights, weights=workloads), shares
