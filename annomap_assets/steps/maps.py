"""Steps that read one model's logs."""

import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.tables.labels import AGREEMENT_LEVELS, MAJORITY_LABELS, SILHOUETTES
from annomap_assets.store.tables.maps import (
    ANNOTATOR_CONFIDENCES,
    CONTROL_CONFIDENCES,
    CORRELATION_REPORTS,
    DATA_MAPS,
    MAP_STABILITY,
    MODEL_SCORES,
)
from annomap_assets.store.tables.training import (
    CONTROL_PROBABILITIES,
    EPOCH_PROBABILITIES,
    ITEM_PREDICTIONS,
    SEED_PROBABILITIES,
)
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS, REFERENCE_LABELS


@step(writes=[DATA_MAPS], reads=[EPOCH_PROBABILITIES, ITEMS, CLASSES])
def data_maps(ctx: Context) -> Rows:
    epochs = ctx.scan(EPOCH_PROBABILITIES).select(pl.col("epoch").n_unique()).collect(engine="streaming")
    return ctx.sql("maps/data_maps", epochs=epochs.item())


@step(writes=[CONTROL_CONFIDENCES], reads=[CONTROL_PROBABILITIES])
def control_confidences(ctx: Context) -> Rows:
    return ctx.sql("maps/control_confidences")


@step(writes=[ANNOTATOR_CONFIDENCES], reads=[DATA_MAPS, MAJORITY_LABELS], if_present=[CONTROL_CONFIDENCES])
def annotator_confidences(ctx: Context) -> Rows:
    rows = ctx.query("maps/annotator_confidences")
    if rows.is_empty():
        raise NotApplicable("The model logs items, not each annotator's votes.")
    return rows


@step(
    writes=[CORRELATION_REPORTS],
    reads=[DATA_MAPS, AGREEMENT_LEVELS],
    if_present=[SILHOUETTES, CONTROL_CONFIDENCES, ANNOTATOR_CONFIDENCES],
)
def correlation_reports(ctx: Context) -> Rows:
    from annomap_assets.analysis.maps.correlations import with_agreement, with_votes

    rows = with_agreement(ctx.query("maps/correlated_rows")) + with_votes(ctx.read(ANNOTATOR_CONFIDENCES))
    return frame_of(CORRELATION_REPORTS, rows)


@step(
    writes=[MODEL_SCORES],
    reads=[EPOCH_PROBABILITIES, ITEM_PREDICTIONS, ITEMS, CLASSES, ANNOTATIONS, MAJORITY_LABELS],
    if_present=[REFERENCE_LABELS, CONTROL_PROBABILITIES],
)
def model_scores(ctx: Context) -> Rows:
    from annomap_assets.analysis.maps.scores import held_out_scores

    predictions = ctx.query("maps/held_out_predictions")
    if predictions.is_empty():
        raise NotApplicable("The model made no prediction for an item that was held out.")
    return frame_of(MODEL_SCORES, held_out_scores(predictions))


@step(writes=[MAP_STABILITY], reads=[SEED_PROBABILITIES, DATA_MAPS])
def map_stability(ctx: Context) -> Rows:
    from annomap_assets.analysis.maps.correlations import between_seeds

    seeds = ctx.scan(SEED_PROBABILITIES).select("seed").unique().collect(engine="streaming")["seed"].sort()
    rows = (
        {"seed": seed, **row}
        for seed in seeds
        for row in between_seeds(ctx.query("maps/seed_map", seed=seed))
    )
    return frame_of(MAP_STABILITY, rows)
