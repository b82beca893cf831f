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
from annomap_assets.analysis.truth.subtypes import SubtypeModel
from annomap_assets.analysis.votes import NO_LABEL, Floats, Integers, Votes, sample

# No model is believed beyond this, since on real data some items mislead everyone.
FLOOR = 1e-3
# How far known labels may move the weights and the classes' log odds: standard deviations of normal priors.
WEIGHT_SPREAD, OFFSET_SPREAD = 0.08, 0.4
FEW_VOTES = 1.7
# The middles of the thirds of 0 to 1, over which a proportion that the votes cannot tell is averaged.
PROPORTIONS = (1 / 6, 1 / 2, 5 / 6)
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
    confidence: float = 0.65
    """The sum of the weights of the two models' log probabilities. It is well under one, since real annotators
    share their errors."""

    def infer(self, seen: Observations, is_quick: bool = False) -> Floats:
        """Class probabilities by item. A quick answer fits the subtypes once."""
        votes, start, evidence = _with_controls(seen)
        latent = self.latent.predict(votes, start, evidence, is_quick)[: seen.votes.n_items]
        return self.pool(seen, latent)

    def pool(self, seen: Observations, latent: Floats) -> Floats:
        """The vote's own shares count only as far as known labels show that they should."""
        classes = seen.votes.n_classes
        shares = (seen.votes.counts() + 1 / classes) / (seen.votes.per_item[:, None] + 1)
        opinions = np.log(
            np.stack([seen.crowd_choice, latent, shares], dtype=np.float32) + FLOOR / (classes - 1)
        )
        pooled = _calibrate(self._average(opinions[:2], seen.votes), opinions, seen.evidence)
        joint = pooled * seen.evidence
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def _average(self, opinions: Floats, votes: Votes) -> Floats:
        """The mean over how the weight is split between the models, and over how far the classes' shares are
        drawn back to those of the votes. The best of each differs from one dataset to the next.

        With few votes per item they are drawn further, since both models then tend to explain a rare class away.
        """
        pulls = np.minimum(np.add(PROPORTIONS, (FEW_VOTES * votes.n_items / max(len(votes), 1)) ** 2), 1)
        rows = sample(votes.n_items, MOST_CALIBRATING_CELLS // votes.n_classes)
        counts = votes.counts()[rows] + 1e-3
        wanted, total = (
            (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0),
            np.zeros(opinions.shape[1:]),
        )
        for share in PROPORTIONS:
            odds = np.exp(self.confidence * (share * opinions[0] + (1 - share) * opinions[1]))
            factors = _factors_to(wanted, odds[rows].astype(float)) ** pulls[:, None]  # pull, class
            total += odds * (1 / (odds @ factors.T) @ factors)
        return total / len(PROPORTIONS) ** 2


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


def _factors_to(wanted: Floats, odds: Floats) -> Floats:
    """What to multiply each class's odds by, for the classes to have the wanted shares."""
    factors = np.ones_like(wanted)
    for _ in range(30):
        factors = wanted * len(odds) / (1 / (odds @ factors) @ odds)
    return factors


def _calibrate(pooled: Floats, opinions: Floats, evidence: Floats) -> Floats:
    """`pooled`, with the further weights of the opinions and the class offsets that best predict the known labels.

    They predict a label from its item's votes, so it does not matter that items are reviewed for their votes.
    """
    rows = np.flatnonzero(evidence.min(axis=1) < 1)
    if not len(rows):
        return pooled
    rows = rows[sample(len(rows), MOST_CALIBRATING_CELLS // evidence.shape[1])]
    logits, known, labels = np.log(pooled[rows]), opinions[:, rows], evidence[rows]
    precision = np.repeat([WEIGHT_SPREAD, OFFSET_SPREAD], [3, evidence.shape[1]]) ** -2.0

    def shift(fitted: Floats, opinions: Floats) -> Floats:
        return np.asarray(np.einsum("f,fik->ik", fitted[:3], opinions) + fitted[3:])

    def loss(fitted: Floats) -> tuple[float, Floats]:
        predicted = softmax(logits + shift(fitted, known), axis=1)
        likelihood = (predicted * labels).sum(axis=1, keepdims=True) + 1e-300
        error = predicted - predicted * labels / likelihood
        pull = precision * fitted
        gradient = np.concatenate([np.einsum("ik,fik->f", error, known), error.sum(axis=0)])
        return float(pull @ fitted / 2 - np.log(likelihood).sum()), gradient + pull

    fitted = minimize(loss, np.zeros_like(precision), jac=True, method="L-BFGS-B").x
    return np.asarray(softmax(np.log(pooled) + shift(fitted, opinions), axis=1))
