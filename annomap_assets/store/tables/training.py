"""What models log while they train."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ITEM_ID

_LOG = (
    ITEM_ID,
    Column("annotator_id", "VARCHAR", "Whose vote the row is. Null for a Single-GT model.", nullable=True),
    Column("epoch", "INTEGER", "The epoch, from 1."),
    Column("label", "VARCHAR", "The row's own label."),
    Column("probability", "FLOAT", "The probability that the model gave that label.", between=(0, 1)),
    Column(
        "log_probabilities", "FLOAT[]", "Every class's log-probability, in the order of classes.position."
    ),
)
_LOG_KEY = ("item_id", "annotator_id", "epoch")

EPOCH_PROBABILITIES = Table(
    "epoch_probabilities",
    "One row per epoch and item (Single-GT) or vote (Multi-GT): what the model made of its label.",
    scope=Scope.MODEL,
    key=_LOG_KEY,
    columns=_LOG,
    needs=("labels",),
)

CONTROL_PROBABILITIES = Table(
    "control_probabilities",
    "One row per control, epoch and vote: the same log from a model that cannot learn perspectives.",
    scope=Scope.MODEL,
    key=("control", *_LOG_KEY),
    columns=(
        Column(
            "control",
            "VARCHAR",
            "shuffled_annotators: ids shuffled within each item. base_rates: the annotator with no text.",
            one_of=("shuffled_annotators", "base_rates"),
        ),
        *_LOG,
    ),
)

SEED_PROBABILITIES = Table(
    "seed_probabilities",
    "One row per further seed, epoch and item or vote: the same log from a repeat of the training.",
    scope=Scope.MODEL,
    key=("seed", *_LOG_KEY),
    columns=(Column("seed", "INTEGER", "The repeat's random seed."), *_LOG),
)

ITEM_PREDICTIONS = Table(
    "item_predictions",
    "One row per item and class: the trained model's prediction when no annotator is given.",
    scope=Scope.MODEL,
    key=("item_id", "label"),
    needs=("labels",),
    columns=(
        ITEM_ID,
        Column("label", "VARCHAR", "The class."),
        Column("probability", "FLOAT", "The probability that the model gives it.", between=(0, 1)),
    ),
)
