"""Which machine labeller to use, whether it can replace a person, and what its labels show."""

from dataclasses import replace

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import CI_HIGH, CI_LOW, ITEM_ID, REASON
from annomap_assets.store.tables.judging import ALL_HUMANS

_MACHINE = Column("labeller", "VARCHAR", "The machine labeller's name.")
_ROLE = Column("role", "VARCHAR", "machine, or pooled for all the human votes.", one_of=("machine", "pooled"))
_SCORE = Column(
    "metric",
    "VARCHAR",
    "mean_error on a scale, where lower is better, and else agreement.",
    one_of=("agreement", "mean_error"),
)
_CLASS_METRICS = ("recall", "precision", "f1")
_IMPORTANT = Column(
    "label", "VARCHAR", "`judging.important_class`, for a metric of that class.", nullable=True
)
_OTHER = (
    Column("other", "VARCHAR", f'Another machine, or "{ALL_HUMANS}".'),
    replace(_ROLE, name="other_role"),
)
_LEAD = Column("lead", "DOUBLE", "How much better the labeller scores than the other. Negative if worse.")
_VERDICT = Column(
    "verdict", "VARCHAR", "unclear where the interval holds zero.", one_of=("better", "worse", "unclear")
)
_VALUE = Column("value", "DOUBLE", "The estimate.")
_N = Column("n", "BIGINT", "How many items it rests on.")
_WARNING = Column("warning", "VARCHAR", "What in this dataset weakens the result.", nullable=True)
_AGREEING = Column("agreeing", "INTEGER", "How many machines gave the label.")
_CONFIDENCE = Column("confidence", "DOUBLE", "Their mean confidence, where they give one.", nullable=True)


def _share(name: str, description: str, *, nullable: bool = False) -> Column:
    return Column(name, "DOUBLE", description, nullable=nullable, between=(0, 1))


LABELLER_RANKINGS = Table(
    "labeller_rankings",
    "One row per metric and machine labeller, and for the humans together, all against one reference.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "role", "metric"),
    columns=(
        Column("labeller", "VARCHAR", f'The machine\'s name, or "{ALL_HUMANS}".'),
        _ROLE,
        Column(
            "rank",
            "INTEGER",
            "From 1: on the important class if one is named, else by mean_error on a scale, else by agreement.",
            nullable=True,
        ),
        Column(
            "reference",
            "VARCHAR",
            "audit: the adjudicator's answers, weighted. gold: adjudicated labels. votes: each other person's vote.",
            one_of=("audit", "gold", "votes"),
        ),
        Column(
            "metric",
            "VARCHAR",
            "agreement is the share of exact matches. A scale also has mean_error, the mean distance; bias, the "
            "mean signed distance; quadratically weighted_kappa; and Spearman's rank_correlation.",
            one_of=("agreement", "mean_error", "bias", "weighted_kappa", "rank_correlation", *_CLASS_METRICS),
        ),
        _VALUE,
        CI_LOW,
        CI_HIGH,
        _N,
        _IMPORTANT,
        Column("non_answers", "BIGINT", "On how many scored items it gave no class, which counts as wrong."),
    ),
)

LABELLER_PAIRS = Table(
    "labeller_pairs",
    "One row per machine labeller and other labeller: a paired test on the ten or more items that both labelled. "
    "Intervals and p-values are corrected for the number of pairs (Bonferroni).",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "other", "other_role"),
    columns=(
        _MACHINE,
        *_OTHER,
        replace(
            _SCORE, description="What the machines are ranked by.", one_of=(*_SCORE.one_of, *_CLASS_METRICS)
        ),
        _LEAD,
        CI_LOW,
        CI_HIGH,
        _N,
        _share("p_value", "Against there being no difference."),
        _VERDICT,
        _WARNING,
        _IMPORTANT,
    ),
)

LABELLER_TRADE_OFFS = Table(
    "labeller_trade_offs",
    "One row per pair in `labeller_pairs`, class and metric: what each of the two is better and worse at. "
    "Intervals are corrected for the number of classes, of which the 50 commonest are compared.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "other", "other_role", "label", "metric"),
    columns=(
        _MACHINE,
        *_OTHER,
        Column("label", "VARCHAR", "The class."),
        Column(
            "metric",
            "VARCHAR",
            "recall is the share of the class's items that it finds, and precision the share of those that it "
            "puts in the class which belong there.",
            one_of=("recall", "precision"),
        ),
        Column("value", "DOUBLE", "The labeller's score."),
        Column("other_value", "DOUBLE", "The other's."),
        _LEAD,
        CI_LOW,
        CI_HIGH,
        _N,
        _VERDICT,
    ),
)

LABELLER_WEAKNESSES = Table(
    "labeller_weaknesses",
    "One row per machine labeller and true class or topic that has ten items or more.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "grouping", "subgroup"),
    columns=(
        _MACHINE,
        Column("grouping", "VARCHAR", "What the items have in common.", one_of=("class", "topic")),
        Column("subgroup", "VARCHAR", "The class or topic. Only the 50 largest topics are scored."),
        _SCORE,
        _VALUE,
        CI_LOW,
        CI_HIGH,
        _N,
        Column("elsewhere", "DOUBLE", "Its score on the rest.", nullable=True),
        Column("human_value", "DOUBLE", "The humans' score in the same subgroup.", nullable=True),
        Column(
            "is_weak",
            "BOOLEAN",
            "Whether it is clearly worse here than elsewhere, given the number of subgroups.",
        ),
        Column("usual_mistake", "VARCHAR", "The label that it most often gives wrongly here.", nullable=True),
    ),
)

