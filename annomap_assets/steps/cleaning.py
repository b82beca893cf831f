"""Training on cleaned labels, to see whether the cleaning helped."""

from dataclasses import replace

import numpy as np
import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.steps.training import host_of, hyperparameters_of, same_result, training_settings
from annomap_assets.steps.training_sets import NamedTrainingSet
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.tables.labels import MAJORITY_LABELS
from annomap_assets.store.tables.maps import DATA_MAPS
from annomap_assets.store.tables.progress import CLEANING_SCORES
from annomap_assets.store.tables.truth import INFERRED_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS, REFERENCE_LABELS
from annomap_assets.training.inputs import Array, TrainingSet, TrainingVotes
from annomap_assets.training.run import Run

FEWEST_SEEDS, FEWEST_HELD_OUT = 3, 20
REGIONS = {"without_hard": ["easy", "ambiguous"], "ambiguous": ["ambiguous"], "easy": ["easy"]}
_INPUTS = [ITEMS, CLASSES, ANNOTATIONS, MAJORITY_LABELS, REFERENCE_LABELS, INFERRED_LABELS, DATA_MAPS]


@step(
    writes=[CLEANING_SCORES],
    reads=_INPUTS,
    unused=lambda ctx: () if ctx.model.compare_cleaning else _INPUTS,
    same_result=same_result,
    settings=lambda ctx: ctx.model.compare_cleaning and [training_settings(ctx), ctx.model.seeds],
    trains=True,
)
def cleaning_scores(ctx: Context) -> Rows:
    """The model trained in several ways and with several seeds, each scored on the same held-out items."""
    if not ctx.model.compare_cleaning:
        return ()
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
    ways = {
        "majority": majority,
        "inferred": _labelled(
            corpus, codebook.label_of_each_item(ctx.read(INFERRED_LABELS).filter("is_top"))
        ),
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
    sizes = {way: int((~data.is_held_out).sum()) for way, data in ways.items()}
    return frame_of(
        CLEANING_SCORES, (row | {"training_items": sizes[str(row["trained_on"])]} for row in rows)
    )


def _labelled(corpus: TrainingSet, labels: Array) -> TrainingSet:
    return replace(corpus, votes=replace(corpus.votes, label=labels))
