"""Steps that rebuild the paper's figures and tables, for whichever models have been run."""

from itertools import product

import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Outputs, writes
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.maps import DATA_MAPS
from annomap_assets.store.tables.paper import (
    CONFIDENCE_BOXES,
    CONFIDENCE_TESTS,
    LABELS_LEARNT,
    PAPER_FINDINGS,
    SUSPECT_LABELS,
)


def _models(ctx: Context, *, multi_gt: bool) -> list[str]:
    maps = ctx.scan(DATA_MAPS).filter(pl.col("annotator_id").is_not_null() == multi_gt)
    return maps.select("model").unique().collect(engine="streaming")["model"].sort().to_list()


@writes(CONFIDENCE_BOXES, CONFIDENCE_TESTS, LABELS_LEARNT, PAPER_FINDINGS, of=MAJORITY_LABELS)
def paper_figures(ctx: Context) -> Outputs:
    from annomap_assets.analysis.maps.figures import Figures

    single_gt, multi_gt = _models(ctx, multi_gt=False), _models(ctx, multi_gt=True)
    if not single_gt and not multi_gt:
        raise NotApplicable("No model has a data map yet.")
    figures = Figures()
    for model in single_gt:
        figures.add_single_gt(model, ctx.query("paper/mapped_rows", model=model))
    for model in multi_gt:
        figures.add_multi_gt(model, ctx.query("paper/mapped_rows", model=model))
        figures.add_labels_learnt(model, ctx.query("paper/labels_learnt", model=model))
        for other in single_gt:
            votes = ctx.sql("paper/compared_votes", model=model, single_gt_model=other)
            figures.add_pair(model, other, pl.concat(batch.select(pl.exclude(pl.String)) for batch in votes))
    return {
        CONFIDENCE_BOXES: figures.boxes,
        CONFIDENCE_TESTS: figures.tests,
        LABELS_LEARNT: figures.labels_learnt,
        PAPER_FINDINGS: figures.findings,
    }


@writes(SUSPECT_LABELS, of=MAJORITY_LABELS)
def suspect_labels(ctx: Context) -> Output:
    from annomap_assets.analysis.maps.figures import suspect

    pairs = list(product(_models(ctx, multi_gt=True), _models(ctx, multi_gt=False)))
    if not pairs:
        raise NotApplicable("It compares a Single-GT model with a Multi-GT model, such as quick with disco.")
    return (
        batch.with_columns(suspect=suspect("confidence")).drop_nulls("suspect")
        for model, other in pairs
        for batch in ctx.sql("paper/compared_votes", model=model, single_gt_model=other)
    )
