"""How often the final labels and the majority are right, judged by the user's own trusted labels."""

import numpy as np

from annomap_assets.analysis.bootstrap import Bootstrap, Row, interval
from annomap_assets.analysis.truth.answers import corrected, possible_labels
from annomap_assets.analysis.votes import NO_LABEL, Floats, Integers, Votes

FOLDS = 5
FEWEST_TRUSTED = 20


def score_rows(probabilities: Floats, votes: Votes, trusted: Integers, majority: Integers) -> list[Row]:
    """Each trusted label is predicted by a correction of `probabilities` that did not see it."""
    known = np.flatnonzero(trusted != NO_LABEL)
    folds = np.random.default_rng(0).permutation(len(known)) % FOLDS
    inferred = np.empty((len(known), votes.n_classes))
    for fold in range(FOLDS):
        hidden, shown = known[folds == fold], trusted.copy()
        shown[hidden] = NO_LABEL
        inferred[folds == fold] = corrected(probabilities, votes, shown)[hidden]
    final = np.where(possible_labels(votes)[known], inferred, -1).argmax(axis=1)
    counts = votes.counts()[known]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    bootstrap, truth = Bootstrap(known), trusted[known]

    def scores(labels: Integers, probabilities: Floats) -> dict[str, Floats]:
        misses = probabilities - (truth[:, None] == np.arange(probabilities.shape[1]))
        return {
            "accuracy": bootstrap.mean((labels == truth).astype(float)),
            "brier": bootstrap.mean((misses**2).sum(axis=1)),
        }

    ours, theirs = scores(final, inferred), scores(majority[known], shares)
    return [
        {"metric": metric, "n": len(known), **row}
        for metric in ours
        for row in (
            {"method": "inferred", **interval(ours[metric])},
            {"method": "majority", **interval(theirs[metric])}
            | interval(ours[metric] - theirs[metric], "difference", "difference_"),
        )
    ]
