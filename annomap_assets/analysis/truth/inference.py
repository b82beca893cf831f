"""Each item's right answer, as the mean of four models' opinions.

Alone, each is overconfident, and they fail on different data. In a mean, one that fails cannot outvote the
rest, and where they differ the answer is less sure. docs/accuracy.md says how the constants were chosen.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Codebook, positions
from annomap_assets.analysis.truth.prototypes import prototype_model
from annomap_assets.analysis.truth.subtypes import subtype_model
from annomap_assets.analysis.truth.weighted_vote import weighted_vote
from annomap_assets.analysis.votes import NO_LABEL, Flags, Floats, Integers, Votes, sample, with_answers

# No model is believed beyond this, since on real data some items mislead everyone.
FLOOR = 1e-3
# The power of the pooled probabilities. It is under one, since real annotators share their errors.
CONFIDENCE = 0.8
# An expert is in part one more annotator, so this much of the answer is how one more annotator would vote.
AS_AN_ANNOTATOR = 0.3
# With two classes, the subtypes' share of the weight that they split with the two simple models. With more,
# they have more to learn from the same votes, and their share falls. With many, they have none.
SUBTYPES_SHARE = 0.75
# The models allow for a few spammers. Past this share of the votes, their noise would make every label look doubtful.
MUCH_SPAM = 0.5


@dataclass(frozen=True)
class ControlTasks:
    """Votes on items with a known answer, which are no part of the dataset, by the dataset's annotators."""

    votes: Votes
    answers: Integers


@dataclass(frozen=True)
class Observations:
    """What the votes and the texts say of the items' right answers."""

    votes: Votes
    next_vote: Floats  # item, class: the consensus's chance that one more careful annotator would choose it
    crowd_choice: Floats  # item, class: its chance that the class would win among all annotators
    controls: ControlTasks | None = None
    is_spam: Flags | None = None  # vote


def infer(seen: Observations) -> Floats:
    """Class probabilities by item."""
    (votes, answers), items = _with_controls(seen), slice(seen.votes.n_items)
    classes, choice = votes.n_classes, seen.crowd_choice
    if votes.per_item.max() == 1 and seen.controls is None:
        return seen.next_vote  # No model can learn how annotators err.
    prototypes = prototype_model(votes, answers)[items]
    rich = 0 if votes.has_many_classes else SUBTYPES_SHARE / (classes - 1)
    # The crowd's favourite is seldom a middle point of a scale, so its boundaries come from the prototypes.
    pooled = _with_shares(choice, prototypes.mean(axis=0)) if votes.is_ordinal else choice.copy()
    if rich:
        start = with_answers(np.pad(pooled, ((0, votes.n_items - len(pooled)), (0, 0))), answers)
        evidence = with_answers(np.ones_like(start), answers)
        pooled += 2 * rich * subtype_model(votes, start, evidence)[items]
    pooled += (1 - rich) * (prototypes + weighted_vote(votes, answers)[items])
    pooled = _normalised((pooled / 3 + FLOOR / (classes - 1)) ** CONFIDENCE)
    # Where the models have moved a class's share from its share of the votes, their doubtful items move back.
    honest = seen.votes if seen.is_spam is None else seen.votes.where(~seen.is_spam)
    shares = np.bincount(honest.label, 1 / honest.per_item[honest.item], classes) + FLOOR
    pooled = _normalised(pooled * shares / pooled.sum(axis=0))
    # The next vote knows nothing of what control tasks show about annotators, so it counts for less beside them.
    weight = AS_AN_ANNOTATOR if seen.controls is None else AS_AN_ANNOTATOR / 2
    return (1 - weight) * pooled + weight * seen.next_vote


def by_majority(votes: Votes) -> Floats:
    """For votes that agree no better than chance, in which a model would only find patterns that are not there."""
    return _normalised(votes.counts() + 1 / votes.n_classes)


def without_spammers(seen: Observations, is_spammer: Flags) -> Observations:
    """Their votes add the same to every item's next vote. Where they are many, the models do not see them."""
    votes, is_spam = seen.votes, is_spammer[seen.votes.annotator]
    shares = votes.by_annotator[is_spammer].sum(axis=0) / len(votes)
    if shares.sum() > MUCH_SPAM:
        has_others = np.bincount(votes.item, ~is_spam) > 0
        votes = votes.where(~(is_spam & has_others[votes.item]))
    return replace(
        seen,
        votes=votes,
        is_spam=is_spammer[votes.annotator],
        next_vote=_normalised(np.maximum(seen.next_vote - shares, seen.next_vote / 10)),
    )


def control_tasks(rows: pl.DataFrame, codebook: Codebook) -> ControlTasks | None:
    """From rows of `control_votes`. Those of someone who cast no vote say nothing about the items."""
    rows = rows.filter(pl.col("annotator_id").is_in(codebook.annotator_ids.implode()))
    if rows.is_empty():
        return None
    tasks = rows.sort("item_id", "true_label").unique("item_id", keep="first", maintain_order=True)
    votes = replace(codebook, item_ids=tasks["item_id"]).encode(rows.lazy())
    return ControlTasks(votes, positions(tasks["true_label"], codebook.labels))


def _with_controls(seen: Observations) -> tuple[Votes, Integers]:
    """The control tasks as further items, and each item's known answer."""
    ours, unknown = seen.votes, np.full(seen.votes.n_items, NO_LABEL)
    if seen.controls is None:
        return ours, unknown
    theirs = seen.controls.votes
    votes = replace(
        ours,
        item=np.concatenate([ours.item, theirs.item + ours.n_items]),
        annotator=np.concatenate([ours.annotator, theirs.annotator]),
        label=np.concatenate([ours.label, theirs.label]),
        n_items=ours.n_items + theirs.n_items,
    )
    return votes, np.concatenate([unknown, seen.controls.answers])


def _with_shares(probabilities: Floats, wanted: Floats) -> Floats:
    """With each class's odds multiplied, so that the classes have the wanted shares."""
    odds, factors = probabilities + 1e-6, np.ones_like(wanted)
    some = odds[sample(len(odds), 500_000 // len(wanted))]
    for _ in range(30):
        factors = (wanted + 1e-9) * len(some) / (1 / (some @ factors) @ some)
    return _normalised(odds * factors)


def _normalised(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
