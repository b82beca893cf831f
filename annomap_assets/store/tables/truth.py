"""The right answer to each item, which votes miss it, and how."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import (
    ANNOTATOR_ID,
    CI_HIGH,
    CI_LOW,
    DIFFERENCE_INTERVAL,
    ITEM_ID,
    ITEM_VERDICT,
    probability,
)

FINAL_LABELS = Table(
    "final_labels",
    "One row per item: the label to use. Every export and page shows this one.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column(
            "label",
            "VARCHAR",
            "The reviewer's or the trusted label. Else the likeliest of those that somebody gave the item or, on "
            "a scale or a slider, of those within the range of its votes. For spans, its `final_spans` as JSON.",
        ),
        probability(
            "probability",
            "The chance that it is right. On a slider, that it is within a tenth of the votes' range.",
        ),
        Column("source", "VARCHAR", "What settled it.", one_of=("review", "trusted", "votes")),
        ITEM_VERDICT,
        Column("split", "VARCHAR", "The item's part in your own split, if you gave one.", nullable=True),
    ),
)

INFERRED_LABELS = Table(
    "inferred_labels",
    "One row per item and class: the chance that it is the right answer, which an expert would give.",
    scope=Scope.DATASET,
    key=("item_id", "label"),
    columns=(
        ITEM_ID,
        Column("label", "VARCHAR", "The class."),
        probability("probability", "The chance that it is the right answer. 1 for a trusted label."),
        Column("is_top", "BOOLEAN", "Whether this is the item's final label."),
    ),
)

VOTE_ERRORS = Table(
    "vote_errors",
    "One row per vote: the chance that it is not the right answer.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("label", "VARCHAR", "The class that the annotator chose."),
        probability("probability_error", "The chance that the right answer is another class."),
    ),
)

CONFUSIONS = Table(
    "confusions",
    "One row per annotator, true class and given class: how often items of the one get the other as their label.",
    scope=Scope.DATASET,
    key=("annotator_id", "true_label", "label"),
    columns=(
        Column("annotator_id", "VARCHAR", "The annotator. Null for all of them together.", nullable=True),
        Column("true_label", "VARCHAR", "The item's right answer, as inferred."),
        Column("label", "VARCHAR", "The class that was given."),
        probability(
            "probability", "The chance of giving it. With few votes, it stays near that of all annotators."
        ),
        CI_LOW,
        CI_HIGH,
        Column(
            "votes", "DOUBLE", "How many such votes there are, each counted by the chance of `true_label`."
        ),
    ),
)

INFERENCE_SCORES = Table(
    "inference_scores",
    "One row per method and metric: how well it predicts the trusted labels, each hidden from it in turn.",
    scope=Scope.DATASET,
    key=("method", "metric"),
    columns=(
        Column("method", "VARCHAR", "The final labels, or the majority.", one_of=("inferred", "majority")),
        Column(
            "metric",
            "VARCHAR",
            "accuracy: the share of labels that are right. brier: the squared error of the class probabilities, "
            "which for the majority are the vote's shares; lower is better.",
            one_of=("accuracy", "brier"),
        ),
        Column("value", "DOUBLE", "The score."),
        CI_LOW,
        CI_HIGH,
        Column("difference", "DOUBLE", "The final labels' score less the majority's.", nullable=True),
        *DIFFERENCE_INTERVAL,
        Column("n", "BIGINT", "How many trusted labels there are."),
    ),
)
