"""Each item's right answer, and the review queue that follows from it."""

from dataclasses import replace

import polars as pl

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.votes import Floats, Votes
from annomap_assets.errors import NotApplicable
from annomap_assets.steps import ingest, labels, progress, themes
from annomap_assets.steps.consensus import BUDGETS, coded_votes, consensus
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Outputs, Step, writes
from annomap_assets.store.tables.consensus import (
    ACCUSING_VERDICTS,
    ANNOTATOR_REPORTS,
    CONSENSUS,
    REVIEW_QUEUE,
    REVIEW_YIELDS,
)
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.truth import (
    CONFUSIONS,
    FINAL_LABELS,
    INFERENCE_SCORES,
    INFERRED_LABELS,
    VOTE_ERRORS,
)
from annomap_assets.store.tables.votes import CONTROL_VOTES, REFERENCE_LABELS, REVIEWS


def _from_the_votes(ctx: Context) -> tuple[Codebook, Votes, Floats]:
    from annomap_assets.analysis.truth import inference

    codebook, votes = coded_votes(ctx)
    controls = inference.control_tasks(ctx.read(CONTROL_VOTES), codebook)
    if votes.per_item.max() > 1 and not (controls or ctx.query("truth/is_telling").item()):
        return codebook, votes, inference.by_majority(votes)
    next_vote, choice = (
        codebook.by_item_and_class(ctx.scan(CONSENSUS), name) for name in ("probability", "probability_wins")
    )
    accused = ctx.read(ANNOTATOR_REPORTS).filter(pl.col("verdict").is_in(ACCUSING_VERDICTS))["annotator_id"]
    is_spammer = codebook.annotator_ids.is_in(accused.implode()).to_numpy()
    seen = inference.Observations(votes, next_vote, choice, controls)
    return codebook, votes, inference.infer(inference.without_spammers(seen, is_spammer))


@writes(INFERRED_LABELS, of=CONSENSUS)
def _inferred_labels(ctx: Context) -> Output:
    """The chance of each class being an item's right answer."""
    from annomap_assets.analysis.truth.answers import corrected, settled

    codebook, votes, probabilities = _from_the_votes(ctx)
    # Between equals, the majority's lot decides, so that no class is favoured by its place.
    probabilities[range(votes.n_items), codebook.label_of_each_item(ctx.read(MAJORITY_LABELS))] += 1e-9
    answers = codebook.label_of_each_item(ctx.read(REFERENCE_LABELS).filter(kind="trusted"))
    chosen = ctx.read(REVIEWS).filter(pl.col("standing") != "outvoted").drop_nulls("label")
    reviews = replace(codebook, annotator_ids=chosen["annotator_id"].unique()).encode(chosen.lazy())
    accuracy = ctx.project.settings.consensus.reviewer_accuracy
    probabilities, top = settled(corrected(probabilities, votes, answers), votes, answers, reviews, accuracy)
    return codebook.class_rows(top, probability=probabilities)


@writes(VOTE_ERRORS, of=INFERRED_LABELS)
def _vote_errors(ctx: Context) -> Output:
    return ctx.sql("truth/vote_errors")


@writes(CONFUSIONS, of=INFERRED_LABELS)
def _confusions(ctx: Context) -> Output:
    from annomap_assets.analysis.truth.confusions import confusion_rows, listed_annotators

    codebook, votes = coded_votes(ctx)
    if (listed := listed_annotators(votes.n_annotators, votes.n_classes)) < votes.n_annotators:
        ctx.warn(f"With so many classes, confusions lists only the {listed:,} annotators with most votes.")
    truth = codebook.by_item_and_class(ctx.scan(INFERRED_LABELS), "probability")
    return map(ctx.question.publishable, confusion_rows(votes, truth, codebook))


@writes(INFERENCE_SCORES, of=CONSENSUS)
def _inference_scores(ctx: Context) -> Output:
    """The final labels beside the majority, on the trusted labels."""
    from annomap_assets.analysis.truth.scores import FEWEST_TRUSTED, score_rows

    # A reviewed item was picked for its doubtful label, so it would be no fair test.
    trusted = ctx.read(REFERENCE_LABELS).filter(pl.col("kind") == "trusted")
    trusted = trusted.join(ctx.read(REVIEWS), on="item_id", how="anti")
    if trusted.height < FEWEST_TRUSTED:
        raise NotApplicable(
            f"To check the final labels, give an expert's labels for {FEWEST_TRUSTED} items or more "
            "with `annomap add --trusted`."
        )
    codebook, votes, probabilities = _from_the_votes(ctx)
    answers, majority = map(codebook.label_of_each_item, (trusted, ctx.read(MAJORITY_LABELS)))
    return score_rows(probabilities, votes, answers, majority)


@writes(REVIEW_QUEUE, FINAL_LABELS)
def _review_queue(ctx: Context) -> Outputs:
    """Each item's label, what to review first, and why."""
    if reason := ctx.why_skipped(ctx.question.inferred_in):
        raise NotApplicable(reason)
    queue, labelled = ctx.question.queue_and_labels(ctx)
    return {
        REVIEW_QUEUE: queue,
        FINAL_LABELS: labelled.with_columns(probability=1 - pl.col("probability_error")),
    }


@writes(REVIEW_YIELDS, of=REVIEW_QUEUE)
def _review_yields(ctx: Context) -> Output:
    """How many wrong labels each review budget should find."""
    return ctx.sql("truth/review_yields", budgets=list(BUDGETS))


final_labels = Step(
    "final_labels",
    [_inferred_labels, _review_queue],
    reads=[*ingest.annotations.writes, *labels.majority_labels.writes, *consensus.writes],
    settings=lambda ctx: ctx.project.settings.consensus.reviewer_accuracy,
)
next_votes = Step(
    "next_votes",
    [progress.next_votes, _review_yields, _vote_errors, _confusions, _inference_scores, themes.group_effects],
    reads=[*final_labels.reads, *final_labels.writes],
    settings=lambda ctx: ctx.project.settings.analysis.min_group_annotators,
)
