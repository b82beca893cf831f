"""The consensus, what to review, and whom to trust."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import (
    ANNOTATOR_ID,
    CI_HIGH,
    CI_LOW,
    DIFFERENCE_INTERVAL,
    ITEM_ID,
    ITEM_VERDICT,
    REASON,
    probability,
)

ANNOTATOR_VERDICTS = (
    "reliable",
    "strict",
    "lenient",
    "random",
    "constant",
    "gave up",
    "probably random",
    "probably careless",
    "dissents",
    "too few votes",
)
ACCUSING_VERDICTS = ("random", "constant", "gave up")

CONSENSUS = Table(
    "consensus",
    "One row per item and class: how the whole crowd would vote, given the votes, the voters and the text.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id", "label"),
    columns=(
        ITEM_ID,
        Column("label", "VARCHAR", "The class."),
        probability(
            "probability",
            "The chance that one more annotator would choose this class.",
        ),
        Column(
            "is_top", "BOOLEAN", "Whether this is the likeliest vote. The item's label is in `final_labels`."
        ),
        probability(
            "probability_wins",
            "The chance that it would win if all annotators voted, each who follows the items with an equal say.",
        ),
    ),
)

LABEL_RISKS = Table(
    "label_risks",
    "One row per item: how further votes would treat its majority label. The verdicts draw on this.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id",),
    retired=("is_trusted", "probability_wrong"),
    columns=(
        ITEM_ID,
        Column("label", "VARCHAR", "The majority label."),
        probability("probability_outvoted", "The chance that the whole crowd would prefer another class."),
        probability(
            "probability_contested",
            "The chance that the whole crowd would be split: its second class would get over a third "
            "as many votes as its first.",
        ),
        probability(
            "probability_overturned",
            "The chance that more than half of a fresh panel of `consensus.reviewers` annotators would choose "
            "one other label.",
        ),
    ),
)

REVIEW_QUEUE = Table(
    "review_queue",
    "One row per item, ranked by the chance that its final label is wrong. Items whose reviewers differ come "
    "first, and settled ones last. On a slider, wrong means off by over a tenth of the votes' range. "
    "Work down it in the browser with `annomap review`.",
    scope=Scope.DATASET,
    key=("item_id",),
    retired=("consensus_label", "probability_wrong", "expected_changes", "inferred_label"),
    columns=(
        ITEM_ID,
        Column("rank", "BIGINT", "The item's place in the queue. Review 1 first."),
        Column("label", "VARCHAR", "The final label."),
        ITEM_VERDICT,
        Column("reason", "VARCHAR", "The evidence for the verdict, in plain words. It names no annotator."),
        probability(
            "probability_error",
            "The chance that it is wrong: 1 less `final_labels.probability`.",
        ),
        Column("expected_errors", "DOUBLE", "How many wrong labels the queue should hold down to this rank."),
    ),
)

REVIEW_YIELDS = Table(
    "review_yields",
    "One row per review budget: how many wrong labels reviewing that much of the queue should find.",
    scope=Scope.DATASET,
    key=("budget",),
    retired=("expected_changes", "expected_changes_at_random"),
    columns=(
        probability("budget", "The share of the items reviewed, from the top of the queue."),
        Column("items", "BIGINT", "How many items that is, rounded up."),
        CI_LOW,
        CI_HIGH,
        Column(
            "expected_errors",
            "DOUBLE",
            "How many of their labels are probably wrong. The interval is of this.",
        ),
        Column("expected_errors_at_random", "DOUBLE", "The same for as many items picked at random."),
    ),
)

ANNOTATOR_REPORTS = Table(
    "annotator_reports",
    "One row per annotator: a verdict on their votes, with its evidence and its uncertainty.",
    scope=Scope.DATASET,
    needs=("classes", "annotators"),
    key=("annotator_id",),
    columns=(
        ANNOTATOR_ID,
        Column("votes", "BIGINT", "How many votes they cast."),
        Column(
            "verdict",
            "VARCHAR",
            "random and constant ignore the item, and gave up began to. probably random and probably careless "
            "are suspicions to check. strict and lenient follow the item, but lean towards "
            "`leans_to`. dissents follows it, but differs on `topic`.",
            one_of=ANNOTATOR_VERDICTS,
        ),
        probability(
            "verdict_probability", "The chance that the verdict is right, if one is given.", nullable=True
        ),
        probability(
            "spam_probability",
            "The chance that their votes ignore the item, always, about half of the time, or since some point.",
        ),
        probability(
            "agreement_with_others",
            "The share of their votes that match the class which the other votes and the text favour.",
        ),
        Column(
            "lean",
            "DOUBLE",
            "Their share of votes for `leans_to`, less the crowd's expected share on the same items.",
            between=(0, 1),
        ),
        Column("leans_to", "VARCHAR", "The class that they over-use most, however slightly."),
        Column(
            "topic", "VARCHAR", "The topic on which they dissent. Null if on none, or on all.", nullable=True
        ),
        Column("camp", "INTEGER", "Their camp in `camps`, if they clearly belong to one.", nullable=True),
        Column("evidence", "VARCHAR", "The grounds for the verdict, in plain words. It names no annotator."),
        Column(
            "votes_to_check",
            "VARCHAR[]",
            "For a suspect, the items of their ten least likely votes.",
            nullable=True,
        ),
    ),
)

CAMPS = Table(
    "camps",
    "One row per camp: annotators who agree with each other more than the items and their strictness "
    "explain. Empty where there is no sign of any.",
    scope=Scope.DATASET,
    needs=("classes", "annotators"),
    key=("camp",),
    columns=(
        Column("camp", "INTEGER", "The camp's number, from 1 for the largest."),
        Column("annotators", "BIGINT", "How many annotators clearly belong to it."),
        probability("agreement_within", "How often two members agree on an item.", nullable=True),
        probability(
            "agreement_between", "How often a member agrees with one of another camp.", nullable=True
        ),
        probability("p_value", "Against there being no camps, on items that were not used to find them."),
    ),
)

HIDDEN_VOTE_SCORES = Table(
    "hidden_vote_scores",
    "One row per method and metric: how well it predicts votes that were hidden from it.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("method", "metric"),
    columns=(
        Column("method", "VARCHAR", "The method.", one_of=("consensus", "vote_share", "dawid_skene")),
        Column(
            "metric",
            "VARCHAR",
            "log_loss of the hidden votes: lower is better. auroc for finding the items whose hidden "
            "majority contradicts the visible one: higher is better.",
            one_of=("log_loss", "auroc"),
        ),
        Column("value", "DOUBLE", "The score.", nullable=True),
        CI_LOW,
        CI_HIGH,
        Column("difference", "DOUBLE", "The consensus's score less this method's.", nullable=True),
        *DIFFERENCE_INTERVAL,
        Column("n", "BIGINT", "How many items were scored."),
        Column("visible_votes", "INTEGER", "How many of each item's votes the methods saw."),
        REASON,
    ),
)

HIDDEN_VOTE_YIELDS = Table(
    "hidden_vote_yields",
    "One row per review budget: how many majority labels the consensus expected hidden votes to overturn.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("budget",),
    columns=(
        probability("budget", "The share of the scored items, the likeliest to be overturned first."),
        Column("items", "BIGINT", "How many items that is, rounded up."),
        Column("expected_changes", "DOUBLE", "How many of their labels the hidden votes should overturn."),
        Column("observed_changes", "BIGINT", "How many they did overturn."),
    ),
)
