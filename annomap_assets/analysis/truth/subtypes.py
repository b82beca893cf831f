"""A confusion matrix for each annotator and each subtype of a class (EBCC: Li, Rubinstein and Cohn 2019).

Items of one subtype mislead the same annotators in the same way, so their errors need not be independent.
It is fitted by collapsed variational inference (Asuncion et al. 2009), in which an item's votes are weighed
by what all the other items say of their annotators.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from annomap_assets.analysis.votes import Floats, Integers, Votes

ROUNDS = 30
RESTARTS = 3
# Large data gets fewer restarts, then fewer subtypes, then fewer rounds, to stay within these.
MOST_WORK, MOST_CELLS = 1_500_000_000, 40_000_000


@dataclass(frozen=True)
class SubtypeModel:
    subtypes: int = 6
    prior_votes: float = 4
    """An annotator is taken for an average one, as firmly as this many votes on each subtype would show."""

    def predict(self, votes: Votes, start: Floats, evidence: Floats, restarts: int = RESTARTS) -> Floats:
        """Class probabilities by item, without the item's own `evidence`: the likelihood of other labels."""
        per_round = len(votes) * votes.n_classes
        affordable = min(MOST_WORK // (ROUNDS * per_round), MOST_CELLS // start.size)
        subtypes = int(np.clip(affordable, 1, self.subtypes))
        rounds = int(np.clip(MOST_WORK // per_round, 5, ROUNDS))
        seeds = range(int(np.clip(affordable // self.subtypes, 1, restarts)))
        total = sum(self._fit(votes, start, evidence, subtypes, rounds, seed) for seed in seeds)
        return np.asarray(total / len(seeds))

    def _fit(
        self, votes: Votes, start: Floats, evidence: Floats, subtypes: int, rounds: int, seed: int
    ) -> Floats:
        classes = votes.n_classes
        used, pair = np.unique(votes.annotator.astype(np.int64) * classes + votes.label, return_inverse=True)
        annotator, label = np.divmod(used, classes)
        by_pair = votes.by_item(pair.astype(np.int32), len(used)).astype(np.float32).T
        by_annotator, by_label = _summing(annotator, votes.n_annotators), _summing(label, classes)
        known = start * evidence + 1e-9
        known /= known.sum(axis=1, keepdims=True)
        split = np.random.default_rng(seed).standard_exponential((*start.shape, subtypes), np.float32)
        states = (split * (known / split.sum(axis=2))[:, :, None].astype(np.float32)).reshape(len(start), -1)
        blocks = [
            (rows, block, _summing(block.item, block.n_items)) for rows, block in votes.blocks(split[0].size)
        ]
        found = np.empty_like(start)
        for _ in range(rounds):
            counts = by_pair @ states  # annotator and given label, state
            totals = by_annotator @ counts + np.float32(self.prior_votes)
            pooled = (by_label @ counts).reshape(classes, classes, subtypes).sum(axis=2)
            typical = self.prior_votes * typical_confusions(pooled, votes.is_ordinal)
            counts += typical.astype(np.float32).repeat(subtypes, axis=1)[label]
            sizes = states.sum(axis=0, dtype=float).reshape(classes, subtypes) + 0.1
            shares = sizes * (1 + known.sum(axis=0) / sizes.sum(axis=1))[:, None]
            for rows, block, by_item in blocks:
                own = states[rows][block.item]
                given = counts[pair[votes.starts[rows.start] : votes.starts[rows.stop]]] - own
                chances = np.maximum(given, 1e-6) / (totals[block.annotator] - own)
                joint = softmax(by_item @ np.log(chances) + np.log(shares.ravel(), dtype=np.float32), axis=1)
                joint = joint.reshape(-1, classes, subtypes) + np.float32(1e-12)
                found[rows] = np.einsum("iks->ik", joint)
                joint *= (evidence[rows] / np.einsum("ik,ik->i", found[rows], evidence[rows])[:, None])[
                    :, :, None
                ]
                states[rows] = joint.reshape(block.n_items, -1)
        return found


def typical_confusions(counts: Floats, is_ordinal: bool) -> Floats:
    """By given label and true class, from counts of the same: chances that depend only on how far the two are."""
    places = np.arange(len(counts))
    distance = np.abs(places[:, None] - places) if is_ordinal else 1 - np.eye(len(counts), dtype=int)
    rates = np.bincount(distance.ravel(), counts.ravel() + 0.5) / np.bincount(distance.ravel())
    return np.asarray(rates[distance] / rates[distance].sum(axis=0))


def _summing(groups: Integers, count: int) -> sparse.csr_array:
    """The matrix that adds up rows by their group."""
    ones = np.ones(len(groups), np.float32)
    return sparse.csr_array((ones, (groups, np.arange(len(groups)))), (count, len(groups)))
