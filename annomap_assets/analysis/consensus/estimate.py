"""From votes and texts to a fitted consensus, and what it says about each item."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import comb
from typing import Self

import numpy as np

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.consensus.fitting import fit_crowd, no_covariates
from annomap_assets.analysis.consensus.item_response import Crowd, normalise
from annomap_assets.analysis.consensus.states import States, states_for
from annomap_assets.analysis.consensus.text import FEWEST_ITEMS, predict_from_text
from annomap_assets.analysis.votes import Floats, Integers, Votes
from annomap_assets.errors import NotApplicable

# An annotator's colleagues are padded with this many votes from the whole crowd.
STRANGERS = 4
# At this many votes, an item's own shares count for as much as the model's, whose grid is coarse.
MANY_VOTES = 30
# An item is contested if its second class has over this share of its first's votes.
CONTESTED_RATIO = 1 / 3
MOST_CELLS = 300_000_000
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
    colleagues: Floats  # annotator, class, state: how those who share their items vote

    def posteriors(self) -> Iterator[tuple[slice, Votes, Floats]]:
        for rows, block in self.votes.blocks(self.crowd.signal.size):
            yield rows, block, self.crowd.posterior(block, self.covariates[rows])[0]

    def shares(self, votes: Votes) -> Floats:
        """By class, item and state, the share of the vote among the colleagues of the item's voters."""
        count = votes.per_item[:, None, None]
        voters = votes.by_item(votes.annotator, votes.n_annotators).astype(np.float32)
        pooled = voters @ self.colleagues.reshape(votes.n_annotators, -1)
        own = count**2.0 / (count**2.0 + MANY_VOTES**2)
        shares = (1 - own) * pooled.reshape(-1, *self.colleagues.shape[1:]) + own * votes.counts()[:, :, None]
        shares = np.ascontiguousarray(shares.transpose(1, 0, 2))
        return np.asarray(shares / shares.sum(axis=0))

    def for_everyone(self) -> Self:
        """The same fit, speaking for the whole crowd on every item."""
        everyone = self.crowd.shares(self.votes.by_annotator.sum(axis=1)).T
        colleagues = np.broadcast_to(everyone.astype(np.float32), self.colleagues.shape).copy()
        return replace(self, colleagues=colleagues)

    def crowd_choice(self) -> Floats:
        """By item and class, the chance of winning a vote of all annotators.

        The busiest have no more say than the rest, and those who hardly follow the items have hardly any.
        """
        workload = self.votes.by_annotator.sum(axis=1)
        voices = workload / (workload + HALF_VOICE) * self.crowd.care(enough=1)
        wins = normalise(DECISIVENESS * np.log(self.crowd.shares(voices) + 1e-12))[0]
        return np.vstack([posterior @ wins for _, _, posterior in self.posteriors()])

    def forecast(self, labels: Integers, reviewers: Integers) -> Forecast:
        """`labels` and `reviewers` give each item's label, and the size of the panel that would review it."""
        probabilities = np.empty((self.votes.n_items, self.votes.n_classes))
        risks = np.empty((3, self.votes.n_items))
        for rows, block, posterior in self.posteriors():
            shares = self.shares(block)
            probabilities[rows] = np.einsum("kig,ig->ik", shares, posterior)
            risks[:, rows] = (_risks(shares, labels[rows], reviewers[rows]) * posterior).sum(axis=2)
        return Forecast(probabilities, *np.clip(risks, 0, 1))


def estimate(votes: Votes, content: Content) -> Consensus:
    """Fits the crowd without the texts, learns from the texts what it found, and fits it again."""
    if votes.n_classes < 2:
        raise NotApplicable("There is only one class, so there is nothing to disagree about.")
    states = states_for(votes)
    _check_size(votes, states)
    has_text = not content.is_empty and votes.n_items >= FEWEST_ITEMS
    from_text = partial(_text_covariate, votes, content) if has_text else None
    crowd, covariates = fit_crowd(votes, states, from_text)
    return Consensus(votes, crowd, covariates, _colleagues(crowd, votes))


def _check_size(votes: Votes, states: States) -> None:
    most = MOST_CELLS // (len(states.positions) * votes.n_classes)
    if votes.n_annotators > most:
        raise NotApplicable(
            f"With {votes.n_classes:,} classes the consensus takes at most {most:,} annotators, "
            f"and there are {votes.n_annotators:,}. Merge some classes with label_map."
        )


def _text_covariate(votes: Votes, content: Content, crowd: Crowd) -> Floats:
    positions, covariates = crowd.states.positions, no_covariates(votes, crowd.states)
    blocks = votes.blocks(len(positions))
    targets = np.vstack([crowd.posterior(block, covariates[rows])[0] @ positions for rows, block in blocks])
    predictions = predict_from_text(content, targets)
    return np.asarray(predictions / (np.sqrt(targets.var(axis=0).sum()) + 1e-9))[:, None]


def _colleagues(crowd: Crowd, votes: Votes) -> Floats:
    """Crowds work in batches, so the next vote on an item is likeliest to come from its voters' colleagues."""
    workload = votes.by_annotator.sum(axis=1)
    voters = votes.by_item(votes.annotator, votes.n_annotators)
    company = voters.T @ (votes.per_item - 1) + STRANGERS
    everyone = crowd.shares(workload).T
    own = np.empty((votes.n_annotators, *everyone.shape), np.float32)
    for rows in crowd.annotator_blocks():
        own[rows] = crowd.choices(rows)[0].transpose(1, 0, 2)
    # One state at a time, since neither annotator pairs nor items by states would fit in memory.
    for state in range(own.shape[2]):
        choices = own[:, :, state].astype(float)
        others = np.maximum(voters.T @ (voters @ choices) - workload[:, None] * choices, 0)
        own[:, :, state] = (others + STRANGERS * everyone[:, state]) / company[:, None]
    return own


def _risks(shares: Floats, labels: Integers, reviewers: Integers) -> Floats:
    """By item and state: the chance of being overturned, and whether outvoted, and whether contested."""
    first = shares.max(axis=0)
    contested = (shares > CONTESTED_RATIO * first).sum(axis=0) > 1
    items = np.arange(len(labels))
    outvoted = shares[labels, items] < first
    rivals = shares.copy()
    rivals[labels, items] = 0
    wrong = np.zeros_like(first)
    for size in np.unique(reviewers).tolist():
        share = rivals[:, reviewers == size]
        wins = (
            float(comb(size, n)) * share**n * (1 - share) ** (size - n)
            for n in range(size // 2 + 1, size + 1)
        )
        wrong[reviewers == size] = np.sum(sum(wins), axis=0)
    return np.stack([wrong, outvoted, contested])
