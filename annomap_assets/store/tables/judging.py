"""How good the labellers are, and the simulation that shows how that can be misjudged."""

from dataclasses import replace

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID, CI_HIGH, CI_LOW, ITEM_ID, REASON

ALL_HUMANS = "all humans"
ESTIMATORS = ("gold", "corrected", "latent_class", "audit")
REFERENCES = ("truth", "gold", "corrected_by_truth", "corrected_by_human")

_ESTIMATOR = Column(
    "estimator",
    "VARCHAR",
    "What stands for the truth. gold: the adjudicated label, else the human majority. corrected: the same "
    "with disagreements recoded, which is optimistic. latent_class: a model of all the raw labels. "
    "audit: a trusted answer for a weighted sample.",
    one_of=ESTIMATORS,
)
_CLASS = Column(
    "label", "VARCHAR", "The class, against the rest. Null for all classes together.", nullable=True
)
_METRIC = Column(
    "metric",
    "VARCHAR",
    "kappa is Cohen's, and agreement is accuracy. Only these two are also given for all classes together.",
    one_of=("recall", "precision", "f1", "kappa", "agreement"),
)
_WARNING = Column("warning", "VARCHAR", "What in this dataset weakens the estimate.", nullable=True)
_N = Column("n", "BIGINT", "How many of the labels were scored. For an audit, those with an answer.")

LEFT_OUT_ANNOTATORS = Table(
    "left_out_annotators",
    "One row per annotator whose votes are no yardstick for a machine labeller. Every table that judges machines, "
    "or builds on their labels, goes by the other votes.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("annotator_id",),
    columns=(
        ANNOTATOR_ID,
        Column(
            "reason",
            "VARCHAR",
            "careless: `annotator_reports` finds or suspects that they ignore the items. copy: their labels and a "
            "machine's are too alike to have been made apart.",
            one_of=("careless", "copy"),
        ),
        Column("labeller", "VARCHAR", "For a copy, the machine.", nullable=True),
        Column(
            "agreement", "DOUBLE", "How often the two give the same label.", nullable=True, between=(0, 1)
        ),
        Column("n", "BIGINT", "On how many items they were compared.", nullable=True),
    ),
)

LABELLER_EVALUATIONS = Table(
    "labeller_evaluations",
    "One row per labeller, estimator, class and metric. The humans are scored together, and the busiest "
    "hundred (fewer with over 20 classes) one by one. Empty without a machine labeller.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "role", "estimator", "label", "metric"),
    columns=(
        Column("labeller", "VARCHAR", f"The machine's name, the annotator's id, or \"{ALL_HUMANS}\"."),
        Column(
            "role",
            "VARCHAR",
            "machine; human, for one annotator; or pooled, for all the human votes together.",
            one_of=("machine", "human", "pooled"),
        ),
        _ESTIMATOR,
        _CLASS,
        _METRIC,
        Column("value", "DOUBLE", "The estimate.", nullable=True, between=(-1, 1)),
        CI_LOW,
        CI_HIGH,
        _N,
        Column("assumption", "VARCHAR", "What must hold for the estimate to be right."),
        _WARNING,
        REASON,
    ),
)

LABELLER_COMPARISONS = Table(
    "labeller_comparisons",
    "One row per machine labeller, estimator that the data supports, class and metric: the machine "
    "against a typical human, on the same items and the same reference.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "estimator", "label", "metric"),
    columns=(
        Column("labeller", "VARCHAR", "The machine labeller's name."),
        _ESTIMATOR,
        _CLASS,
        _METRIC,
        Column("difference", "DOUBLE", "The machine's score less the humans'.", nullable=True),
        CI_LOW,
        CI_HIGH,
        _N,
        Column(
            "verdict",
            "VARCHAR",
            "better or worse where the interval excludes zero, unless the estimator's own bias points that way. "
            "Else unclear.",
            one_of=("better", "worse", "unclear"),
        ),
        _WARNING,
        REASON,
    ),
)

AUDIT_ITEMS = Table(
    "audit_items",
    "One row per item drawn for the current audit.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("audit_row", "VARCHAR", "What names the item on the sheet."),
        Column("stratum", "VARCHAR", "The group that it was drawn from, by its labels at the time."),
        Column("label", "VARCHAR", "The adjudicator's answer, once it is imported.", nullable=True),
        Column("weight", "DOUBLE", "How many items the answer stands for.", nullable=True),
    ),
)

_SCENARIO = Column("scenario", "VARCHAR", "The scenario's name in annomap.toml, or study.")
_PREVALENCE = Column("prevalence", "DOUBLE", "The chance that an item is positive.", between=(0, 1))
_REFERENCE = Column(
    "reference",
    "VARCHAR",
    "What the labels are scored against: the truth; gold, from two coders and a tie-breaker; or gold with "
    "its disagreements with the machine replaced by the truth, or by a fourth human's label.",
    one_of=REFERENCES,
)
_OUTCOME = (
    Column(
        "metric",
        "VARCHAR",
        "Recall and precision are of the positive class.",
        one_of=("recall", "precision", "kappa", "agreement"),
    ),
    Column("mean", "DOUBLE", "The mean over the replications.", nullable=True),
    Column("sd", "DOUBLE", "The standard deviation over the replications.", nullable=True),
    Column("closed_form", "DOUBLE", "The exact value for endlessly many items.", nullable=True),
    Column("replications", "BIGINT", "The replications in which the metric was defined."),
)

SIMULATION_SCORES = Table(
    "simulation_scores",
    "One row per scenario, simulated labeller, reference and metric.",
    scope=Scope.PROJECT,
    key=("scenario", "labeller", "role", "reference", "metric"),
    columns=(
        _SCENARIO,
        Column("items", "BIGINT", "The items in each replication."),
        _PREVALENCE,
        Column("labeller", "VARCHAR", "A machine's name, coder_1, coder_2, tie_breaker, recoder or gold."),
        Column("role", "VARCHAR", "What kind of labeller it is.", one_of=("machine", "human", "gold")),
        replace(
            _REFERENCE,
            description=f"{_REFERENCE.description} coder_1 is also scored against coder_2.",
            one_of=(*REFERENCES, "coder_2"),
        ),
        *_OUTCOME,
    ),
)

SIMULATION_SWEEPS = Table(
    "simulation_sweeps",
    "One row per scenario, machine ability, prevalence, reference and metric.",
    scope=Scope.PROJECT,
    key=("scenario", "ability", "prevalence", "reference", "metric"),
    columns=(
        _SCENARIO,
        Column("ability", "DOUBLE", "The machine's sensitivity and specificity.", between=(0, 1)),
        _PREVALENCE,
        _REFERENCE,
        *_OUTCOME,
    ),
)
