"""Each item's right answer, and the review queue that follows from it."""

from typing import TYPE_CHECKING

import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.steps.consensus import BUDGETS, certain_labels
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.tables.consensus import (
    ANNOTATOR_REPORTS,
    CONSENSUS,
    LABEL_RISKS,
    REVIEW_QUEUE,
    REVIEW_YIELDS,
)
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.studies import ITEM_SCORES, OUTLYING_VOTES, RATINGS
from annomap_assets.store.tables.truth import CONFUSIONS, INFERENCE_SCORES, INFERRED_LABELS, VOTE_ERRORS
from annomap_assets.store.tables.votes import (
    ANNOTATIONS,
    CLASSES,
    CONTROL_VOTES,
    ITEMS,
    REFERENCE_LABELS,
    REVIEWS,
)

if TYPE_CHECKING:
    from annomap_assets.analysis.codebook import Codebook
    from annomap_assets.analysis.truth.inference import Observations

_INPUTS = [ANNOTATIONS, ITEMS, CLASSES, MAJORITY_LABELS, CONSENSUS, REFERENCE_LABELS, REVIEWS, CONTROL_VOTES]


def _reviewer_accuracy(ctx: Context) -> float:
    return ctx.project.settings.consensus.reviewer_accuracy


def _observations(ctx: Context) -> "tuple[Codebook, Observations]":
    from annomap_assets.analysis.codebook import codebook_of
    from annomap_assets.analysis.truth.inference import Observations, control_tasks, evidence_of

    codebook = codebook_of(ctx.scan(ANNOTATIONS), ctx.read(ITEMS), ctx.read(CLASSES))
    reviews = ctx.scan(REVIEWS)
    votes = codebook.encode(ctx.scan(ANNOTATIONS).join(reviews, on=REVIEWS.key, how="anti"))
    trusted = codebook.label_of_each_item(certain_labels(ctx))
    evidence = evidence_of(trusted, codebook.encode(reviews), _reviewer_accuracy(ctx))
    choice = codebook.by_item_and_class(ctx.scan(CONSENSUS), "probability_wins")
    return codebook, Observations(votes, choice, evidence, control_tasks(ctx.read(CONTROL_VOTES), codebook))


@step(writes=[INFERRED_LABELS], reads=_INPUTS, settings=_reviewer_accuracy)
def inferred_labels(ctx: Context) -> Rows:
    """The chance of each class being an item's right answer."""
    from annomap_assets.analysis.truth.inference import TruthModel

    codebook, seen = _observations(ctx)
    majority = codebook.label_of_each_item(ctx.read(MAJORITY_LABELS))
    return codebook.class_rows(majority, probability=TruthModel().infer(seen))


@step(writes=[VOTE_ERRORS], reads=[ANNOTATIONS, INFERRED_LABELS])
def vote_errors(ctx: Context) -> Rows:
    return ctx.sql("truth/vote_errors")


@step(writes=[CONFUSIONS], reads=[ANNOTATIONS, ITEMS, CLASSES, INFERRED_LABELS])
def confusions(ctx: Context) -> Rows:
    from annomap_assets.analysis.codebook import codebook_of
    from annomap_assets.analysis.truth.confusions import confusion_rows, listed_annotators

    codebook = codebook_of(ctx.scan(ANNOTATIONS), ctx.read(ITEMS), ctx.read(CLASSES))
    votes = codebook.encode(ctx.scan(ANNOTATIONS))
    if (listed := listed_annotators(votes.n_annotators, votes.n_classes)) < votes.n_annotators:
        ctx.warn(f"With so many classes, confusions lists only the {listed:,} annotators with most votes.")
    rows = confusion_rows(
        votes, codebook.by_item_and_class(ctx.scan(INFERRED_LABELS), "probability"), codebook
    )
    return (part.filter(pl.col("annotator_id").is_null()) for part in rows) if ctx.dataset.count else rows


@step(writes=[INFERENCE_SCORES], reads=_INPUTS, settings=_reviewer_accuracy)
def inference_scores(ctx: Context) -> Rows:
    """The inferred labels beside the majority, on the trusted labels."""
    from annomap_assets.analysis.truth.scores import FEWEST_TRUSTED, score_rows

    # A review is also a vote, and its item was picked for its doubtful label, so it would be no fair test.
    trusted = ctx.read(REFERENCE_LABELS).filter(pl.col("kind") == "trusted")
    trusted = trusted.join(ctx.read(REVIEWS), on="item_id", how="anti")
    if trusted.height < FEWEST_TRUSTED:
        raise NotApplicable(
            f"To check the inferred labels, give an expert's labels for {FEWEST_TRUSTED} items or more "
            "with `annomap add --trusted`."
        )
    codebook, seen = _observations(ctx)
    rows = score_rows(seen, *map(codebook.label_of_each_item, (trusted, ctx.read(MAJORITY_LABELS))))
    return frame_of(INFERENCE_SCORES, rows)


_OF_CLASSES = [LABEL_RISKS, CONSENSUS, INFERRED_LABELS, ANNOTATOR_REPORTS, ANNOTATIONS, ITEMS, REVIEWS]
_OF_NUMBERS = [RATINGS, ITEM_SCORES, OUTLYING_VOTES]


@step(
    writes=[REVIEW_QUEUE],
    reads=[*_OF_CLASSES, *_OF_NUMBERS],
    unused=lambda ctx: _OF_CLASSES if ctx.dataset.interval else _OF_NUMBERS,
)
def review_queue(ctx: Context) -> Rows:
    """What to review first, and why."""
    return ctx.sql("scales/review_queue" if ctx.dataset.interval else "truth/review_queue")


@step(writes=[REVIEW_YIELDS], reads=[REVIEW_QUEUE])
def review_yields(ctx: Context) -> Rows:
    """How many wrong labels each review budget should find."""
    return ctx.sql("truth/review_yields", budgets=list(BUDGETS))
