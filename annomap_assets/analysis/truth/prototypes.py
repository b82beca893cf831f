"""Two confusion matrices that all annotators share, each annotator being a mixture of them (PTBCC: arXiv 2508.02123).

It sees the mistakes that a whole crowd makes, even if each annotator has few votes. The constants are the paper's.
"""

from operator import matmul
from typing import Any

import numpy as np
from scipy.special import digamma, expit

from annomap_assets.analysis.votes import Floats, Integers, Votes, normalise, with_answers

# How much likelier than another class the right one is at the start, for the careful and the careless prototype.
ODDS = (5, 1 / 1.35)
# The priors are these shares of the counts that the majority gives, so the fit does not stray far from it.
MIXTURE_PRIOR, CONFUSION_PRIOR = 0.4, 0.5
ROUNDS, FEWEST_ROUNDS, MOST_WORK, SETTLED = 60, 5, 1_000_000_000, 1e-3


def prototype_model(votes: Votes, answers: Integers) -> Floats:
    """Class probabilities by item, by variational inference. The items with `answers` keep those."""
    classes = votes.n_classes
    truth = with_answers(votes.counts() / votes.per_item[:, None], answers)
    first = 1 + (np.array(ODDS)[:, None, None] - 1) * np.eye(classes)  # prototype, given label, true class
    kinds = np.stack([votes.products(truth, each / each.sum(axis=0)) for each in first])  # prototype, vote

    def counts(kinds: Floats | list[Floats]) -> tuple[Floats, list[Any]]:
        """For each prototype: its votes by annotator, and by item and label."""
        mixtures = [np.bincount(votes.annotator, each, votes.n_annotators) for each in kinds]
        return np.stack(mixtures), [votes.count_matrix(each) for each in kinds]

    mixtures, given = counts(kinds)
    confusions = np.stack([each.T @ truth for each in given])
    priors = MIXTURE_PRIOR * mixtures + 1e-3, CONFUSION_PRIOR * confusions + 1e-3, truth.sum(axis=0) + 1e-3
    mixtures, given = counts(kinds / kinds.sum(axis=0))
    for _ in range(int(np.clip(MOST_WORK // (len(votes) * classes), FEWEST_ROUNDS, ROUNDS))):
        rates = _expected_log(priors[1] + [each.T @ truth for each in given], axis=1)
        own = _expected_log(priors[0] + mixtures, axis=0)
        careful = expit((own[0] - own[1]).take(votes.annotator) + votes.products(truth, rates[0] - rates[1]))
        mixtures, given = counts([careful, 1 - careful])
        logits = _expected_log(priors[2] + truth.sum(axis=0), axis=0) + sum(map(matmul, given, rates))
        before, truth = truth, with_answers(normalise(logits)[0], answers)
        if np.abs(truth - before).max() < SETTLED:
            break
    return truth


def _expected_log(dirichlet: Floats, axis: int) -> Floats:
    return np.asarray(digamma(dirichlet) - digamma(dirichlet.sum(axis=axis, keepdims=True)))
