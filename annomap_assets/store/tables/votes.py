"""What is read from a dataset's files."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID, ITEM_ID

WITHHELD = "(withheld)"

ITEMS = Table(
    "items",
    "One row per item that has at least one vote.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column("text", "VARCHAR", "The text. The parts of a pair are joined by a blank line.", nullable=True),
        Column("second_text_start", "INTEGER", "Characters before a pair's second part.", nullable=True),
        Column("topic", "VARCHAR", "The item's topic, where the data gives one.", nullable=True),
        Column("is_held_out", "BOOLEAN", "Whether the item is kept out of every model's training."),
        Column(
            "split",
            "VARCHAR",
            "Its part of your own split, such as train, as you spelt it.",
            nullable=True,
        ),
        Column(
            "last_text_start",
            "INTEGER",
            "Characters before the last part, if there are three or more.",
            nullable=True,
        ),
    ),
)

CLASSES = Table(
    "classes",
    "One row per class that a label can take.",
    scope=Scope.DATASET,
    key=("label",),
    columns=(
        Column("label", "VARCHAR", "The class."),
        Column("position", "INTEGER", "Its place, from 0, on the scale and in lists of probabilities."),
        Column("is_ordinal", "BOOLEAN", "Whether the classes form an ordered scale."),
        Column("value", "DOUBLE", "Its value on an interval scale.", nullable=True),
    ),
)

ANNOTATIONS = Table(
    "annotations",
    "One row per vote: one human annotator's label for one item.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("label", "VARCHAR", "The class that the annotator chose, or their spans as JSON."),
    ),
)

ANNOTATOR_ATTRIBUTES = Table(
    "annotator_attributes",
    "One row per annotator and demographic attribute or condition.",
    scope=Scope.DATASET,
    key=("annotator_id", "attribute"),
    columns=(
        ANNOTATOR_ID,
        Column("attribute", "VARCHAR", "The attribute, such as gender."),
        Column(
            "value",
            "VARCHAR",
            f"The annotator's value for it, or {WITHHELD} where that could single someone out.",
        ),
        Column(
            "is_condition",
            "BOOLEAN",
            "Whether it is a `condition`, and so never withheld.",
            nullable=True,
        ),
    ),
)

ITEM_TARGETS = Table(
    "item_targets",
    "One row per item and group that its text is aimed at.",
    scope=Scope.DATASET,
    key=("item_id", "target"),
    columns=(ITEM_ID, Column("target", "VARCHAR", "The group.")),
)

MACHINE_LABELS = Table(
    "machine_labels",
    "One row per item and machine labeller. These labels are judged, and do not vote.",
    scope=Scope.DATASET,
    key=("item_id", "labeller"),
    columns=(
        ITEM_ID,
        Column("labeller", "VARCHAR", "The machine labeller's name."),
        Column(
            "label",
            "VARCHAR",
            "The class that it chose. Null for an answer that is no class, which every score counts as wrong.",
            nullable=True,
        ),
        Column(
            "confidence", "DOUBLE", "How sure it was, where a column says. Higher is surer.", nullable=True
        ),
    ),
)

UNVOTED_ITEMS = Table(
    "unvoted_items",
    "One row per item that has no vote, but has a text or a machine's answer. It is among the `next_votes`.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        *(column for column in ITEMS.columns if column.name in ("item_id", "text", "topic")),
        Column(
            "is_machine_answered",
            "BOOLEAN",
            "Whether a machine answered it, if only to refuse. If so, it counts in `prevalences` and `routed_items`.",
        ),
    ),
)

ITEM_EMBEDDINGS = Table(
    "item_embeddings",
    "One row per item, where your own `embeddings` or `probabilities` take the encoder's place.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(
        ITEM_ID,
        Column(
            "embedding",
            "FLOAT[]",
            "Your embedding and the roots of your probabilities, scaled to length one.",
        ),
    ),
)

REFERENCE_LABELS = Table(
    "reference_labels",
    "One row per item and kind of label that stands above the votes.",
    scope=Scope.DATASET,
    key=("item_id", "kind"),
    columns=(
        ITEM_ID,
        Column(
            "kind",
            "VARCHAR",
            "gold: adjudicated, or cut from a score. trusted: an expert's or reviewer's label. "
            "corrected: recoded after a disagreement with a machine labeller.",
            one_of=("gold", "trusted", "corrected"),
        ),
        Column("label", "VARCHAR", "The class."),
    ),
)

OUTCOMES = ("both fair", "unusable")
CAUSES = ("slip", "guidelines", "ambiguous text")
REVIEWS = Table(
    "reviews",
    "One row per item and reviewer: their last answer, from `annomap review` or a filled-in sheet. It is no vote.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        Column("annotator_id", "VARCHAR", "The reviewer, or their pseudonym in an anonymized dataset."),
        Column("label", "VARCHAR", "The class that they chose, if they chose one.", nullable=True),
        Column(
            "outcome",
            "VARCHAR",
            "In place of a label: that both readings are fair, or that the item is unusable.",
            nullable=True,
            one_of=OUTCOMES,
        ),
        Column(
            "standing",
            "VARCHAR",
            "Whether this is the answer that most of the item's reviewers gave.",
            one_of=("settles", "tied", "outvoted"),
        ),
        Column(
            "cause",
            "VARCHAR",
            f"Why people differed, such as {', '.join(CAUSES)}.",
            nullable=True,
        ),
        Column("note", "VARCHAR", "The reviewer's note.", nullable=True),
    ),
)

CONTROL_VOTES = Table(
    "control_votes",
    "One row per answer to a control task, whose right answer the export gives. These are not among the votes.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("label", "VARCHAR", "The class that the annotator chose."),
        Column("true_label", "VARCHAR", "The right answer."),
    ),
)

VOTE_TIMES = Table(
    "vote_times",
    "One row per vote whose time is known.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("voted_at", "TIMESTAMP", "When it was cast, in UTC if a zone was given."),
    ),
)

ITEM_DATES = Table(
    "item_dates",
    "One row per item with a date: from `--date`, else a topic such as 2024-03, else the time of its first row.",
    scope=Scope.DATASET,
    key=("item_id",),
    columns=(ITEM_ID, Column("dated_at", "TIMESTAMP", "Its date, in UTC if a zone was given.")),
)

VOTE_ROUNDS = Table(
    "vote_rounds",
    "One row per vote whose round is known: from `--round`, else its time, else its file.",
    scope=Scope.DATASET,
    key=("item_id", "annotator_id"),
    columns=(
        ITEM_ID,
        ANNOTATOR_ID,
        Column("round", "VARCHAR", "The round."),
        Column(
            "position", "INTEGER", "The round's place, from 0: by time where that is known, else by name."
        ),
    ),
)

EXCLUDED_VOTES = Table(
    "excluded_votes",
    "One row per vote of an annotator who is excluded. These count for nothing.",
    scope=Scope.DATASET,
    key=ANNOTATIONS.key,
    columns=ANNOTATIONS.columns,
)

INGEST_NOTES = Table(
    "ingest_notes",
    "One row per kind of thing that was dropped, merged or superseded while reading.",
    scope=Scope.DATASET,
    key=("kind",),
    columns=(
        Column("kind", "VARCHAR", "What happened."),
        Column("count", "BIGINT", "How often."),
        Column("detail", "VARCHAR", "The same in words, with examples."),
    ),
)
