"""Dawid and Skene (1979): a true class for each item, a confusion matrix for each annotator."""

import numpy as np

from annomap_assets.analysis.votes import Floats, Votes

# Keeps a label that an annotator never gave to a class from ruling that class out.
PSEUDO_COUNT = 0.01


def dawid_skene(votes: Votes, iterations: int = 100, tolerance: float = 1e-5) -> Floats:
    """Each item's class probabilities, by expectation-maximisation from the vote shares."""
    classes = votes.n_classes
    given = votes.by_item(votes.annotator * classes + votes.label, votes.n_annotators * classes)
    ones = np.ones(classes)
    truth = votes.counts() + PSEUDO_COUNT
    truth /= (truth @ ones)[:, None]
    previous = -np.inf
    for _ in range(iterations):
        confusion = (given.T @ truth).reshape(-1, classes, classes) + PSEUDO_COUNT
        confusion /= confusion.sum(axis=1, keepdims=True)  # annotator, given label, true class
        # Classes first: numpy reduces along a long last axis far faster than along a short one.
        joint = np.ascontiguousarray((given @ np.log(confusion).reshape(-1, classes)).T)
        joint += np.log(np.ones(votes.n_items) @ truth / votes.n_items + 1e-12)[:, None]
        peak = joint.max(axis=0)
        joint = np.exp(joint - peak)
        evidence = joint.sum(axis=0)
        truth = np.ascontiguousarray((joint / evidence).T)
        likelihood = (np.log(evidence).sum() + peak.sum()) / len(votes)
        if abs(likelihood - previous) < tolerance:
            break
        previous = likelihood
    return truth
