"""Judging machine labellers, and the simulation of imperfect gold labels."""

import polars as pl

from annomap_assets.judging import simulation
from annomap_assets.judging.audit_design import sample_of
from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.judging.loading import without
from annomap_assets.project.simulation import with_study
from annomap_assets.steps import decisions, ingest, themes
from annomap_assets.steps.context import Context
from annomap_assets.steps.decisions import judged_sources, panel_to_judge
from annomap_assets.steps.step import Output, Outputs, Step, writes
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, ANNOTATOR_REPORTS
from annomap_assets.store.tables.judging import (
    AUDIT_ITEMS,
    LABELLER_COMPARISONS,
    LABELLER_EVALUATIONS,
    LEFT_OUT_ANNOTATORS,
    SIMULATION_SCORES,
    SIMULATION_SWEEPS,
)
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.truth import FINAL_LABELS

_CARELESS = (*ACCUSING_VERDICTS, "probably random", "probably careless")


@writes(LEFT_OUT_ANNOTATORS, of=FINAL_LABELS)
def _left_out_annotators(ctx: Context) -> Output:
    careless = ctx.read(ANNOTATOR_REPORTS).filter(pl.col("verdict").is_in(_CARELESS))
    panel = panel_to_judge(ctx, without(careless, ctx.sources()))
    from annomap_assets.judging.copying import copies

    copied = [row | {"reason": "copy"} for row in copies(panel)] if ctx.question.knows_annotators else []
    rows = [{"annotator_id": each, "reason": "careless"} for each in careless["annotator_id"]]
    return [*rows, *copied]


@writes(LABELLER_EVALUATIONS, LABELLER_COMPARISONS, AUDIT_ITEMS, of=LEFT_OUT_ANNOTATORS)
def _labeller_evaluations(ctx: Context) -> Outputs:
    from annomap_assets.judging.evaluation import evaluate

    panel = panel_to_judge(ctx, judged_sources(ctx))
    frame = AuditFiles(ctx.project, ctx.dataset_name).frame(ctx.sources())
    evaluations, comparisons = evaluate(panel, sample_of(panel, frame))
    return {
        LABELLER_EVALUATIONS: evaluations,
        LABELLER_COMPARISONS: comparisons,
        AUDIT_ITEMS: frame.filter(pl.col("audit_row").is_not_null()),
    }


@writes(SIMULATION_SCORES, SIMULATION_SWEEPS)
def _simulation_scores(ctx: Context) -> Outputs:
    scenarios = with_study(ctx.project.settings.scenarios).items()
    scores = [{"scenario": name, **row} for name, own in scenarios for row in simulation.scores(own)]
    sweeps = [{"scenario": name, **row} for name, own in scenarios for row in simulation.sweep(own)]
    return {SIMULATION_SCORES: scores, SIMULATION_SWEEPS: sweeps}


labeller_evaluations = Step(
    "labeller_evaluations",
    [
        _left_out_annotators,
        _labeller_evaluations,
        decisions.labeller_rankings,
        decisions.replacement_tests,
        decisions.prevalences,
        decisions.routing_thresholds,
        decisions.gold_doubts,
        themes.labeller_mistakes,
        themes.period_prevalences,
    ],
    reads=[*ingest.annotations.writes, MAJORITY_LABELS, ANNOTATOR_REPORTS, FINAL_LABELS],
    settings=lambda ctx: [ctx.project.settings.judging, ctx.dataset.present],
    files=lambda ctx: AuditFiles(ctx.project, ctx.dataset_name).paths(),
)
simulation_scores = Step(
    "simulation_scores", [_simulation_scores], settings=lambda ctx: with_study(ctx.project.settings.scenarios)
)
