"""What people disagree about, who differs, and what machines get wrong."""

from dataclasses import replace

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import CI_HIGH, CI_LOW, ITEM_ID, probability
from annomap_assets.store.tables.decisions import PREVALENCES

_THEME = (
    Column("rank", "INTEGER", "Its place, from 1, by how much lower its agreement surely is."),
    Column("name", "VARCHAR", "Its word, and up to two that are typical of the same texts."),
    Column("word", "VARCHAR", "The word that its texts hold, in any case, in their first 2,000 characters."),
    Column(
        "items", "BIGINT", "How many of the measured items hold the word. An item can be in several themes."
    ),
    probability("agreement", ""),
    probability("agreement_elsewhere", "The same on the other items."),
    Column("examples", "VARCHAR[]", "The ids of its three clearest items."),
)
_MACHINE = Column("labeller", "VARCHAR", "The machine labeller's name.")
_SAID = Column(
    "label", "VARCHAR", "The class that it gave. Null for an answer that is no class.", nullable=True
)
_TRUE_LABEL = Column(
    "true_label",
    "VARCHAR",
    "The final label or, where you gave one and no reviewer decided, your gold label.",
)


def _theme(agreement: str) -> tuple[Column, ...]:
    return tuple(replace(each, description=each.description or agreement) for each in _THEME)


DISAGREEMENT_THEMES = Table(
    "disagreement_themes",
    "One row per theme: a word whose texts split the annotators, also among the texts not used to find it.",
    scope=Scope.DATASET,
    needs=("labels",),
    key=("rank",),
    columns=(
        *_theme("How often two votes on an item match. On a scale, 1 less their distance as a share of it."),
        Column("label", "VARCHAR", "One of the two classes between which its votes split most."),
        Column("other_label", "VARCHAR", "The other."),
    ),
)

GROUP_EFFECTS = Table(
    "group_effects",
    "One row per attribute, group and class: how the group votes, against the others on the same items.",
    scope=Scope.DATASET,
    needs=("labels", "annotators"),
    key=("attribute", "subgroup", "label"),
    columns=(
        Column("attribute", "VARCHAR", "The attribute or condition."),
        Column("subgroup", "VARCHAR", "One of its 30 largest groups, if it shares ten items with others."),
        Column("label", "VARCHAR", "One of the 20 commonest classes. Null on a scale.", nullable=True),
        Column(
            "effect", "DOUBLE", "How much larger its share of votes for the class is, or its mean rating."
        ),
        CI_LOW,
        CI_HIGH,
        probability(
            "p_adjusted",
            "Against no effect, corrected for all the groups and classes. Null where a side is one person.",
            nullable=True,
        ),
        Column("annotators", "BIGINT", "The members who share an item with others."),
        Column("items", "BIGINT", "The items that they share."),
        Column("camp", "INTEGER", "The camp in which it is clearly over-represented, if any.", nullable=True),
        probability("camp_share", "Of its members who are in a camp, the share in that one.", nullable=True),
        probability("camp_share_others", "The same for the other annotators.", nullable=True),
    ),
)

LABELLER_CONFUSIONS = Table(
    "labeller_confusions",
    "One row per machine labeller, true class and class that it gave.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "true_label", "label"),
    columns=(
        _MACHINE,
        _TRUE_LABEL,
        _SAID,
        Column("items", "BIGINT", "How many such items there are."),
        probability("probability", "Their share of its items of that true class."),
    ),
)

LABELLER_THEMES = Table(
    "labeller_themes",
    "One row per machine labeller and word whose texts it gets wrong more often, with its commonest mistake there.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "rank"),
    columns=(_MACHINE, *_theme("How often it gives the true label there."), _TRUE_LABEL, _SAID),
)

LABELLER_CHANGES = Table(
    "labeller_changes",
    "One row per two machine labellers, in both orders, and item that people labelled on which the two differ.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("labeller", "other_labeller", "item_id"),
    columns=(
        replace(_MACHINE, description="The machine that you would move to, such as a new prompt."),
        Column("other_labeller", "VARCHAR", "The one that you would leave."),
        ITEM_ID,
        Column(
            "change",
            "VARCHAR",
            "fixed: `labeller` is right, and the other wrong. broken: the reverse.",
            one_of=("fixed", "broken", "both wrong"),
        ),
        _TRUE_LABEL,
        _SAID,
        replace(_SAID, name="other_label", description="The same for the other."),
    ),
)

PERIOD_PREVALENCES = Table(
    "period_prevalences",
    "One row per estimator, class and week or month: `prevalences` over time, by `item_dates`.",
    scope=Scope.DATASET,
    needs=("classes",),
    key=("period", "starts_on", "estimator", "label"),
    columns=(
        Column("period", "VARCHAR", "Each is there if the items span 2 to 120.", one_of=("week", "month")),
        Column("starts_on", "VARCHAR", "Its first day, such as 2024-03-01. A week starts on Monday."),
        *(each for each in PREVALENCES.columns if each.name not in ("subgroup", "is_audited", "warning")),
    ),
)
