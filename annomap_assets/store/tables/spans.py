"""Marked stretches of text."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import (
    ANNOTATOR_ID,
    CI_HIGH,
    CI_LOW,
    DIFFERENCE_INTERVAL,
    ITEM_ID,
    probability,
)

_SPAN = (
    ITEM_ID,
    Column("start_char", "INTEGER", "Where it starts in `items.text`, in code points from zero."),
    Column("end_char", "INTEGER", "Where it ends. That character is not included."),
    Column("label", "VARCHAR", "Its label."),
)
_KEY = tuple(column.name for column in _SPAN)
_TEXT = Column("text", "VARCHAR", "The marked text.")
_RIGHT = probability("probability", "The chance that it is right, in both edges and its label.")

SPAN_ANNOTATIONS = Table(
    "span_annotations",
    "One row per span that an annotator marked. `annotations` has a row for everyone who saw the text.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=(*_KEY, "annotator_id"),
    columns=(ITEM_ID, ANNOTATOR_ID, *_SPAN[1:], _TEXT),
)

SPAN_AGREEMENTS = Table(
    "span_agreements",
    "One row per label and coefficient: agreement on the texts that several annotators saw.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=("label", "coefficient"),
    columns=(
        Column("label", "VARCHAR", "The label. Null for all of them together.", nullable=True),
        Column(
            "coefficient",
            "VARCHAR",
            "F1 is pooled over all pairs of annotators. f1_exact needs the same edges and label, and f1_overlap "
            "a shared character and the label. alpha_unitized is Krippendorff's, over characters.",
            one_of=("f1_exact", "f1_overlap", "alpha_unitized"),
        ),
        Column("value", "DOUBLE", "The coefficient.", nullable=True),
        CI_LOW,
        CI_HIGH,
        Column("spans", "BIGINT", "How many spans it rests on."),
        probability(
            "differ_on_marking",
            "With f1_exact: how often a second annotator marks nothing where the first has a span. The three "
            "shares and f1_exact add up to 1.",
            nullable=True,
        ),
        probability("differ_on_edges", "How often they give the same label to other edges.", nullable=True),
        probability("differ_on_label", "How often they give another label there.", nullable=True),
    ),
)

SPAN_CANDIDATES = Table(
    "span_candidates",
    "One row per span that anybody marked, or that is likely: what the votes and words say of it, before any review.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=_KEY,
    columns=(
        *_SPAN,
        _TEXT,
        Column("votes", "INTEGER", "How many annotators marked just this."),
        Column("viewers", "INTEGER", "How many saw the text."),
        _RIGHT,
        Column("is_kept", "BOOLEAN", "Whether it is final, unless a person has settled its text."),
        Column(
            "dispute",
            "VARCHAR",
            "What most of those who did not mark it differ on.",
            one_of=("marking", "edges", "label"),
            nullable=True,
        ),
    ),
)

FINAL_SPANS = Table(
    "final_spans",
    "One row per span to use. Every export and page shows these.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=_KEY,
    columns=(
        *_SPAN,
        _RIGHT,
        Column(
            "source",
            "VARCHAR",
            "What settled it. text: nobody marked just this, but marks nearby or on like words point to it.",
            one_of=("review", "trusted", "votes", "text"),
        ),
        _TEXT,
    ),
)

SPAN_RATERS = Table(
    "span_raters",
    "One row per annotator or machine: their spans against the final ones. An annotator's count only on the texts "
    "that somebody else saw or settled.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=("role", "rater"),
    columns=(
        Column("rater", "VARCHAR", "The annotator's id, or the machine's name."),
        Column("role", "VARCHAR", "Which of the two.", one_of=("annotator", "machine")),
        Column(
            "verdict",
            "VARCHAR",
            "An annotator's habit that is surely ten points above the others', if there is one.",
            one_of=(
                *("misses spans", "marks too much", "edges differ", "labels differ"),
                *("like the others", "too few spans"),
            ),
            nullable=True,
        ),
        Column("items", "BIGINT", "The texts that count."),
        Column("spans", "BIGINT", "Their spans on those."),
        probability("precision", "The share of their spans that are final ones.", nullable=True),
        probability("recall", "The share of the final spans that they marked exactly.", nullable=True),
        probability("f1", "Exact F1. The interval is of this.", nullable=True),
        CI_LOW,
        CI_HIGH,
        probability("missed", "The share of the final spans that none of theirs touches.", nullable=True),
        probability("extra", "The share of their spans that touch no final one.", nullable=True),
        probability("other_edges", "Of those that touch one, the share with other edges.", nullable=True),
        probability("other_label", "Of the same, the share with another label.", nullable=True),
    ),
)

SPAN_COMPARISONS = Table(
    "span_comparisons",
    "One row per machine and annotator: how well each agrees with the other annotators, on the same texts.",
    scope=Scope.DATASET,
    needs=("spans",),
    key=("labeller", "annotator_id"),
    columns=(
        Column("labeller", "VARCHAR", "The machine's name."),
        ANNOTATOR_ID,
        Column("items", "BIGINT", "The texts that both marked."),
        probability("f1_together", "Exact F1 between the two.", nullable=True),
        probability("annotator_f1", "The annotator's exact F1 with the other annotators.", nullable=True),
        probability("labeller_f1", "The machine's with the same people.", nullable=True),
        Column("difference", "DOUBLE", "The machine's less the annotator's.", nullable=True),
        *DIFFERENCE_INTERVAL,
    ),
)

SPAN_MAPS = Table(
    "span_maps",
    "One row per span: its place on the data map of a model that tags tokens. A Single-GT model learns the spans "
    "that the votes keep, and a Multi-GT one every span by its share of the annotators.",
    scope=Scope.MODEL,
    needs=("spans",),
    key=_KEY,
    columns=(
        *_SPAN,
        Column("probabilities", "FLOAT[]", "After each epoch, the mean probability of its tokens' tags."),
        probability("confidence", "Their mean."),
        probability("variability", "Their standard deviation."),
        probability(
            "agreement", "The share of the annotators who marked it. Null if one saw it.", nullable=True
        ),
        Column("is_held_out", "BOOLEAN", "Whether its text was kept out of training."),
    ),
)
