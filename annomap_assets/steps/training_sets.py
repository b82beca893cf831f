"""A dataset's tables and settings as what a model trains on, and its logs as tables again."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError, NotApplicable
from annomap_assets.project.models import ARCHITECTURES
from annomap_assets.steps.context import Context
from annomap_assets.steps.embeddings import encoder_cache, encoder_of, own_embeddings, resolved
from annomap_assets.store.sql import BATCH_ROWS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS
from annomap_assets.training.inputs import Array, Host, Hyperparameters, Text, TrainingSet, TrainingVotes
from annomap_assets.training.run import Run


def takes_own_embeddings(ctx: Context) -> bool:
    has_own_source = ctx.model.log or ctx.model.encoder
    return bool(ctx.dataset.vectors) and ctx.model.architecture == "disco" and not has_own_source


def training_settings(ctx: Context) -> dict[str, object]:
    names = {field.name for field in fields(Hyperparameters)} | {"precision", "log"}
    settings = ctx.model.model_dump(include=names, exclude_none=True)
    return settings | {"encoder": encoder_of(ctx, ctx.model), "quantize": _is_quantized(ctx)}


def _is_quantized(ctx: Context) -> bool:
    """A model that trains all its layers has none to quantize."""
    has_frozen_layers = ctx.model.trained_layers or ctx.model.architecture == "disco"
    may_be = bool(has_frozen_layers) and not ctx.model.log and ctx.model.precision == "auto"
    return may_be and ctx.project.settings.analysis.quantizes(encoder_of(ctx, ctx.model))


def hyperparameters_of(ctx: Context) -> Hyperparameters:
    settings = ctx.model.model_dump(include={field.name for field in fields(Hyperparameters)})
    return replace(Hyperparameters(**settings), encoder=resolved(ctx, encoder_of(ctx, ctx.model)))


def host_of(ctx: Context) -> Host:
    return Host(
        encoder_cache(ctx), ctx.model.device, ctx.model.precision, ctx.progress, ctx.warn, _is_quantized(ctx)
    )


@dataclass(frozen=True)
class NamedTrainingSet:
    corpus: TrainingSet
    item_ids: pl.Series
    annotator_ids: pl.Series
    labels: pl.Series

    @classmethod
    def read(cls, ctx: Context) -> Self:
        if ctx.model.architecture not in ARCHITECTURES:
            raise AnnomapError(
                f'"{ctx.model.architecture}" is not an architecture. In annomap.toml, choose one of: '
                f"{', '.join(ARCHITECTURES)}. A new one must be listed in project/models.py."
            )
        items = ctx.read(ITEMS).sort("item_id").with_columns(pl.col("text").fill_null(""))
        embeddings = own_embeddings(ctx, items) if takes_own_embeddings(ctx) else None
        if ctx.model.is_multi_gt:
            rows = ctx.query("training/votes")
            annotators = (
                ctx.scan(ANNOTATIONS).select(pl.col("annotator_id").unique().sort()).collect().to_series()
            )
        else:
            rows, annotators = ctx.query("training/labels"), pl.Series([None], dtype=pl.String)
        item, annotator, label = (column.to_numpy() for column in rows)
        votes = TrainingVotes(item, annotator, label, len(annotators))
        is_held_out = items["is_held_out"].to_numpy()
        if len(np.unique(votes.label[~is_held_out[votes.item]])) < 2:
            raise NotApplicable("One class is not enough to train on: the training items need two or more.")
        labels = ctx.read(CLASSES).sort("position")["label"]
        texts = list(map(parts_of_text, items["text"], items["second_text_start"]))
        corpus = TrainingSet(texts, is_held_out, len(labels), votes, embeddings)
        return cls(corpus, items["item_id"], annotators, labels)

    def log_rows(self, log: Array, epoch: int) -> Iterator[pl.DataFrame]:
        """The rows of one epoch, from log-probabilities [votes, classes]."""
        votes = self.corpus.votes
        for part in self._parts_of(log):
            values, labels = np.array(log[part]), votes.label[part]
            columns = {
                "item_id": self.item_ids.gather(votes.item[part]),
                "annotator_id": self.annotator_ids.gather(votes.annotator[part]),
                "label": self.labels.gather(labels),
                "probability": np.exp(values[np.arange(len(labels)), labels]),
                "log_probabilities": pl.Series(values).arr.to_list(),
            }
            yield pl.DataFrame(columns).with_columns(epoch=epoch)

    def run_rows(self, run: Run, epochs: int) -> Iterator[pl.DataFrame]:
        for epoch in range(1, epochs + 1):
            yield from self.log_rows(np.load(run.log(epoch), mmap_mode="r"), epoch)

    def prediction_rows(self, run: Run) -> Iterator[pl.DataFrame]:
        probabilities = np.load(run.predictions, mmap_mode="r")
        for part in self._parts_of(probabilities):
            pairs = pl.DataFrame({"item_id": self.item_ids[part]}).join(
                self.labels.to_frame(), how="cross", maintain_order="left_right"
            )
            yield pairs.with_columns(probability=probabilities[part].ravel().clip(0, 1))

    def _parts_of(self, array: Array) -> list[slice]:
        size = max(1, BATCH_ROWS // self.corpus.classes)
        return [slice(start, start + size) for start in range(0, len(array), size)]


def parts_of_text(text: str, second_start: int | None) -> Text:
    return text if second_start is None else (text[:second_start].rstrip("\n"), text[second_start:])
