"""Judging machine labellers, and the simulation of imperfect gold labels."""

from collections.abc import Mapping

import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.judging import simulation
from annomap_assets.judging.audit_design import sample_of
from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.judging.loading import load_panel, without
from annomap_assets.judging.panel import Panel
from annomap_assets.project.simulation import with_study
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import Source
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
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS, MACHINE_LABELS, REFERENCE_LABELS

_LABELS = [ITEMS, CLASSES, ANNOTATIONS, MAJORITY_LABELS, MACHINE_LABELS, REFERENCE_LABELS]
PANEL_TABLES = [*_LABELS, LEFT_OUT_ANNOTATORS]
_CARELESS = (*ACCUSING_VERDICTS, "probably random", "probably careless")


@step(writes=[LEFT_OUT_ANNOTATORS], reads=[*_LABELS, ANNOTATOR_REPORTS])
def left_out_annotators(ctx: Context) -> Rows:
    from annomap_assets.judging.copying import copies

    careless = ctx.read(ANNOTATOR_REPORTS).filter(pl.col("verdict").is_in(_CARELESS))
    panel = panel_to_judge(ctx, without(careless, ctx.sources()))
    # Counts have no annotators, only places that stand in for them.
    copied = [] if ctx.dataset.kind == "count" else [row | {"reason": "copy"} for row in copies(panel)]
    rows = [{"annotator_id": each, "reason": "careless"} for each in careless["annotator_id"]]
    return frame_of(LEFT_OUT_ANNOTATORS, [*rows, *copied])


def judged_sources(ctx: Context) -> Mapping[str, Source]:
    return without(ctx.read(LEFT_OUT_ANNOTATORS), ctx.sources())


def panel_to_judge(ctx: Context, sources: Mapping[str, Source]) -> Panel:
    if ctx.scan(MACHINE_LABELS).head(1).collect().is_empty():
        raise NotApplicable("There is no machine labeller to judge. Name one with `annomap add --machine`.")
    if (classes := ctx.read(CLASSES)).height < 2:
        raise NotApplicable("Every label is the same, so there is no error to measure.")
    if not (panel := load_panel(sources, classes)).coders:
        raise NotApplicable(
            "Every annotator either ignores the items or gives a machine's own labels, so nothing can judge the "
            "machines. Have careful people label a sample without seeing the machines' labels."
        )
    if not panel.machines:
        raise NotApplicable(
            "People and machines labelled different items. Have people label a sample of the machines'."
        )
    return panel


@step(
    writes=[LABELLER_EVALUATIONS, LABELLER_COMPARISONS, AUDIT_ITEMS],
    reads=PANEL_TABLES,
    files=lambda ctx: AuditFiles(ctx.project, ctx.dataset_name).paths(),
)
def labeller_evaluations(ctx: Context) -> Mapping[Table, Rows]:
    from annomap_assets.judging.evaluation import evaluate

    panel = panel_to_judge(ctx, judged_sources(ctx))
    frame = AuditFiles(ctx.project, ctx.dataset_name).frame(ctx.sources())
    evaluations, comparisons = evaluate(panel, sample_of(panel, frame))
    return {
        LABELLER_EVALUATIONS: evaluations,
        LABELLER_COMPARISONS: comparisons,
        AUDIT_ITEMS: frame.filter(pl.col("audit_row").is_not_null()),
    }


@step(
    writes=[SIMULATION_SCORES, SIMULATION_SWEEPS],
    settings=lambda ctx: with_study(ctx.project.settings.scenarios),
)
def simulation_scores(ctx: Context) -> Mapping[Table, Rows]:
    scenarios = with_study(ctx.project.settings.scenarios)
    return {
        table: frame_of(
            table,
            ({"scenario": name, **row} for name, scenario in scenarios.items() for row in rows(scenario)),
        )
        for table, rows in [(SIMULATION_SCORES, simulation.scores), (SIMULATION_SWEEPS, simulation.sweep)]
    }
