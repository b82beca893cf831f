"""What the votes alone say."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID, CI_HIGH, CI_LOW, ITEM_ID, REASON

MOST_PAIRED_ANNOTATORS = 1000
MOST_VOTE_PAIRS = 50_000_000

GROUP_KEY = ("grouping", "attribute", "group_name")
GROUP_COLUMNS = (
    Column(
        "grouping",
        "VARCHAR",
        "What is grouped: annotators by a demographic attribute, or items by topic or by target.",
        one_of=("demographic", "topic", "target"),
    ),
    Column("attribute", "VARCHAR", "The demographic attribute. Null for items.", nullable=True),
    Column("group_name", "VARCHAR", "The attribute's value, the topic or the target."),
    Column(
        "is_suppressed",
        "BOOLEAN",
        "Whether this row stands for the groups that are withheld, and has no figures.",
    ),
    Column("annotators", "BIGINT", "The annotators in a demographic group.", nullable=True),
    Column("n", "BIGINT", "The votes or items behind the figure.", nullable=True),
)

MAJORITY_LABELS = Table(
    "majority_labels",
    "One row per item: its most frequent label.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column(
            "label",
            "VARCHAR",
            "The most frequent label. A tie is settled by a hash of the item id. "
            "On an interval question, the point nearest the mean.",
        ),
        Column("is_tie", "BOOLEAN", "Whether another label has as many votes."),
    ),
)

AGREEMENT_LEVELS = Table(
    "agreement_levels",
    "One row per item: how far its annotators agree.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("votes", "BIGINT", "The item's votes."),
        Column(
            "agreement",
            "DOUBLE",
            "The share of the votes that equal the majority label. On an interval question, 1 less the mean "
            "distance of a vote from the item's mean, in halves of the votes' range. "
            "Null for a single vote, unless analysis.count_single_votes is set.",
            nullable=True,
            between=(0, 1),
        ),
        Column(
            "entropy",
            "DOUBLE",
            "The votes' entropy: 0 if unanimous, 1 if even over all classes. Null where agreement is.",
            nullable=True,
            between=(0, 1),
        ),
    ),
)

SILHOUETTES = Table(
    "silhouettes",
    "One row per item: how well its text sits among those with the same majority label.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column(
            "silhouette",
            "DOUBLE",
            "By cosine distance between sentence embeddings. Negative if another class's texts are nearer.",
            between=(-1, 1),
        ),
    ),
)

DATASET_STATISTICS = Table(
    "dataset_statistics",
    "One row per dataset: its size, as in the paper's Table 1.",
    scope=Scope.DATASET,
    key=(),
    columns=(
        Column("items", "BIGINT", "Items with at least one vote."),
        Column("distinct_texts", "BIGINT", "Different texts among them."),
        Column("classes", "BIGINT", "Classes that a label can take."),
        Column(
            "annotators",
            "BIGINT",
            "Human annotators. Where only counts are known, the most votes on an item.",
        ),
        Column("votes", "BIGINT", "Their votes."),
        Column("votes_per_item_mean", "DOUBLE", "The mean number of votes on an item."),
        Column("votes_per_item_sd", "DOUBLE", "Its population standard deviation."),
        Column("votes_per_annotator_mean", "DOUBLE", "The mean number of votes by an annotator."),
        Column("votes_per_annotator_sd", "DOUBLE", "Its population standard deviation."),
        Column("single_vote_items", "BIGINT", "Items with one vote."),
        Column("tied_items", "BIGINT", "Items whose majority label is a tie."),
        Column("held_out_items", "BIGINT", "Items kept out of training."),
    ),
)

CLASS_SHARES = Table(
    "class_shares",
    "One row per class: how common it is. A rare class lowers kappa and alpha at the same raw agreement.",
    scope=Scope.DATASET,
    key=("label",),
    columns=(
        Column("label", "VARCHAR", "The class."),
        Column("votes", "BIGINT", "The votes for it."),
        Column("vote_share", "DOUBLE", "Their share of all votes.", between=(0, 1)),
        Column("items", "BIGINT", "The items that have it as their majority label."),
        Column("item_share", "DOUBLE", "Their share of all items.", between=(0, 1)),
    ),
)

AGREEMENT_COEFFICIENTS = Table(
    "agreement_coefficients",
    "One row per coefficient, over the items with two votes or more. The interval resamples items.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("coefficient",),
    columns=(
        Column(
            "coefficient",
            "VARCHAR",
            "raw_agreement is the mean over items of the share of pairs of votes that match. "
            "cohen_kappa and the quadratic weighted_kappa need a dataset with just two annotators. "
            "An interval question has icc_1 and icc_1k, the reliability of one vote and of an item's mean.",
            one_of=(
                "raw_agreement",
                "alpha_nominal",
                "alpha_ordinal",
                "alpha_interval",
                "fleiss_kappa",
                "gwet_ac1",
                "cohen_kappa",
                "weighted_kappa",
                "icc_1",
                "icc_1k",
            ),
        ),
        Column("value", "DOUBLE", "The coefficient. It is negative below chance.", nullable=True),
        CI_LOW,
        CI_HIGH,
        REASON,
    ),
)

ANNOTATOR_PAIRS = Table(
    "annotator_pairs",
    f"One row per pair of annotators who share an item, among the {MOST_PAIRED_ANNOTATORS:,} with most votes "
    f"(fewer, if those make over {MOST_VOTE_PAIRS:,} pairs of votes).",
    scope=Scope.DATASET,
    needs=("classes", "annotators"),
    key=("annotator_id", "other_annotator_id"),
    columns=(
        ANNOTATOR_ID,
        Column("other_annotator_id", "VARCHAR", "The other annotator, whose id sorts later."),
        Column("items", "BIGINT", "The items that both labelled. A kappa on a few says little."),
        Column("raw_agreement", "DOUBLE", "The share of them with the same label.", between=(0, 1)),
        Column("cohen_kappa", "DOUBLE", "Cohen's kappa.", nullable=True),
        Column("weighted_kappa", "DOUBLE", "With quadratic weights. Null without an order.", nullable=True),
        REASON,
    ),
)

GROUP_AGREEMENTS = Table(
    "group_agreements",
    "One row per demographic group, topic and target: its agreement. The interval resamples items.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=GROUP_KEY,
    columns=(
        *GROUP_COLUMNS,
        Column(
            "agreement",
            "DOUBLE",
            "For annotators, the share of their votes that equal the majority label, ties left out. "
            "For items, their mean agreement.",
            nullable=True,
            between=(0, 1),
        ),
        CI_LOW,
        CI_HIGH,
    ),
)
