"""Training a model, its controls and its further seeds."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from annomap_assets.ingest.paths import log_files
from annomap_assets.steps.context import Context
from annomap_assets.steps.embeddings import encoder_files, encoder_of, has_text
from annomap_assets.steps.span_maps import span_maps
from annomap_assets.steps.step import Output, Outputs, Step, writes
from annomap_assets.steps.training_sets import (
    NamedTrainingSet,
    host_of,
    hyperparameters_of,
    takes_own_embeddings,
    training_settings,
)
from annomap_assets.store.catalog import folder_of
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import stream_sql
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.maps import CONTROL_CONFIDENCES
from annomap_assets.store.tables.spans import SPAN_CANDIDATES
from annomap_assets.store.tables.training import (
    CONTROL_PROBABILITIES,
    EPOCH_PROBABILITIES,
    ITEM_PREDICTIONS,
    SEED_PROBABILITIES,
)
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEM_EMBEDDINGS, ITEMS, REFERENCE_LABELS
from annomap_assets.training import controls
from annomap_assets.training.inputs import Hyperparameters, TrainingSet
from annomap_assets.training.run import Run

TRAINING_SOURCE = (
    "training/",
    "steps/training",
    "steps/embeddings.py",
    "steps/span_maps.py",
    "steps/context.py",
    "project/models.py",
    "sql/training/",
    "sql/maps/control_confidences.sql",
)
"""All that can change what a model learns from the same rows and settings. A test follows the imports."""
_INPUTS = [ITEMS, CLASSES, MAJORITY_LABELS, REFERENCE_LABELS, ANNOTATIONS, ITEM_EMBEDDINGS]


def _unused(ctx: Context) -> list[Table]:
    """A Single-GT model is not retrained by votes that leave its labels as they were."""
    if ctx.dataset.spans:
        return [table for table in _INPUTS if table is not ITEMS]
    labels = [MAJORITY_LABELS, REFERENCE_LABELS] if ctx.model.is_multi_gt or ctx.model.log else [ANNOTATIONS]
    return [*labels, SPAN_CANDIDATES] + ([] if takes_own_embeddings(ctx) else [ITEM_EMBEDDINGS])


def _why_not(ctx: Context) -> str | None:
    if ctx.model.log or takes_own_embeddings(ctx):
        return None
    if not has_text(ctx.scan(ITEMS).select(pl.col("text").fill_null("")).collect().to_series()):
        return "The items have no text to train on."
    if encoder_of(ctx, ctx.model) == "none":
        return 'There is nothing to train with encoder = "none". Give the model an `encoder`.'
    return None


def _files(ctx: Context) -> list[Path]:
    if ctx.model.log:
        return log_files(_log_path(ctx))
    return encoder_files(ctx, encoder_of(ctx, ctx.model), pools=ctx.model.architecture == "disco")


def _log_path(ctx: Context) -> Path:
    return ctx.project.folder / Path(ctx.model.log or "").expanduser()


def _imported(ctx: Context) -> pl.DataFrame:
    from annomap_assets.ingest.training_logs.dynamics import read_dynamics

    secret = ctx.project.secret if ctx.dataset.anonymize else None
    return read_dynamics(_log_path(ctx), ctx.read(ANNOTATIONS), ctx.read(CLASSES), ctx.warn, secret)


def weights_path(ctx: Context, fingerprint: str) -> Path:
    return ctx.project.hidden / "models" / folder_of(ctx.partition) / f"{fingerprint}.safetensors"


def _keep_weights(ctx: Context, run: Run) -> None:
    """Under the fingerprint, so that they never pass for those of other rows."""
    path = weights_path(ctx, ctx.workspace.name)
    shutil.rmtree(path.parent, ignore_errors=True)
    if run.weights.exists():
        path.parent.mkdir(parents=True)
        run.weights.replace(path)


def _repeat(ctx: Context, corpus: TrainingSet, recipe: Hyperparameters) -> Run:
    """Trains once more. Its warnings were given the first time."""
    from annomap_assets.training.loop import train

    run = Run(ctx.workspace / f"seed-{recipe.seed}")
    train(corpus, recipe, replace(host_of(ctx), warn=lambda _: None), run, predicts=False)
    return run


@writes(EPOCH_PROBABILITIES, ITEM_PREDICTIONS)
def _epoch_probabilities(ctx: Context) -> Outputs:
    if ctx.model.log:
        log = _imported(ctx)
        predictions = stream_sql("training/predictions", {"log": log, "classes": ctx.read(CLASSES)})
        return {EPOCH_PROBABILITIES: log, ITEM_PREDICTIONS: predictions}
    data, recipe, run = NamedTrainingSet.read(ctx), hyperparameters_of(ctx), Run(ctx.workspace)
    from annomap_assets.training.loop import train

    train(data.corpus, recipe, host_of(ctx), run)
    _keep_weights(ctx, run)
    return {
        EPOCH_PROBABILITIES: data.run_rows(run, recipe.epochs),
        ITEM_PREDICTIONS: data.prediction_rows(run),
    }


@writes(CONTROL_PROBABILITIES, of=EPOCH_PROBABILITIES)
def _control_probabilities(ctx: Context) -> Iterator[pl.DataFrame]:
    if not (ctx.model.controls and ctx.model.is_multi_gt) or ctx.model.log:
        return
    data, recipe = NamedTrainingSet.read(ctx), hyperparameters_of(ctx)
    run = _repeat(ctx, controls.with_shuffled_annotators(data.corpus, recipe.seed), recipe)
    for rows in data.run_rows(run, recipe.epochs):
        yield rows.with_columns(control=pl.lit("shuffled_annotators"))
    for rows in data.log_rows(controls.base_rates(data.corpus), epoch=1):
        yield rows.with_columns(control=pl.lit("base_rates"))


@writes(SEED_PROBABILITIES, of=EPOCH_PROBABILITIES)
def _seed_probabilities(ctx: Context) -> Iterator[pl.DataFrame]:
    if ctx.model.seeds == 1 or ctx.model.log:
        return
    data, recipe = NamedTrainingSet.read(ctx), hyperparameters_of(ctx)
    for seed in range(recipe.seed + 1, recipe.seed + ctx.model.seeds):
        run = _repeat(ctx, data.corpus, replace(recipe, seed=seed))
        for rows in data.run_rows(run, recipe.epochs):
            yield rows.with_columns(seed=seed)


@writes(CONTROL_CONFIDENCES, of=CONTROL_PROBABILITIES)
def _control_confidences(ctx: Context) -> Output:
    return ctx.sql("maps/control_confidences")


epoch_probabilities = Step(
    "epoch_probabilities",
    [_epoch_probabilities, span_maps],
    reads=[*_INPUTS, SPAN_CANDIDATES],
    unused=_unused,
    settings=training_settings,
    files=_files,
    why_not=_why_not,
    trains_with=TRAINING_SOURCE,
)
control_probabilities = Step(
    "control_probabilities",
    [_control_probabilities, _control_confidences, _seed_probabilities],
    reads=[*_INPUTS, EPOCH_PROBABILITIES],
    unused=_unused,
    settings=lambda ctx: [training_settings(ctx), ctx.model.controls, ctx.model.seeds],
    trains_with=TRAINING_SOURCE,
)
