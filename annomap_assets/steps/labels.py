"""The majority labels, and how far the votes agree."""

from annomap_assets.steps import groups, ingest, kinds, progress, register, themes
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.store.tables.labels import (
    AGREEMENT_COEFFICIENTS,
    AGREEMENT_LEVELS,
    ANNOTATOR_PAIRS,
    CLASS_SHARES,
    DATASET_STATISTICS,
    MAJORITY_LABELS,
    MOST_PAIRED_ANNOTATORS,
    MOST_VOTE_PAIRS,
)
from annomap_assets.store.tables.studies import RATINGS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS


@writes(MAJORITY_LABELS)
def _majority_labels(ctx: Context) -> Output:
    return ctx.question.majority_labels(ctx)


@writes(AGREEMENT_LEVELS)
def _agreement_levels(ctx: Context) -> Output:
    return ctx.question.agreement_levels(ctx)


@writes(DATASET_STATISTICS)
def _dataset_statistics(ctx: Context) -> Output:
    return ctx.sql("agreement/dataset_statistics")


@writes(CLASS_SHARES, of=MAJORITY_LABELS)
def _class_shares(ctx: Context) -> Output:
    return ctx.sql("agreement/class_shares")


@writes(AGREEMENT_COEFFICIENTS)
def _agreement_coefficients(ctx: Context) -> Output:
    return ctx.question.coefficients(ctx)


@writes(ANNOTATOR_PAIRS)
def _annotator_pairs(ctx: Context) -> Output:
    return ctx.sql(
        "agreement/annotator_pairs", most_annotators=MOST_PAIRED_ANNOTATORS, most_vote_pairs=MOST_VOTE_PAIRS
    )


majority_labels = Step(
    "majority_labels",
    [_majority_labels, _agreement_coefficients, _dataset_statistics],
    reads=[ANNOTATIONS, ITEMS, CLASSES, RATINGS],
)
agreement_levels = Step(
    "agreement_levels",
    [
        _agreement_levels,
        _class_shares,
        _annotator_pairs,
        groups.group_agreements,
        progress.round_agreements,
        progress.exclusion_effects,
        themes.disagreement_themes,
        kinds.questions,
        register.pseudonyms,
    ],
    reads=[*ingest.VOTES, *majority_labels.writes],
    settings=lambda ctx: [
        ctx.project.settings.analysis.model_dump(include={"count_single_votes", "min_group_annotators"}),
        kinds.place(ctx),
    ],
)
