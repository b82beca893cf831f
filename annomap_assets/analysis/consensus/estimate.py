"""From votes and texts to a fitted consensus, and what it says about each item."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import comb

import numpy as np
from threadpoolctl import threadpool_limits

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.consensus.choices import Choices
from annomap_assets.analysis.consensus.fitting import fit_crowd, no_covariates
from annomap_assets.analysis.consensus.item_response import Crowd
from annomap_assets.analysis.consensus.states import States, states_for
from annomap_assets.analysis.consensus.text import FEWEST_ITEMS, predict_from_text
from annomap_assets.analysis.votes import MANY_CLASSES, Floats, Integers, Votes, normalise
from annomap_assets.errors import NotApplicable

# An annotator's colleagues are padded with this many votes from the whole crowd.
STRANGERS = 4
# At this many votes, an item's own shares count for as much as the model's, whose grid is coarse.
MANY_VOTES = 30
# An item is contested if its second class has over this share of its first's votes.
CONTESTED_RATIO = 1 / 3
# The most annotators times states times classes.
MOST_CELLS = 300_000_000
# With many classes, the most of each of these times the classes.
MOST_BY_CLASS = {"annotators": 4_000_000, "items": 50_000_000, "votes": 250_000_000}
# With many classes, the risks are weighed over this many of an item's states.
LIKELIEST_STATES = 16
# In the vote of all annotators, someone with this many votes has half a voice.
HALF_VOICE = 10
# A class wins that vote with a chance that goes with this power of its share.
DECISIVENESS = 5


@dataclass(frozen=True)
class Forecast:
    """For each item: its class probabilities, and the risks to a label of it."""

    probabilities: Floats
    overturned: Floats
    outvoted: Floats
    contested: Floats


@dataclass(frozen=True)
class Consensus:
    votes: Votes
    crowd: Crowd
    covariates: Floats
    colleagues: Floats | None  # annotator, class, state: how those who share their items vote

    def _posteriors(self, width: int) -> Iterator[tuple[slice, Votes, Floats]]:
        for rows, block in self.votes.blocks(width):
            yield rows, block, self.crowd.posterior(block, self.covariates[rows])

    def crowd_choice(self) -> Floats:
        """By item and class, the chance of winning a vote of all annotators.

        The busiest have no more say than the rest, and those who hardly follow the items have hardly any.
        """
        workload = self.votes.by_annotator.sum(axis=1)
        voices = workload / (workload + HALF_VOICE) * self.crowd.care(enough=1)
        wins = normalise(DECISIVENESS * np.log(self.crowd.shares(voices) + 1e-12))[0]
        return np.vstack([posterior @ wins for _, _, posterior in self._posteriors(len(wins))])

    def forecast(self, labels: Integers, reviewers: Integers) -> Forecast:
        """`labels` and `reviewers` give each item's label, and the size of the panel that would review it."""
        everyone = self.crowd.shares(self.votes.by_annotator.sum(axis=1))
        probabilities = np.empty((self.votes.n_items, self.votes.n_classes))
        risks = np.empty((3, self.votes.n_items))
        weighed = LIKELIEST_STATES if self.votes.has_many_classes else len(everyone)
        coarse = everyone.astype(np.float32)
        for rows, block, posterior in self._posteriors(weighed * self.votes.n_classes // 2):
            count = block.per_item[:, None].astype(np.float32)
            if self.colleagues is None:
                states, weights = _likeliest(posterior, weighed)
                shares, probabilities[rows] = coarse[states].mT, posterior @ everyone
            else:
                pooled = block.voters @ self.colleagues.reshape(block.n_annotators, -1) / count
                shares, weights = pooled.reshape(-1, *self.colleagues.shape[1:]), posterior
                probabilities[rows] = np.einsum("ikg,ig->ik", shares, posterior)
            own = count**2 / (count**2 + MANY_VOTES**2)
            given = own * block.counts().astype(np.float32) / count
            probabilities[rows] = (1 - own) * probabilities[rows] + given
            shares = np.multiply(shares.transpose(1, 0, 2), 1 - own, order="C")  # class, item, state
            shares += given.T[:, :, None]
            risks[:, rows] = (_risks(shares, labels[rows], reviewers[rows]) * weights).sum(axis=2)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return Forecast(probabilities, *np.clip(risks, 0, 1))


def estimate(votes: Votes, content: Content, for_everyone: bool = False) -> Consensus:
    """Fits the crowd without the texts, learns from the texts what it found, and fits it again.

    `for_everyone` speaks for the whole crowd on every item, and not for the colleagues of its voters.
    """
    if votes.n_classes < 2:
        raise NotApplicable("There is only one class, so there is nothing to disagree about.")
    states = states_for(votes)
    _check_size(votes, states)
    has_text = not content.is_empty and votes.n_items >= FEWEST_ITEMS
    from_text = partial(_text_covariate, votes, content) if has_text else None
    with threadpool_limits(1, "blas"):  # More threads gain nothing, and their rounding would move the result.
        crowd, covariates = fit_crowd(votes, states, from_text)
    colleagues = None if for_everyone or votes.has_many_classes else _colleagues(crowd, votes)
    return Consensus(votes, crowd, covariates, colleagues)


def _check_size(votes: Votes, states: States) -> None:
    classes = votes.n_classes
    limits = {name: most // classes for name, most in MOST_BY_CLASS.items() if classes > MANY_CLASSES}
    if not states.is_sparse:
        limits["annotators"] = MOST_CELLS // (len(states.log_prior) * classes)
    counts = {"annotators": votes.n_annotators, "items": votes.n_items, "votes": len(votes)}
    for name, count in counts.items():
        if count > (limit := limits.get(name, count)):
            raise NotApplicable(
                f"With {classes:,} classes the consensus takes at most {limit:,} {name}, "
                f"and there are {count:,}. Merge some classes with label_map, or split the dataset. "
                "The plain majority is in the table majority_labels."
            )


def _likeliest(posterior: Floats, count: int) -> tuple[Integers, Floats]:
    """Each item's likeliest states, and their weights. The least likely of them stands for all the rest too."""
    states = np.argpartition(posterior, -count)[:, -count:]
    weights = np.take_along_axis(posterior, states, axis=1)
    weights[:, 0] += 1 - weights.sum(axis=1)
    return states, weights


def _text_covariate(votes: Votes, content: Content, crowd: Crowd) -> Floats:
    positions, covariates = crowd.states.positions, no_covariates(votes, crowd.states)
    blocks = votes.blocks(len(crowd.signal))
    targets = np.vstack([crowd.posterior(block, covariates[rows]) @ positions for rows, block in blocks])
    predictions = predict_from_text(content, targets)
    return np.asarray(predictions / (np.sqrt(targets.var(axis=0).sum()) + 1e-9))[:, None]


def _colleagues(crowd: Crowd, votes: Votes) -> Floats:
    """Crowds work in batches, so the next vote on an item is likeliest to come from its voters' colleagues."""
    workload = votes.by_annotator.sum(axis=1)
    voters = votes.by_item(votes.annotator, votes.n_annotators)
    company = voters.T @ (votes.per_item - 1) + STRANGERS
    everyone = crowd.shares(workload).T
    assert isinstance(crowd.choices, Choices)
    own = np.empty((votes.n_annotators, *everyone.shape), np.float32)
    # One state at a time, since neither annotator pairs nor items by states would fit in memory.
    for state in range(own.shape[2]):
        choices = np.ascontiguousarray(crowd.choices.chances[:, :, state].T, float)
        others = np.maximum(voters.T @ (voters @ choices) - workload[:, None] * choices, 0)
        own[:, :, state] = (others + STRANGERS * everyone[:, state]) / company[:, None]
    return own


def _risks(shares: Floats, labels: Integers, reviewers: Integers) -> Floats:
    """By item and state: the chance of being overturned, and whether outvoted, and whether contested.

    It writes over `shares`.
    """
    first = shares.max(axis=0)
    contested = (shares > CONTESTED_RATIO * first).sum(axis=0) > 1
    items = np.arange(len(labels))
    outvoted = shares[labels, items] < first
    shares[labels, items] = 0
    wrong = np.zeros_like(first)
    for size in np.unique(reviewers).tolist():
        # The binomial's tail, by Horner's rule. Large panels need double precision.
        share = shares[:, reviewers == size].astype(np.float32 if size < 20 else float, copy=False)
        tail, rest, power = np.ones_like(share), 1 - share, np.float32(1)
        for losses in range(1, size - size // 2):
            power = power * rest
            tail *= share
            tail += float(comb(size, losses)) * power
        for _ in range(size // 2 + 1):
            tail *= share
        wrong[reviewers == size] = tail.sum(axis=0)
    return np.stack([wrong, outvoted, contested])
