"""Each item's right answer: two models' opinions pooled, then corrected by the labels that stand above votes.

The item response model behind the consensus knows the texts and how hard each item is. The subtype model
knows each annotator's confusions. Alone, each is overconfident, and they fail on different data.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import softmax

from annomap_assets.analysis.codebook import Codebook, positions
from annomap_assets.analysis.truth.subtypes import RESTARTS, SubtypeModel
from annomap_assets.analysis.votes import NO_LABEL, Floats, Integers, Votes, sample

# No model is believed beyond this, since on real data some items mislead everyone.
FLOOR = 1e-3
# How far known labels may move the weights and the classes' log odds: standard deviations of normal priors.
WEIGHT_SPREAD, OFFSET_SPREAD = 0.08, 0.4
FEW_VOTES = 1.7
MOST_CALIBRATING_CELLS = 500_000


@dataclass(frozen=True)
class ControlTasks:
    """Votes on items with a known answer, which are no part of the dataset, by the dataset's annotators."""

    votes: Votes
    answers: Integers


@dataclass(frozen=True)
class Observations:
    """All that is known about the items' right answers."""

    votes: Votes
    crowd_choice: Floats  # item, class: the consensus's chance that the class would win among all annotators
    evidence: (
        Floats  # item, class: the likelihood of its trusted label and its reviews; ones where it has none
    )
    controls: ControlTasks | None = None


@dataclass(frozen=True)
class TruthModel:
    """Its constants were chosen on public data with experts' labels: see docs/accuracy.md."""

    latent: SubtypeModel = field(default_factory=SubtypeModel)
    weights: tuple[float, float] = (0.39, 0.26)
    """Of the two models' log probabilities. They sum to well under one, since real annotators share their errors."""
    anchoring: float = 0.25
    """How far the classes' shares are drawn back to those of the votes. With few votes per item it is further,
    since both models then tend to explain a rare class away."""

    def infer(self, seen: Observations, restarts: int = RESTARTS) -> Floats:
        """Class probabilities by item."""
        votes, start, evidence = _with_controls(seen)
        latent = self.latent.predict(votes, start, evidence, restarts)[: seen.votes.n_items]
        return self.pool(seen, latent)

    def pool(self, seen: Observations, latent: Floats) -> Floats:
        """The vote's own shares count only as far as known labels show that they should."""
        classes = seen.votes.n_classes
        shares = (seen.votes.counts() + 1 / classes) / (seen.votes.per_item[:, None] + 1)
        opinions = np.log(
            np.stack([seen.crowd_choice, latent, shares], axis=2, dtype=np.float32) + FLOOR / (classes - 1)
        )
        weights, pull = (
            np.array([*self.weights, 0]),
            self.anchoring + (FEW_VOTES * len(shares) / max(len(seen.votes), 1)) ** 2,
        )
        offsets = min(pull, 1) * _offsets_to_the_votes(opinions, weights, seen.votes)
        fitted = _calibrate(opinions, seen.evidence, np.concatenate([weights, offsets]))
        joint = softmax(opinions @ fitted[:3] + fitted[3:], axis=1) * seen.evidence
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def evidence_of(trusted: Integers, reviews: Votes, reviewer_accuracy: float) -> Floats:
    """A trusted label is taken as right. Each review is right with the given chance, whatever the others."""
    accuracy = min(reviewer_accuracy, 1 - 1e-9)  # Reviewers who are never wrong can still disagree.
    odds = max(accuracy * (reviews.n_classes - 1) / (1 - accuracy), 1)
    counts = reviews.counts()
    evidence = odds ** (counts - counts.max(axis=1, keepdims=True))
    known = np.flatnonzero(trusted != NO_LABEL)
    evidence[known] = trusted[known, None] == np.arange(reviews.n_classes)
    return np.asarray(evidence)


def control_tasks(rows: pl.DataFrame, codebook: Codebook) -> ControlTasks | None:
    """From rows of `control_votes`. Those of someone who cast no vote say nothing about the items."""
    rows = rows.filter(pl.col("annotator_id").is_in(codebook.annotator_ids.implode()))
    if rows.is_empty():
        return None
    tasks = (
        rows.select("item_id", "true_label")
        .sort("item_id", "true_label")
        .unique("item_id", keep="first", maintain_order=True)
    )
    votes = replace(codebook, item_ids=tasks["item_id"]).encode(rows.lazy())
    return ControlTasks(votes, positions(tasks["true_label"], codebook.labels))


def _with_controls(seen: Observations) -> tuple[Votes, Floats, Floats]:
    if seen.controls is None:
        return seen.votes, seen.crowd_choice, seen.evidence
    ours, theirs = seen.votes, seen.controls.votes
    votes = replace(
        ours,
        item=np.concatenate([ours.item, theirs.item + ours.n_items]),
        annotator=np.concatenate([ours.annotator, theirs.annotator]),
        label=np.concatenate([ours.label, theirs.label]),
        n_items=ours.n_items + theirs.n_items,
    )
    answers = np.eye(ours.n_classes)[seen.controls.answers]
    return votes, np.vstack([seen.crowd_choice, answers]), np.vstack([seen.evidence, answers])


def _offsets_to_the_votes(opinions: Floats, weights: Floats, votes: Votes) -> Floats:
    """The shift of the classes' log odds that gives them the same shares as the votes do."""
    rows = sample(votes.n_items, MOST_CALIBRATING_CELLS // votes.n_classes)
    logits, counts = opinions[rows] @ weights, votes.counts()[rows] + 1e-3
    wanted, offsets = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0), np.zeros(votes.n_classes)
    for _ in range(30):
        offsets += np.log(wanted / softmax(logits + offsets, axis=1).mean(axis=0))
    return offsets


def _calibrate(opinions: Floats, evidence: Floats, default: Floats) -> Floats:
    """The weights and class offsets that best predict the known labels.

    They predict a label from its item's votes, so it does not matter that items are reviewed for their votes.
    """
    rows = np.flatnonzero(evidence.min(axis=1) < 1)
    if not len(rows):
        return default
    rows = rows[sample(len(rows), MOST_CALIBRATING_CELLS // evidence.shape[1])]
    opinions, evidence = opinions[rows], evidence[rows]
    precision = np.repeat([WEIGHT_SPREAD, OFFSET_SPREAD], [3, evidence.shape[1]]) ** -2.0

    def loss(fitted: Floats) -> tuple[float, Floats]:
        predicted = softmax(opinions @ fitted[:3] + fitted[3:], axis=1)
        likelihood = (predicted * evidence).sum(axis=1, keepdims=True) + 1e-300
        error = predicted - predicted * evidence / likelihood
        pull = precision * (fitted - default)
        gradient = np.concatenate([np.einsum("ik,ikf->f", error, opinions), error.sum(axis=0)])
        return float(pull @ (fitted - default) / 2 - np.log(likelihood).sum()), gradient + pull

    return np.asarray(minimize(loss, default, jac=True, method="L-BFGS-B").x)
