"""Marked stretches of text: agreement, the final spans, who marks how, and their data map."""

import polars as pl

from annomap_assets.steps.context import Context
from annomap_assets.steps.step import writes
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.schema import Table
from annomap_assets.store.tables import spans as tables
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.truth import FINAL_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS, MACHINE_LABELS, REFERENCE_LABELS, REVIEWS


def _settled(ctx: Context) -> pl.DataFrame:
    """The items whose whole answer a person gave: reviewers, else a trusted expert, else an adjudicator."""
    is_reviewed = pl.col("item_id").is_in(
        ctx.read(REVIEWS).filter(standing="settles").drop_nulls("label")["item_id"].implode()
    )
    accuracy = ctx.project.settings.consensus.reviewer_accuracy
    answers = ctx.read(REFERENCE_LABELS).filter(pl.col("kind") != "corrected").sort("kind")
    return answers.unique("item_id", keep="last").select(
        "item_id",
        "label",
        source=pl.when(is_reviewed).then(pl.lit("review")).otherwise(pl.lit("trusted")),
        probability=pl.when(is_reviewed).then(accuracy).otherwise(1.0),
    )


@writes(
    tables.SPAN_ANNOTATIONS,
    tables.SPAN_CANDIDATES,
    tables.FINAL_SPANS,
    tables.SPAN_AGREEMENTS,
    tables.SPAN_RATERS,
    tables.SPAN_COMPARISONS,
)
def final_spans(ctx: Context) -> dict[Table, Rows]:
    from annomap_assets.analysis.spans import agreement, final, inference, raters
    from annomap_assets.analysis.spans.marks import Marks

    answers, settled = ctx.read(ANNOTATIONS), _settled(ctx)
    marks = Marks.of(ctx.read(ITEMS), answers)
    compared = agreement.compared(marks)
    candidates = final.candidate_frame(marks, inference.infer(marks), compared)
    kept = final.final_frame(marks, candidates, settled)
    checked = answers.filter(
        pl.col("item_id").is_duplicated() | pl.col("item_id").is_in(settled["item_id"].implode())
    )
    machines = (
        ctx.read(MACHINE_LABELS)
        .join(answers, on="item_id", how="semi")
        .select("item_id", pl.col("label").fill_null("[]"), annotator_id="labeller")
    )
    rows = [*raters.rater_rows(checked, kept, "annotator"), *raters.rater_rows(machines, kept, "machine")]
    return {
        tables.SPAN_ANNOTATIONS: marks.with_text(marks.spans),
        tables.SPAN_AGREEMENTS: frame_of(tables.SPAN_AGREEMENTS, agreement.agreement_rows(marks, compared)),
        tables.SPAN_CANDIDATES: candidates,
        tables.FINAL_SPANS: kept,
        tables.SPAN_RATERS: frame_of(tables.SPAN_RATERS, rows),
        tables.SPAN_COMPARISONS: frame_of(tables.SPAN_COMPARISONS, raters.comparison_rows(marks, machines)),
    }


def span_queue(ctx: Context) -> dict[Table, Rows]:
    from annomap_assets.analysis.spans.final import queue_frame

    viewers = ctx.read(ANNOTATIONS).group_by("item_id").agg(viewers=pl.len())
    reviews = ctx.read(REVIEWS).filter(pl.col("standing") != "outvoted").unique("item_id")
    outcomes = reviews.select(
        "item_id", outcome=pl.when(standing="tied").then("standing").otherwise("outcome")
    )
    texts = viewers.join(outcomes, on="item_id", how="left").join(
        _settled(ctx).drop("label"), on="item_id", how="left"
    )
    items = ctx.read(ITEMS)
    queue = queue_frame(
        texts.join(items, on="item_id"), ctx.read(tables.SPAN_CANDIDATES), ctx.read(tables.FINAL_SPANS)
    )
    labels = queue.join(items, on="item_id").with_columns(
        label="spans", probability=1 - pl.col("probability_error")
    )
    return {REVIEW_QUEUE: queue, FINAL_LABELS: labels}
