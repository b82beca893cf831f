"""Columns that many tables share."""

from annomap_assets.store.schema import Column

ITEM_ID = Column("item_id", "VARCHAR", "The item's id, as in the source files.")
ANNOTATOR_ID = Column(
    "annotator_id", "VARCHAR", "The annotator's id, or its pseudonym in an anonymized dataset."
)
CI_LOW = Column("ci_low", "DOUBLE", "The lower end of the 95% interval.", nullable=True)
CI_HIGH = Column("ci_high", "DOUBLE", "The upper end of the 95% interval.", nullable=True)
REASON = Column("reason", "VARCHAR", "Why the value is null, where it is.", nullable=True)
ITEM_VERDICT = Column(
    "verdict",
    "VARCHAR",
    "What kind of case the item is. A training set leaves out those that a reviewer called unusable.",
    one_of=(
        "settled",
        "majority label suspect",
        "minority vote suspect",
        "honest disagreement",
        "too few votes",
        "unusable",
    ),
)
DIFFERENCE_INTERVAL = (
    Column("difference_ci_low", "DOUBLE", "The lower end of its paired 95% interval.", nullable=True),
    Column("difference_ci_high", "DOUBLE", "The upper end of its paired 95% interval.", nullable=True),
)


def probability(name: str, description: str, *, nullable: bool = False) -> Column:
    return Column(name, "DOUBLE", description, between=(0, 1), nullable=nullable)
