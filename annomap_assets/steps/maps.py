"""Steps that read one model's logs."""

import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.steps import groups, ingest, training
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.store.tables.labels import AGREEMENT_LEVELS, MAJORITY_LABELS, SILHOUETTES
from annomap_assets.store.tables.maps import (
    ANNOTATOR_CONFIDENCES,
    CORRELATION_REPORTS,
    DATA_MAPS,
    MAP_STABILITY,
    MODEL_SCORES,
)
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES, ITEM_PREDICTIONS, SEED_PROBABILITIES
from annomap_assets.store.tables.votes import CLASSES, ITEMS, REFERENCE_LABELS


@writes(DATA_MAPS, of=EPOCH_PROBABILITIES)
def _data_maps(ctx: Context) -> Output:
    epochs = ctx.scan(EPOCH_PROBABILITIES).select(pl.col("epoch").n_unique()).collect(engine="streaming")
    return ctx.sql("maps/data_maps", epochs=epochs.item())


@writes(ANNOTATOR_CONFIDENCES, of=DATA_MAPS)
def _annotator_confidences(ctx: Context) -> Output:
    rows = ctx.query("maps/annotator_confidences")
    if rows.is_empty():
        raise NotApplicable("The model logs items, not each annotator's votes.")
    return rows


@writes(CORRELATION_REPORTS, of=DATA_MAPS)
def _correlation_reports(ctx: Context) -> Output:
    from annomap_assets.analysis.maps.correlations import with_agreement, with_votes

    return with_agreement(ctx.query("maps/correlated_rows")) + with_votes(ctx.read(ANNOTATOR_CONFIDENCES))


@writes(MODEL_SCORES, of=DATA_MAPS)
def _model_scores(ctx: Context) -> Output:
    from annomap_assets.analysis.maps.scores import held_out_scores

    predictions = ctx.query("maps/held_out_predictions")
    if predictions.is_empty():
        raise NotApplicable("The model made no prediction for an item that was held out.")
    return list(held_out_scores(predictions))


@writes(MAP_STABILITY, of=SEED_PROBABILITIES)
def _map_stability(ctx: Context) -> Output:
    from annomap_assets.analysis.maps.correlations import between_seeds

    seeds = ctx.scan(SEED_PROBABILITIES).select("seed").unique().collect(engine="streaming")["seed"].sort()
    return [
        {"seed": seed, **row}
        for seed in seeds
        for row in between_seeds(ctx.query("maps/seed_map", seed=seed))
    ]


data_maps = Step("data_maps", [_data_maps], reads=[EPOCH_PROBABILITIES, ITEMS, CLASSES])
correlation_reports = Step(
    "correlation_reports",
    [_annotator_confidences, _correlation_reports, _model_scores, _map_stability, groups.group_confidences],
    reads=[
        *ingest.VOTES,
        MAJORITY_LABELS,
        AGREEMENT_LEVELS,
        EPOCH_PROBABILITIES,
        ITEM_PREDICTIONS,
        DATA_MAPS,
    ],
    if_present=[SILHOUETTES, REFERENCE_LABELS, *training.control_probabilities.writes],
    settings=lambda ctx: ctx.project.settings.analysis.min_group_annotators,
)
