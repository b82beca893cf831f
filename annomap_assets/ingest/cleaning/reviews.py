"""What reviewers can say besides a label, and whose answer stands where they differ."""

from collections.abc import Container, Iterable

import polars as pl

from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.spelling import label_key
from annomap_assets.store.tables.votes import OUTCOMES

# As they are written in the place of a label. The last takes back the same reviewer's earlier answer.
BOTH_FAIR, UNUSABLE, UNDECIDED = (f"({word})" for word in (*OUTCOMES, "undecided"))


def outcome_in(cell: str, classes: Container[str]) -> str | None:
    """The brackets may be left out, unless a class has the same name."""
    written = (cell.strip().casefold(), *[f"({cell.strip().casefold()})"] * (label_key(cell) not in classes))
    return next((each for each in written if each in (BOTH_FAIR, UNUSABLE, UNDECIDED)), None)


def cut_in_words(cut: Iterable[float]) -> str:
    """As the page notes it beside a decision, whose class means nothing under another cut."""
    return " ".join(f"at {point:g}" for point in cut)


def with_standings(answers: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The rows of `reviews`, from item_id, annotator_id, label, cause and note, the oldest first."""
    answer, item = pl.col("label"), pl.col("item_id")
    rows = answers.unique(["item_id", "annotator_id"], keep="last").filter(answer != UNDECIDED)
    rows = rows.with_columns(support=pl.len().over(item, answer))
    leads = pl.col("support") == pl.max("support").over(item)
    rows = rows.with_columns(leads=leads).with_columns(
        leaders=answer.filter(pl.col("leads")).n_unique().over(item)
    )
    tied = rows.filter(pl.col("leaders") > 1)["item_id"].unique().sort()
    notes.add("reviewers_tied", len(tied), map(quote, tied.head(EXAMPLES)))
    is_outcome = answer.is_in([BOTH_FAIR, UNUSABLE])
    standing = pl.when(~pl.col("leads")).then(pl.lit("outvoted")).when(leaders=1).then(pl.lit("settles"))
    return rows.select(
        item,
        "annotator_id",
        label=pl.when(~is_outcome).then(answer),
        outcome=pl.when(is_outcome).then(answer.str.strip_chars("()")),
        standing=standing.otherwise(pl.lit("tied")),
        cause=pl.col("cause").str.to_lowercase(),
        note="note",
    )


def settled_labels(reviews: pl.DataFrame) -> pl.DataFrame:
    """As rows of trusted labels."""
    settled = reviews.filter(standing="settles").drop_nulls("label").unique("item_id")
    return settled.select("item_id", annotator_id=pl.lit("trusted"), label="label")
