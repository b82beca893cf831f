"""Labelling new texts with a model that was trained before."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.report.stored import run_command
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.context import Context
from annomap_assets.steps.training import epoch_probabilities, weights_path
from annomap_assets.steps.training_sets import host_of, hyperparameters_of
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.training import ITEM_PREDICTIONS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS
from annomap_assets.training.inputs import Array, Text

if TYPE_CHECKING:
    from annomap_assets.training.stored import StoredModel

FEWEST_HELD_OUT = 20


class Predictor:
    def __init__(self, state: ProjectState, partition: Partition) -> None:
        task = Task(epoch_probabilities, partition)
        self.ctx = ctx = Context(state.project, partition)
        if ctx.model.architecture == "disco" or ctx.model.log:
            raise AnnomapError(
                f"{partition.model} is not a fine-tuned encoder. Choose one with --model, such as quick."
            )
        log = state.catalog.get(ITEM_PREDICTIONS, partition)
        stored = log.record.provenance if log else None
        remedy = run_command(ctx.dataset_name, "--model", ctx.model_name)
        if stored is None or stored.skipped:
            why = (stored and stored.skipped) or f"Train it with `{remedy}`."
            raise AnnomapError(f"{partition} has not been trained. {why}")
        if not state.has_rows(task) or stored.recipe.settings != task.step.settings(ctx):
            raise AnnomapError(
                f"The votes or settings of {partition} have changed since it was trained. Run `{remedy}`."
            )
        self.weights = weights_path(ctx, stored.fingerprint)
        if not self.weights.exists():
            raise AnnomapError(
                f"{partition} was trained by a version that kept no weights. Train it once more with "
                f"`{remedy} --asset epoch_probabilities --force`."
            )
        ctx.inputs = {
            table: state.catalog.current(table, [Partition(ctx.dataset_name)])
            for table in (ITEMS, CLASSES, ANNOTATIONS)
        }
        ctx.inputs[ITEM_PREDICTIONS] = state.catalog.current(ITEM_PREDICTIONS, [partition])
        self.labels = ctx.read(CLASSES).sort("position")["label"]

    def model(self) -> "StoredModel":
        from annomap_assets.training.stored import StoredModel

        return StoredModel(self.weights, hyperparameters_of(self.ctx), host_of(self.ctx))

    def predict(self, texts: Sequence[Text]) -> pl.DataFrame:
        chances = self.model().predict(texts).astype(float)
        return pl.DataFrame(
            {
                "label": self.labels.gather(chances.argmax(axis=1)),
                "probability": chances.max(axis=1),
                "expected_disagreement": self._disagreement(1 - (chances**2).sum(axis=1)),
                **{f"probability_{label}": chances[:, at] for at, label in enumerate(self.labels)},
            }
        )

    def _disagreement(self, doubts: Array) -> pl.Series:
        """How often two annotators differed on the held-out items that the model doubted as much."""
        from sklearn.isotonic import IsotonicRegression

        seen = self.ctx.query("training/held_out_doubts")
        if seen.height < FEWEST_HELD_OUT:
            return pl.Series([None] * len(doubts), dtype=pl.Float64)
        # In groups of items, or the most doubted one alone would set the top of the curve.
        group = pl.int_range(pl.len()) * min(10, seen.height // FEWEST_HELD_OUT) // pl.len()
        points = seen.group_by(group=group).mean().sort("group")
        rising = IsotonicRegression().fit_transform(points["group"], points["disagreement"])
        return pl.Series(np.interp(doubts, points["doubt"], rising))