REPLACEMENT_TESTS = Table(
    "replacement_tests",
    "One row per machine labeller and margin: the alternative annotator test (Calderon, Reichart and Dror 2025).",
    scope=Scope.DATASET,
    needs=("annotators", "classes"),
    key=("labeller", "epsilon"),
    columns=(
        _MACHINE,
        _share(
            "epsilon",
            "The margin allowed for its lower cost: 0.1 for a crowd, 0.15 for trained people, 0.2 for experts.",
        ),
        _share(
            "winning_rate",
            "The share of all the annotators that it is shown to match, within the margin, as the paper has it.",
            nullable=True,
        ),
        _share(
            "advantage_probability",
            "How often it is as close to the others as an annotator is.",
            nullable=True,
        ),
        Column("passed", "BOOLEAN", "Whether `kept_winning_rate` is 0.5 or more.", nullable=True),
        Column(
            "verdict",
            "VARCHAR",
            "fails: most annotators are shown to lead by more than the margin. open: neither that nor a pass is shown.",
            one_of=("passes", "fails", "open", "untested"),
        ),
        Column(
            "annotators", "INTEGER", "How many had 30 items that the machine and another person labelled too."
        ),
        _N,
        Column(
            "more_items",
            "BIGINT",
            "How many more would settle an open case, if its gaps stay as they are.",
            nullable=True,
        ),
        Column("conclusion", "VARCHAR", "The verdict in plain words."),
        _WARNING,
        Column(
            "blind_passes",
            "BOOLEAN",
            "Whether it passes where always giving the commonest label would too.",
            nullable=True,
        ),
        _share(
            "kept_winning_rate",
            "The winning rate without `left_out_annotators`, which decides.",
            nullable=True,
        ),
        _share("kept_advantage_probability", "The advantage probability without them.", nullable=True),
        Column("kept_annotators", "INTEGER", "How many of the others were tested."),
    ),
)

PREVALENCES = Table(
    "prevalences",
    "One row per estimator, class and topic: the class's share of all the items, with or without a human vote.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("estimator", "label", "subgroup"),
    columns=(
        Column(
            "estimator",
            "VARCHAR",
            "humans: from their labels alone. combined: from theirs and every machine's, which is the one to "
            "report. machine: the top-ranked machine's raw share, which is biased and has no interval.",
            one_of=("humans", "combined", "machine"),
        ),
        Column("label", "VARCHAR", "The class. Null for the mean of a scale.", nullable=True),
        Column("subgroup", "VARCHAR", "One of the 50 largest topics. Null for all the items.", nullable=True),
        replace(_VALUE, nullable=True),
        CI_LOW,
        CI_HIGH,
        Column("items", "BIGINT", "How many items the figure is about."),
        Column("n", "BIGINT", "How many of them people labelled or audited, or for machine, it labelled."),
        Column(
            "worth",
            "DOUBLE",
            "How many items people alone would have to label to be as exact.",
            nullable=True,
        ),
        replace(_MACHINE, description="Whose raw share it is, for machine.", nullable=True),
        Column("is_audited", "BOOLEAN", "Whether the audit's answers, weighted, stand for people's labels."),
        _WARNING,
        REASON,
    ),
)

ROUTING_THRESHOLDS = Table(
    "routing_thresholds",
    "One row per threshold for leaving items to the machines, strictest first.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("position",),
    columns=(
        Column("position", "INTEGER", "Its place, from 0."),
        Column(
            "agreeing", "INTEGER", "An item passes if more machines agree, or this many with that confidence."
        ),
        replace(_CONFIDENCE, description="The least mean confidence of the agreeing machines. Null for any."),
        _share("share", "The share of all the items that pass, which is the work saved."),
        Column("n", "BIGINT", "How many of them people labelled."),
        _share("error_rate", "The share of those on which the machines' label is wrong.", nullable=True),
        _share("ci_high", "The one-sided 95% bound on that rate, for this threshold taken alone."),
        _share("target", "`judging.error_rate` in annomap.toml."),
        Column(
            "is_chosen", "BOOLEAN", "Whether it is the loosest that is shown to meet the target. None may be."
        ),
        _WARNING,
    ),
)

ROUTED_ITEMS = Table(
    "routed_items",
    "One row per item that anyone answered: whether the machines' label can be taken, or a person should look.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("label", "VARCHAR", "The label that most machines gave, if any gave one.", nullable=True),
        _AGREEING,
        _CONFIDENCE,
        Column("route", "VARCHAR", "machine if it passes the chosen threshold.", one_of=("machine", "human")),
        Column("has_votes", "BOOLEAN", "Whether a person has labelled it already."),
    ),
)

GOLD_DOUBTS = Table(
    "gold_doubts",
    "One row per item on which the machines are probably right, and the gold label wrong.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("rank", "BIGINT", "Its place in the list. Review 1 first."),
        Column("gold_label", "VARCHAR", "The adjudicated label, else the majority label."),
        Column("machine_label", "VARCHAR", "The label that most machines gave."),
        _share(
            "probability",
            "The chance that the machines' label is right, by the audit or else by a latent class model. Null "
            "where the votes are too few for one: the item is then listed because the machines are sure.",
            nullable=True,
        ),
        _AGREEING,
        _CONFIDENCE,
        Column("votes", "INTEGER", "How many people voted."),
        Column("votes_for_machine", "INTEGER", "How many of them gave the machines' label."),
    ),
)
