"""Labels that stand above the votes: each settles its own item, and a fair sample of them corrects the rest."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from annomap_assets.analysis.votes import NO_LABEL, Flags, Floats, Integers, Votes, sample, with_answers

STRATA, FOLDS, FEWEST_IN_A_STRATUM, MOST_CELLS = 4, 5, 3, 500_000
# How far the answers may move the weights of the probabilities and of the vote's shares, each class's log odds,
# and the worth of each annotator's vote: standard deviations of normal priors.
WEIGHT_SPREAD, OFFSET_SPREAD, ANNOTATOR_SPREAD = 0.25, 1.0, 0.5
# On unseen answers, a correction must raise the probabilities and mend labels by so many standard errors.
CLEARLY = np.array([2, 1])


def corrected(probabilities: Floats, votes: Votes, answers: Integers) -> Floats:
    """What the answered items teach of all. They change labels only if that clearly helps on unseen ones."""
    weights = _fair_weights(probabilities.max(axis=1), answers != NO_LABEL)
    rows = np.flatnonzero(weights)
    rows = rows[sample(len(rows), MOST_CELLS // votes.n_classes)]
    if not len(rows):
        return probabilities
    every = _Items.of(probabilities, votes)
    known, answers, weights = every[rows], answers[rows], weights[rows]
    folds, gains = np.random.default_rng(0).permutation(len(rows)) % FOLDS, np.zeros((2, len(rows)))
    for hidden in (folds == fold for fold in range(FOLDS)):
        for sign, moves in ((1, True), (-1, False)):
            fitted = known[~hidden].fit(answers[~hidden], weights[~hidden], moves_labels=moves)
            gains[:, hidden] += sign * weights[hidden] * known[hidden].scores(fitted, answers[hidden])
    helps = bool((gains.sum(axis=1) > CLEARLY * np.linalg.norm(gains, axis=1)).all())
    return np.asarray(softmax(every.shifted(known.fit(answers, weights, moves_labels=helps)), axis=1))


def _fair_weights(confidence: Floats, is_answered: Flags) -> Floats:
    """By item, weights under which doubtful and plain items count alike among the answered ones.

    People check the doubtful items first. Those are no sample of the rest, and alone they get no weight.
    """
    # Items that are equally sure share a stratum, so that their order does not matter.
    ranked = np.sort(confidence := confidence.round(6))
    strata = np.searchsorted(ranked, confidence) * STRATA // len(confidence)
    sizes, counts = np.bincount(strata), np.bincount(strata, is_answered)
    is_large = 4 * STRATA * sizes >= len(confidence)
    if counts[is_large].min() < FEWEST_IN_A_STRATUM:
        return np.zeros(len(confidence))
    rates = counts / np.maximum(sizes, 1)
    least = rates[is_large].min()
    return np.asarray(is_answered * least / np.maximum(rates, least)[strata])


@dataclass(frozen=True)
class _Items:
    """A logistic regression of the answers on what is known of some items."""

    logits: Floats  # item, class
    log_shares: Floats  # item, class
    is_possible: Flags  # item, class
    voters: sparse.csr_array  # item and class, annotator

    @classmethod
    def of(cls, probabilities: Floats, votes: Votes) -> "_Items":
        shape = probabilities.size, votes.n_annotators
        voters = sparse.csr_array((np.ones(len(votes)), (votes.cells, votes.annotator)), shape)
        log_shares = np.log(votes.counts() + 1 / votes.n_classes)
        return cls(np.log(probabilities + 1e-12), log_shares, possible_labels(votes), voters)

    def __getitem__(self, rows: Flags | Integers) -> "_Items":
        cells = np.arange(self.logits.size).reshape(self.logits.shape)[rows].ravel()
        return _Items(self.logits[rows], self.log_shares[rows], self.is_possible[rows], self.voters[cells])

    def scores(self, fitted: Floats, answers: Integers) -> Floats:
        """By item: the log probability of its answer, and whether that would be its label."""
        logits = log_softmax(self.shifted(fitted), axis=1)
        labels = np.where(self.is_possible, logits, -np.inf).argmax(axis=1)
        return np.stack([logits[np.arange(len(answers)), answers], labels == answers])

    def shifted(self, fitted: Floats) -> Floats:
        (own, shares), offsets, worth = np.split(fitted, [2, 2 + self.logits.shape[1]])
        votes = (self.voters @ worth).reshape(self.logits.shape)
        return np.asarray(np.exp(own) * self.logits + shares * self.log_shares + offsets + votes)

    def fit(self, answers: Integers, weights: Floats, *, moves_labels: bool) -> Floats:
        """Unless it moves labels, it only makes all the probabilities surer or less sure."""
        from scipy.optimize import minimize

        classes, rows = self.logits.shape[1], np.arange(len(answers))
        spreads = np.repeat(
            [WEIGHT_SPREAD, OFFSET_SPREAD, ANNOTATOR_SPREAD], [2, classes, self.voters.shape[1]]
        )
        spreads[1:] *= moves_labels

        def loss(steps: Floats) -> tuple[float, Floats]:
            error = softmax(self.shifted(spreads * steps), axis=1)
            value = steps @ steps / 2 - weights @ np.log(error[rows, answers] + 1e-300)
            error[rows, answers] -= 1
            error *= weights[:, None]
            own = np.exp(spreads[0] * steps[0]) * (error * self.logits).sum()
            parts = [own, (error * self.log_shares).sum()], error.sum(axis=0), error.ravel() @ self.voters
            return float(value), steps + spreads * np.concatenate(parts)

        return np.asarray(spreads * minimize(loss, np.zeros_like(spreads), jac=True, method="L-BFGS-B").x)


def possible_labels(votes: Votes) -> Flags:
    """By item and class: whether somebody gave it the class or, on a scale, it lies among the votes."""
    is_given = votes.counts() > 0
    if not votes.is_ordinal:
        return is_given
    from_below = np.logical_or.accumulate(is_given, axis=1)
    from_above = np.logical_or.accumulate(is_given[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(from_below & from_above)


def settled(
    probabilities: Floats, votes: Votes, trusted: Integers, reviews: Votes, reviewer_accuracy: float
) -> tuple[Floats, Integers]:
    """The class probabilities and the final labels, once reviews and trusted labels have had their say.

    A reviewed item has the label that most of its reviewers chose, which is right at least as often as one
    reviewer is. Between reviewers who differ evenly, the votes decide.
    """
    counts = reviews.counts()
    most = counts.max(axis=1, keepdims=True)
    is_reviewed, is_leading = most[:, 0] > 0, counts == most
    accuracy = min(reviewer_accuracy, 1 - 1e-9)  # Reviewers who are never wrong can still disagree.
    joint = (probabilities + 1e-12) * (accuracy * (votes.n_classes - 1) / (1 - accuracy)) ** (counts - most)
    joint /= joint.sum(axis=1, keepdims=True)
    chosen = (joint * is_leading).sum(axis=1, keepdims=True)
    lifted = np.maximum(chosen, reviewer_accuracy)
    factors = np.where(is_leading, lifted / chosen, (1 - lifted) / np.maximum(1 - chosen, 1e-300))
    answers = np.where(is_reviewed, NO_LABEL, trusted)
    found = with_answers(np.where(is_reviewed[:, None], joint * factors, probabilities), answers)
    is_possible = np.where(is_reviewed[:, None], is_leading, possible_labels(votes) | (answers >= 0)[:, None])
    return found, np.where(is_possible, found, -1).argmax(axis=1)
