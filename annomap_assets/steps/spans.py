"""Marked stretches of text: agreement, the final spans, who marks how, and their data map."""

import polars as pl

from annomap_assets.questions.spans import settled_answers
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Outputs, writes
from annomap_assets.store.tables import spans as tables
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS, MACHINE_LABELS


@writes(
    tables.SPAN_ANNOTATIONS,
    tables.SPAN_CANDIDATES,
    tables.FINAL_SPANS,
    tables.SPAN_AGREEMENTS,
    tables.SPAN_RATERS,
    tables.SPAN_COMPARISONS,
)
def final_spans(ctx: Context) -> Outputs:
    from annomap_assets.analysis.spans import agreement, final, inference, raters
    from annomap_assets.analysis.spans.marks import Marks

    answers, settled = ctx.read(ANNOTATIONS), settled_answers(ctx)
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
        tables.SPAN_AGREEMENTS: agreement.agreement_rows(marks, compared),
        tables.SPAN_CANDIDATES: candidates,
        tables.FINAL_SPANS: kept,
        tables.SPAN_RATERS: rows,
        tables.SPAN_COMPARISONS: list(raters.comparison_rows(marks, machines)),
    }
