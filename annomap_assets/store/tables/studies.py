"""Studies of several questions, and the kinds of question that are not one choice among classes."""

from annomap_assets.project.kinds import KINDS
from annomap_assets.store.schema import DATASET, Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID, CI_HIGH, CI_LOW, ITEM_ID, REASON, probability

_STUDY = Column("study", "VARCHAR", "The name given to `annomap add`.")
_QUESTION = Column(
    DATASET.name, "VARCHAR", "The multi-label question: the name that its tags' datasets start with."
)
_LABELLER = Column("labeller", "VARCHAR", "The machine labeller. Null for the humans.", nullable=True)
_ROLE = Column("role", "VARCHAR", "Who the rater is.", one_of=("annotator", "machine"))
_RATER = Column("rater", "VARCHAR", "The annotator's id, or the machine labeller's name.")

QUESTIONS = Table(
    "questions",
    "One row per dataset: its place in a study, and what kind of question it is.",
    scope=Scope.DATASET,
    key=(),
    columns=(
        _STUDY,
        Column("question", "VARCHAR", "The question. Null in a study of one.", nullable=True),
        Column("tag", "VARCHAR", "The tag, of a multi-label question.", nullable=True),
        Column("kind", "VARCHAR", "What an answer is.", one_of=KINDS),
    ),
)

RATINGS = Table(
    "ratings",
    "One row per number given on an interval question. Other tables' labels round a long scale to a few points.",
    scope=Scope.DATASET,
    key=("role", "item_id", "rater"),
    columns=(
        ITEM_ID,
        Column("role", "VARCHAR", "What the number is.", one_of=("vote", "machine", "reference")),
        Column("rater", "VARCHAR", "The annotator's id, the machine's name, or gold, trusted or corrected."),
        Column(
            "value", "DOUBLE", "The number, as it was given. Null where a machine gave none.", nullable=True
        ),
    ),
)

PAIRS = Table(
    "pairs",
    "One row per item of a side-by-side question: the two systems that it shows.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("left_system", "VARCHAR", "The system on the left."),
        Column("right_system", "VARCHAR", "The system on the right."),
        Column(
            "given_id", "VARCHAR", "The id in the files. One that shows several pairs is an item for each."
        ),
    ),
)

ITEM_SCORES = Table(
    "item_scores",
    "One row per item of an interval question: the mean that many annotators would give it.",
    scope=Scope.DATASET,
    needs=("numbers",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("score", "DOUBLE", "The trusted number, or the estimate without biases and spammers' votes."),
        CI_LOW,
        CI_HIGH,
        Column("mean", "DOUBLE", "The plain mean of the votes."),
        Column(
            "spread", "DOUBLE", "The standard deviation of those that count, if several do.", nullable=True
        ),
        Column("votes", "BIGINT", "The item's votes."),
        probability(
            "probability_off", "The chance that its final label is off by over a tenth of the votes' range."
        ),
        Column("is_trusted", "BOOLEAN", "Whether the score is an expert's or a reviewer's."),
    ),
)

OUTLYING_VOTES = Table(
    "outlying_votes",
    "One row per vote on an interval question that lies far from the item's other votes.",
    scope=Scope.DATASET,
    needs=("numbers",),
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("value", "DOUBLE", "The vote."),
        Column("others", "DOUBLE", "The mean of the other votes, with their annotators' biases taken out."),
        Column("deviations", "DOUBLE", "How many standard deviations lie between them: 3 or more."),
    ),
)

SCALE_VERDICTS = (
    "reliable",
    "rates high",
    "rates low",
    "erratic",
    "reversed",
    "random",
    "constant",
    "gave up",
    "probably random",
    "probably careless",
    "too few votes",
)
RATER_SCALES = Table(
    "rater_scales",
    "One row per annotator and machine labeller of an interval question: how they use the scale.",
    scope=Scope.DATASET,
    needs=("numbers",),
    key=("role", "rater"),
    columns=(
        _ROLE,
        _RATER,
        Column("votes", "BIGINT", "Their votes on items that someone else rated too."),
        Column("bias", "DOUBLE", "How far above the other annotators they rate, on average.", nullable=True),
        CI_LOW,
        CI_HIGH,
        Column("spread", "DOUBLE", "Their standard deviation over the others'. 1 is usual.", nullable=True),
        Column("distance", "DOUBLE", "Their mean distance from the others' mean.", nullable=True),
        Column("correlation", "DOUBLE", "Pearson's r with the others' mean.", nullable=True),
        Column(
            "verdict",
            "VARCHAR",
            "As in `annotator_reports`, or how they use the scale.",
            one_of=SCALE_VERDICTS,
        ),
        probability("spam_probability", "The chance that their votes ignore the item."),
        Column("evidence", "VARCHAR", "The grounds for the verdict, in plain words."),
    ),
)

