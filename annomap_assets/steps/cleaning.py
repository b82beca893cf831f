"""Training on cleaned labels, to see whether the cleaning helped."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.project.atomic import write_text
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.steps.training import TRAINING_SOURCE
from annomap_assets.steps.training_sets import (
    NamedTrainingSet,
    host_of,
    hyperparameters_of,
    training_settings,
)
from annomap_assets.store.catalog import folder_of
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.maps import DATA_MAPS
from annomap_assets.store.tables.progress import CLEANING_SCORES
from annomap_assets.store.tables.truth import INFERRED_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS, REFERENCE_LABELS
from annomap_assets.training.inputs import Array, TrainingSet, TrainingVotes
from annomap_assets.training.run import Run

FEWEST_SEEDS, FEWEST_HELD_OUT = 3, 20
REGIONS = {"without_hard": ["easy", "ambiguous"], "ambiguous": ["ambiguous"], "easy": ["easy"]}
_INPUTS = [ITEMS, CLASSES, ANNOTATIONS, MAJORITY_LABELS, REFERENCE_LABELS, INFERRED_LABELS]
_OPEN = "open"


def _request(ctx: Context) -> Path:
    """It exists once the scores have been asked for by name, which keeps them for as long as they hold."""
    return ctx.project.hidden / "requests" / folder_of(ctx.partition) / CLEANING_SCORES.name


@contextmanager
def comparing_once(contexts: Sequence[Context]) -> Iterator[None]:
    """Within this, the step trains its models. Afterwards, a change to its inputs only empties it."""
    for ctx in contexts:
        write_text(_request(ctx), _OPEN)
    try:
        yield
    finally:
        for ctx in contexts:
            write_text(_request(ctx), "")


def _settings(ctx: Context) -> object:
    if ctx.model.compare_cleaning:
        return [training_settings(ctx), ctx.model.seeds]
    return _request(ctx).exists() and [training_settings(ctx), ctx.model.seeds, "on request"]


@writes(CLEANING_SCORES, of=DATA_MAPS)
def _cleaning_scores(ctx: Context) -> Output:
    """The model trained in several ways and with several seeds, each scored on the same held-out items."""
    if not ctx.model.compare_cleaning:
        if not _request(ctx).exists():
            return ()
        if _request(ctx).read_text(encoding="utf-8") != _OPEN:
            raise NotApplicable(
                "The labels or the model have changed since the comparison. Make another with "
                "`annomap run --asset cleaning_scores`."
            )
    if ctx.model.is_multi_gt or ctx.model.log:
        raise NotApplicable(
            "Only a Single-GT model that is trained here, such as quick, can compare cleaning."
        )
    from annomap_assets.analysis.codebook import codebook_of
    from annomap_assets.analysis.maps.cleaning import cleaning_rows
    from annomap_assets.training.loop import train

    corpus, settings = NamedTrainingSet.read(ctx).corpus, hyperparameters_of(ctx)
    if (held_out := corpus.is_held_out).sum() < FEWEST_HELD_OUT:
        raise NotApplicable(
            f"Fewer than {FEWEST_HELD_OUT} items are held out, which is too few to compare on."
        )
    codebook = codebook_of(ctx.scan(ANNOTATIONS), ctx.read(ITEMS), ctx.read(CLASSES))
    votes, maps = codebook.encode(ctx.scan(ANNOTATIONS)), ctx.read(DATA_MAPS)
    majority = _labelled(corpus, codebook.label_of_each_item(ctx.read(MAJORITY_LABELS)))
    inferred = codebook.label_of_each_item(ctx.read(INFERRED_LABELS).filter("is_top"))
    ways = {
        "majority": majority,
        "inferred": _labelled(corpus, inferred),
        "soft": replace(corpus, votes=TrainingVotes(votes.item, 0 * votes.item, votes.label, 1)),
    }
    for way, regions in REGIONS.items():
        inside = codebook.item_ids.is_in(maps.filter(pl.col("region").is_in(regions))["item_id"].implode())
        if (inside.to_numpy() & ~held_out).any():
            ways[way] = replace(majority, is_held_out=held_out | ~inside.to_numpy())
    predictions: dict[str, list[Array]] = {way: [] for way in ways}
    for way, data in ways.items():
        ctx.log(f"Training on: {way}")
        for seed in range(settings.seed, settings.seed + max(ctx.model.seeds, FEWEST_SEEDS)):
            run = Run(ctx.workspace / f"{way}-{seed}")
            train(data, replace(settings, seed=seed), replace(host_of(ctx), warn=lambda _: None), run)
            predictions[way].append(np.load(run.predictions)[held_out])
    trusted = codebook.label_of_each_item(ctx.read(REFERENCE_LABELS).filter(kind="trusted"))
    rows = cleaning_rows(predictions, votes.counts()[held_out], trusted[held_out])
    if _request(ctx).exists():  # A command that was killed could not close its request.
        write_text(_request(ctx), "")
    sizes = {way: int((~data.is_held_out).sum()) for way, data in ways.items()}
    return [row | {"training_items": sizes[str(row["trained_on"])]} for row in rows]


def _labelled(corpus: TrainingSet, labels: Array) -> TrainingSet:
    return replace(corpus, votes=replace(corpus.votes, label=labels))


cleaning_scores = Step(
    "cleaning_scores",
    [_cleaning_scores],
    reads=[*_INPUTS, DATA_MAPS],
    unused=lambda ctx: () if ctx.model.compare_cleaning or _request(ctx).exists() else _INPUTS,
    settings=_settings,
    trains_with=(*TRAINING_SOURCE, "steps/cleaning.py", "analysis/"),
)
