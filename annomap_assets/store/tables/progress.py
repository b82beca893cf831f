"""What changed from round to round, what dropping annotators and cleaning did, and where to go next."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import CI_HIGH, CI_LOW, DIFFERENCE_INTERVAL, ITEM_ID, probability

TRAINED_ON = ("majority", "inferred", "soft", "without_hard", "ambiguous", "easy")

NEXT_VOTES = Table(
    "next_votes",
    "One row per item, including texts that nobody has labelled: how much one more vote would help.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("rank", "BIGINT", "Its place. Send out 1 first."),
        probability(
            "expected_gain",
            "The expected fall in the squared error of its inferred probabilities. 0 for an item that is settled, "
            "or on which people honestly disagree. On an interval question, the fall in that of its score, as a share "
            "of the scores' variance. That is 0 for a trusted item.",
        ),
        Column("votes", "BIGINT", "How many votes it has."),
    ),
)

VOTE_FORECASTS = Table(
    "vote_forecasts",
    "One row per budget of further votes: how accurate the inferred labels should become.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("votes",),
    columns=(
        Column("votes", "BIGINT", "How many more votes are bought, each where it helps most."),
        probability(
            "expected_accuracy",
            "The expected share of right labels, over all the items in `next_votes`. A score "
            "is right if it is within a tenth of the votes' range of what many annotators would give.",
        ),
        Column(
            "is_worthwhile",
            "BOOLEAN",
            "Whether it takes at most 50 votes to mend a label or a score, up to this budget.",
        ),
    ),
)

ROUND_AGREEMENTS = Table(
    "round_agreements",
    "One row per round, for everyone and for each annotator: agreement beyond chance, and whether it changed.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("round", "annotator_id"),
    columns=(
        Column("round", "VARCHAR", "The round."),
        Column("position", "INTEGER", "Its place in time, from 0."),
        Column("annotator_id", "VARCHAR", "The annotator. Null for all of them together.", nullable=True),
        Column(
            "votes", "BIGINT", "How many votes it rests on. For everyone, those on items new in the round."
        ),
        Column(
            "agreement",
            "DOUBLE",
            "Agreement with the other votes on the same items: 0 is chance and 1 perfect. For everyone, it allows "
            "for the round's topics. Null with fewer than 20 items.",
            nullable=True,
        ),
        CI_LOW,
        CI_HIGH,
        Column("earlier_agreement", "DOUBLE", "The same over all the earlier rounds.", nullable=True),
        Column(
            "change",
            "VARCHAR",
            "Null unless it differs from that beyond chance. An annotator's must also differ beside their colleagues'.",
            nullable=True,
            one_of=("fell", "rose"),
        ),
    ),
)

EXCLUSION_EFFECTS = Table(
    "exclusion_effects",
    "One row per figure: its value with the excluded annotators, and without them. Empty if nobody is excluded.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("metric",),
    columns=(
        Column("metric", "VARCHAR", "annotators, votes, items, or an agreement coefficient."),
        Column("before", "DOUBLE", "With their votes.", nullable=True),
        Column("after", "DOUBLE", "Without them.", nullable=True),
    ),
)

EXCLUSION_CHANGES = Table(
    "exclusion_changes",
    "One row per item whose majority label changed when annotators were excluded.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("label_before", "VARCHAR", "The majority label with their votes."),
        Column("label_after", "VARCHAR", "Without them. Null if no vote is left.", nullable=True),
    ),
)

CLEANING_SCORES = Table(
    "cleaning_scores",
    "One row per way of cleaning and metric: how well the model does on the held-out items when trained that way. "
    "Empty unless it is asked for by name, or the model has `compare_cleaning = true`.",
    scope=Scope.MODEL,
    key=("trained_on", "metric"),
    columns=(
        Column(
            "trained_on",
            "VARCHAR",
            "The majority labels, the inferred labels, all the votes (soft), or the majority labels of some regions "
            "of the model's map.",
            one_of=TRAINED_ON,
        ),
        Column(
            "metric",
            "VARCHAR",
            "The share of the held-out votes, or trusted labels, that it predicts; or its log loss on those votes, "
            "where lower is better.",
            one_of=("vote_accuracy", "vote_log_loss", "trusted_accuracy"),
        ),
        Column("value", "DOUBLE", "The mean over the seeds."),
        CI_LOW,
        CI_HIGH,
        Column("difference", "DOUBLE", "This score less that of training on the majority.", nullable=True),
        *DIFFERENCE_INTERVAL,
        Column("training_items", "BIGINT", "How many items it trained on."),
        Column("n", "BIGINT", "How many held-out items were scored."),
        Column("seeds", "INTEGER", "How many times it was trained."),
    ),
)