RANKINGS = Table(
    "rankings",
    "One row per labeller and system of a side-by-side question, by Bradley-Terry. The interval resamples items.",
    scope=Scope.DATASET,
    needs=("systems",),
    key=("labeller", "system"),
    columns=(
        _LABELLER,
        Column("system", "VARCHAR", "The system."),
        Column(
            "score", "DOUBLE", "The natural logarithm of its strength, centred on 0. A tie is half a win."
        ),
        Column("rank", "INTEGER", "Its place in its league, from 1."),
        CI_LOW,
        CI_HIGH,
        Column(
            "league",
            "INTEGER",
            "From 1. No chain of comparisons links two leagues, so scores do not compare.",
        ),
        Column("votes", "BIGINT", "The votes on pairs that show it."),
        Column(
            "beats_next",
            "BOOLEAN",
            "Whether it is clearly ahead of the next. Null for the last.",
            nullable=True,
        ),
        Column("clearly_ahead_of", "INTEGER", "How many systems it clearly beats."),
    ),
)

RANKING_COMPARISONS = Table(
    "ranking_comparisons",
    "One row per machine judge: how its ranking of the systems compares with the humans'.",
    scope=Scope.DATASET,
    needs=("systems",),
    key=("labeller",),
    columns=(
        Column("labeller", "VARCHAR", "The machine judge."),
        Column("systems", "INTEGER", "The systems that both rank."),
        Column("kendall_tau", "DOUBLE", "1 for the same order, 0 for an unrelated one.", nullable=True),
        Column("clear_pairs", "BIGINT", "The pairs of systems that the humans clearly tell apart."),
        Column("same_order", "BIGINT", "Those of them that the machine puts in the same order."),
        Column("overrated", "VARCHAR", "The system that it lifts by most places.", nullable=True),
        Column("underrated", "VARCHAR", "The system that it lowers by most places.", nullable=True),
    ),
)

SIDE_PREFERENCES = Table(
    "side_preferences",
    "One row per annotator and machine judge, and one for the humans together: how often they choose the left.",
    scope=Scope.DATASET,
    needs=("systems",),
    key=("role", "rater"),
    columns=(
        Column("role", "VARCHAR", "Whose votes these are.", one_of=("humans", "annotator", "machine")),
        Column("rater", "VARCHAR", "The annotator's id, or the machine's name.", nullable=True),
        Column("votes", "BIGINT", "Their votes that are no tie."),
        probability("left_share", "The share of those for the left.", nullable=True),
        probability(
            "left_advantage",
            "The chance that the left wins between equal systems, a tie counting half. Null for one annotator, "
            "and where sides cannot be told from systems.",
            nullable=True,
        ),
        CI_LOW,
        CI_HIGH,
        Column(
            "always",
            "VARCHAR",
            "The side that they nearly always choose.",
            nullable=True,
            one_of=("left", "right"),
        ),
    ),
)

TAG_AGREEMENTS = Table(
    "tag_agreements",
    "One row per multi-label question and coefficient: agreement on whole sets of tags. Two empty sets agree.",
    scope=Scope.PROJECT,
    key=("dataset", "coefficient"),
    columns=(
        _QUESTION,
        Column(
            "coefficient",
            "VARCHAR",
            "Krippendorff's alpha, by its distance.",
            one_of=("alpha_jaccard", "alpha_masi"),
        ),
        Column("value", "DOUBLE", "The coefficient. The interval resamples items.", nullable=True),
        CI_LOW,
        CI_HIGH,
        REASON,
    ),
)

INFERRED_TAGS = Table(
    "inferred_tags",
    "One row per multi-label question and item: the tags that probably apply, and the likely mistakes.",
    scope=Scope.PROJECT,
    key=("dataset", "item_id"),
    columns=(
        _QUESTION,
        ITEM_ID,
        Column("tags", "VARCHAR[]", "The tags that more probably apply than not."),
        probability("probability", "The chance that the whole set is right, if the tags are independent."),
        Column("wrongly_given", "VARCHAR[]", "Tags that someone gave, and that probably do not apply."),
        Column("missed", "VARCHAR[]", "Tags that probably apply, and that most annotators left out."),
    ),
)

STUDY_ANNOTATORS = Table(
    "study_annotators",
    "One row per study and annotator: the evidence on them, pooled over the questions.",
    scope=Scope.PROJECT,
    key=("dataset", "annotator_id"),
    columns=(
        Column(DATASET.name, "VARCHAR", "The study."),
        ANNOTATOR_ID,
        Column("questions", "BIGINT", "The questions and tags that they answered beside someone else."),
        Column("votes", "BIGINT", "Their votes on those."),
        Column(
            "skill",
            "DOUBLE",
            "How much nearer their votes are to the others' than blind votes with the same habits would be: "
            "0 is blind, 1 is identical.",
            nullable=True,
        ),
        CI_LOW,
        CI_HIGH,
        Column("usual_skill", "DOUBLE", "The same for all annotators, on the same questions.", nullable=True),
        Column(
            "flagged_on", "VARCHAR[]", "The datasets whose own verdict is that they may ignore the items."
        ),
        Column(
            "verdict",
            "VARCHAR",
            "What all their votes together show.",
            one_of=(
                "ignores the items",
                "check some questions",
                "below the others",
                "reliable",
                "too few votes",
            ),
        ),
    ),
)

STUDY_REPORTS = Table(
    "study_reports",
    "One row per study of several questions or tags: its page.",
    scope=Scope.PROJECT,
    key=("dataset",),
    columns=(
        Column(DATASET.name, "VARCHAR", "The study."),
        Column("path", "VARCHAR", "The file, from the project folder."),
        Column(
            "findings", "VARCHAR[]", "What it opens with. Unlike the page, these give annotators' own ids."
        ),
    ),
)
