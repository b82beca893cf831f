"""What one model's training says."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID, CI_HIGH, CI_LOW, ITEM_ID, REASON
from annomap_assets.store.tables.labels import GROUP_COLUMNS, GROUP_KEY

CONTROLS = {
    "shuffled_annotators": "trained with annotator ids shuffled within each item",
    "base_rates": "that knows the annotator but not the text",
}


def under_controls(name: str) -> tuple[Column, ...]:
    """The columns that hold `name` as each control gives it."""
    return tuple(
        Column(f"{name}_{control}", "DOUBLE", f"{name} from the control {how}, if run.", nullable=True)
        for control, how in CONTROLS.items()
    )


DATA_MAPS = Table(
    "data_maps",
    "One row per item (Single-GT) or vote (Multi-GT): how the model learnt its label over the epochs.",
    scope=Scope.MODEL,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        Column(
            "annotator_id", "VARCHAR", "Whose vote the row is. Null for a Single-GT model.", nullable=True
        ),
        Column("label", "VARCHAR", "The row's own label."),
        Column("confidence", "DOUBLE", "The label's mean probability over the epochs.", between=(0, 1)),
        Column(
            "variability", "DOUBLE", "That probability's population standard deviation.", between=(0, 0.5)
        ),
        Column("correctness", "DOUBLE", "The share of epochs in which it was the top class.", between=(0, 1)),
        Column("final_probability", "DOUBLE", "Its probability at the last epoch.", between=(0, 1)),
        Column(
            "forgetting_events", "INTEGER", "How often it was the top class at one epoch and not the next."
        ),
        Column("area_under_margin", "DOUBLE", "The mean of its log-probability less the best other class's."),
        Column(
            "variability_percentile",
            "DOUBLE",
            "The row's rank by variability, out of 100, with no ties: over 95 is the most ambiguous 5%. "
            "Held-out rows are ranked among themselves.",
            between=(0, 100),
        ),
        Column(
            "region",
            "VARCHAR",
            "hard: confidence under 0.5. ambiguous: otherwise, in the most variable third. easy: the rest.",
            one_of=("easy", "ambiguous", "hard"),
        ),
        Column("is_held_out", "BOOLEAN", "Whether the item is kept out of every model's training."),
    ),
)

CONTROL_CONFIDENCES = Table(
    "control_confidences",
    "One row per vote: its confidence under each control, to set beside data_maps.",
    scope=Scope.MODEL,
    key=("item_id", "annotator_id"),
    columns=(ITEM_ID, ANNOTATOR_ID, *under_controls("confidence")),
)

CORRELATION_REPORTS = Table(
    "correlation_reports",
    "One row per method and pair of measures, on the training rows whose item has an agreement level: "
    "the paper's Tables 2 and 3. The interval resamples items, or annotators for their measures.",
    scope=Scope.MODEL,
    key=("method", "measure", "against"),
    columns=(
        Column("method", "VARCHAR", "The kind of correlation.", one_of=("pearson", "spearman")),
        Column(
            "measure",
            "VARCHAR",
            "A column of data_maps; or, for a Multi-GT model, one of annotator_confidences.",
            one_of=("confidence", "variability", "annotator_confidence", "annotator_minority_confidence"),
        ),
        Column(
            "against",
            "VARCHAR",
            "A measure of the item's agreement; or the votes that the annotator gave.",
            one_of=("agreement", "entropy", "silhouette", "votes"),
        ),
        Column("r", "DOUBLE", "The correlation.", nullable=True, between=(-1, 1)),
        CI_LOW,
        CI_HIGH,
        Column("p_value", "DOUBLE", "Two-sided, counting each item once.", nullable=True, between=(0, 1)),
        Column("n", "BIGINT", "The rows correlated."),
        *under_controls("r"),
        REASON,
    ),
)

MODEL_SCORES = Table(
    "model_scores",
    "One row per level and metric, on the held-out items: the paper's Table 5. The interval resamples items.",
    scope=Scope.MODEL,
    key=("level", "metric"),
    columns=(
        Column(
            "level",
            "VARCHAR",
            "item: the prediction with no annotator given. vote: the prediction of each vote, "
            "which for a Single-GT model is that of its item.",
            one_of=("item", "vote"),
        ),
        Column(
            "metric",
            "VARCHAR",
            "weighted_f1: for items, against the gold label where there is one, else the majority label. "
            "cross_entropy: in nats, against the item's vote shares; lower is better.",
            one_of=("weighted_f1", "cross_entropy"),
        ),
        Column("value", "DOUBLE", "The score."),
        CI_LOW,
        CI_HIGH,
        Column("n", "BIGINT", "The items or votes scored."),
        *under_controls("value"),
    ),
)

ANNOTATOR_CONFIDENCES = Table(
    "annotator_confidences",
    "One row per annotator: how well a Multi-GT model learnt their votes on the training items.",
    scope=Scope.MODEL,
    needs=("annotators",),
    key=("annotator_id",),
    columns=(
        ANNOTATOR_ID,
        Column("votes", "BIGINT", "The votes that they gave, held-out ones included."),
        Column("confidence", "DOUBLE", "The mean confidence in their votes.", nullable=True, between=(0, 1)),
        *under_controls("confidence"),
        Column("minority_votes", "BIGINT", "Their training votes against an untied majority."),
        Column(
            "minority_confidence", "DOUBLE", "The mean confidence in those.", nullable=True, between=(0, 1)
        ),
        *under_controls("minority_confidence"),
    ),
)

GROUP_CONFIDENCES = Table(
    "group_confidences",
    "One row per demographic group, topic and target: the model's confidence on its training rows. "
    "The interval resamples items.",
    scope=Scope.MODEL,
    key=GROUP_KEY,
    columns=(
        *GROUP_COLUMNS,
        Column(
            "confidence",
            "DOUBLE",
            "For annotators, the mean probability of the labels that they chose, under either kind of model. "
            "For items, the mean of data_maps.confidence.",
            nullable=True,
            between=(0, 1),
        ),
        CI_LOW,
        CI_HIGH,
        *under_controls("confidence"),
    ),
)

MAP_STABILITY = Table(
    "map_stability",
    "One row per further seed and measure: how closely its map repeats data_maps on the training rows.",
    scope=Scope.MODEL,
    key=("seed", "measure"),
    columns=(
        Column("seed", "INTEGER", "The repeat's random seed."),
        Column("measure", "VARCHAR", "The column of data_maps.", one_of=("confidence", "variability")),
        Column("r", "DOUBLE", "Spearman's correlation between the two maps.", nullable=True, between=(-1, 1)),
        CI_LOW,
        CI_HIGH,
        Column("mean_difference", "DOUBLE", "The mean absolute difference in a row's value."),
        Column("n", "BIGINT", "The rows compared."),
        REASON,
    ),
)
