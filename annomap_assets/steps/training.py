"""Training a model, its controls and its further seeds."""

import shutil
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path

import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.ingest.paths import log_files
from annomap_assets.steps.embeddings import encoder_cache, encoder_files, encoder_of, resolved
from annomap_assets.steps.same_results import trains_the_same
from annomap_assets.steps.training_sets import NamedTrainingSet, takes_own_embeddings
from annomap_assets.store.catalog import folder_of
from annomap_assets.store.frames import Rows
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import stream_sql
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.training import (
    CONTROL_PROBABILITIES,
    EPOCH_PROBABILITIES,
    ITEM_PREDICTIONS,
    SEED_PROBABILITIES,
)
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEM_EMBEDDINGS, ITEMS, REFERENCE_LABELS
from annomap_assets.training import controls
from annomap_assets.training.inputs import Host, Hyperparameters, TrainingSet
from annomap_assets.training.run import Run

_INPUTS = [ITEMS, CLASSES, MAJORITY_LABELS, REFERENCE_LABELS, ANNOTATIONS, ITEM_EMBEDDINGS]


def _unused(ctx: Context) -> list[Table]:
    """A Single-GT model is not retrained by votes that leave its labels as they were."""
    labels = [MAJORITY_LABELS, REFERENCE_LABELS] if ctx.model.is_multi_gt or ctx.model.log else [ANNOTATIONS]
    return labels if takes_own_embeddings(ctx) else [*labels, ITEM_EMBEDDINGS]


def training_settings(ctx: Context) -> dict[str, object]:
    names = {field.name for field in fields(Hyperparameters)} | {"precision", "log"}
    quantized = {"quantize": True} if _is_quantized(ctx) else {}
    return ctx.model.model_dump(include=names, exclude_none=True) | {"encoder": _encoder(ctx)} | quantized


def _is_quantized(ctx: Context) -> bool:
    """A model that trains all its layers has none to quantize."""
    has_frozen_layers = ctx.model.trained_layers or ctx.model.architecture == "disco"
    return ctx.project.settings.analysis.quantize and bool(has_frozen_layers) and not ctx.model.log


def _encoder(ctx: Context) -> str:
    return encoder_of(ctx, ctx.model)


def same_result(ctx: Context, old: str, new: str) -> bool:
    return trains_the_same(ctx, resolved(ctx, _encoder(ctx)), old, new)


def _files(ctx: Context) -> list[Path]:
    return (
        log_files(_log_path(ctx))
        if ctx.model.log
        else encoder_files(ctx, _encoder(ctx), pools=ctx.model.architecture == "disco")
    )


def _log_path(ctx: Context) -> Path:
    return ctx.project.folder / Path(ctx.model.log or "").expanduser()


def _imported(ctx: Context) -> pl.DataFrame:
    from annomap_assets.ingest.training_logs.dynamics import read_dynamics

    secret = ctx.project.secret if ctx.dataset.anonymize else None
    return read_dynamics(_log_path(ctx), ctx.read(ANNOTATIONS), ctx.read(CLASSES), ctx.warn, secret)


def hyperparameters_of(ctx: Context) -> Hyperparameters:
    if _encoder(ctx) == "none" and not takes_own_embeddings(ctx):
        raise NotApplicable('There is nothing to train with encoder = "none". Give the model an `encoder`.')
    settings = ctx.model.model_dump(include={field.name for field in fields(Hyperparameters)})
    return replace(Hyperparameters(**settings), encoder=resolved(ctx, _encoder(ctx)))


def host_of(ctx: Context) -> Host:
    return Host(
        encoder_cache(ctx), ctx.model.device, ctx.model.precision, ctx.progress, ctx.warn, _is_quantized(ctx)
    )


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


@step(
    writes=[EPOCH_PROBABILITIES, ITEM_PREDICTIONS],
    reads=_INPUTS,
    unused=_unused,
    same_result=same_result,
    settings=training_settings,
    files=_files,
    unused_code=lambda ctx: "training" if ctx.model.log else "ingest",
    trains=True,
)
def epoch_probabilities(ctx: Context) -> dict[Table, Rows]:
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


@step(
    writes=[CONTROL_PROBABILITIES],
    reads=[*_INPUTS, EPOCH_PROBABILITIES],
    unused=_unused,
    same_result=same_result,
    settings=lambda ctx: [training_settings(ctx), ctx.model.controls],
    trains=True,
)
def control_probabilities(ctx: Context) -> Iterator[pl.DataFrame]:
    if not (ctx.model.controls and ctx.model.is_multi_gt) or ctx.model.log:
        return
    data, recipe = NamedTrainingSet.read(ctx), hyperparameters_of(ctx)
    run = _repeat(ctx, controls.with_shuffled_annotators(data.corpus, recipe.seed), recipe)
    for rows in data.run_rows(run, recipe.epochs):
        yield rows.with_columns(control=pl.lit("shuffled_annotators"))
    for rows in data.log_rows(controls.base_rates(data.corpus), epoch=1):
        yield rows.with_columns(control=pl.lit("base_rates"))


@step(
    writes=[SEED_PROBABILITIES],
    reads=[*_INPUTS, EPOCH_PROBABILITIES],
    unused=_unused,
    same_result=same_result,
    settings=lambda ctx: [training_settings(ctx), ctx.model.seeds],
    trains=True,
)
def seed_probabilities(ctx: Context) -> Iterator[pl.DataFrame]:
    if ctx.model.seeds == 1 or ctx.model.log:
        return
    data, recipe = NamedTrainingSet.read(ctx), hyperparameters_of(ctx)
    for seed in range(recipe.seed + 1, recipe.seed + ctx.model.seeds):
        run = _repeat(ctx, data.corpus, replace(recipe, seed=seed))
        for rows in data.run_rows(run, recipe.epochs):
            yield rows.with_columns(seed=seed)
