"""Running the analysis steps on literal rows, with the store's checks and no project on disk."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.project.folder import Project
from annomap_assets.project.settings import Settings
from annomap_assets.steps.context import Context
from annomap_assets.steps.pipeline import MAKERS, PARTS
from annomap_assets.store.frames import schema_of
from annomap_assets.store.schema import Partition, Scope
from annomap_assets.store.tables import all_tables
from annomap_assets.store.validation import check_values

DERIVED = {
    *("majority_labels", "agreement_levels", "agreement_coefficients", "silhouettes"),
    *("data_maps", "control_confidences", "annotator_confidences"),
}


@dataclass
class FrameContext(Context):
    frame: object = None

    def scan(self, table):
        return self.frame(table).lazy().drop(table.scope.columns[: len(self.partition.names)])

    def sources(self):
        return {table.name: self.frame(table) for table in self.inputs}


class Dataset:
    """Holds given tables, and derives any other when it is asked for."""

    def __init__(self, votes, order=None, held_out=(), **analysis):
        settings = {"datasets": {"demo": {}}, "analysis": {"encoder": "none", **analysis}}
        self.project = Project(Path(), Settings.model_validate(settings))
        self.stored, self.models = {}, []
        self.labels = order or sorted(votes["label"].unique())
        classes = pl.DataFrame({"label": self.labels}).with_row_index("position")
        items = votes.select(pl.col("^(item_id|text|topic)$")).unique("item_id", maintain_order=True)
        self.put("annotations", votes)
        self.put("classes", classes.with_columns(is_ordinal=order is not None))
        self.put("items", items.with_columns(is_held_out=pl.col("item_id").is_in(list(held_out))))

    def put(self, name, rows, model=None):
        table = all_tables()[name]
        schema = schema_of(table.all_columns)
        rows = rows.with_columns(dataset=pl.lit("demo"), **({"model": pl.lit(model)} if model else {}))
        rows = pl.concat([schema.to_frame(), rows], how="diagonal_relaxed").select(*schema).cast(schema)
        check_values(table, rows)
        assert not table.key or rows.select(table.key).is_unique().all()
        self.stored[name, model] = rows
        if model and model not in self.models:
            self.models.append(model)

    def log(self, model, rows, probabilities, table="epoch_probabilities"):
        """Stores (epochs, rows) probabilities of each row's label; the other classes share the rest."""
        own = rows["label"].to_numpy()[:, None] == np.array(self.labels)
        epochs = []
        for epoch, p in enumerate(np.asarray(probabilities, dtype=float), start=1):
            logs = np.log(np.where(own, p[:, None], (1 - p[:, None]) / (len(self.labels) - 1)))
            epochs.append(
                rows.with_columns(epoch=epoch, probability=p, log_probabilities=pl.Series(logs.tolist()))
            )
        self.put(table, pl.concat(epochs), model)

    def __call__(self, name, model=None):
        table = all_tables()[name]
        if (name, model) not in self.stored:
            step, part = MAKERS[table], PARTS[table]
            inputs = [*step.inputs, *step.writes[: step.writes.index(part.tables[0])]]
            frame = cache(lambda each: self._input(each, model, each is part.of))
            ctx = FrameContext(self.project, Partition("demo", model), dict.fromkeys(inputs), frame=frame)
            for each, rows in part.run(ctx).items():
                self.put(each.name, rows if isinstance(rows, pl.DataFrame) else pl.concat(rows), model)
        return self.stored[name, model]

    def _input(self, table, model, is_needed):
        empty = schema_of(table.all_columns).to_frame()
        found = [empty]
        for each in [None] if table.scope is Scope.DATASET else [model] if model else self.models:
            try:
                found.append(
                    self(table.name, each)
                    if table.name in DERIVED
                    else self.stored.get((table.name, each), empty)
                )
            except NotApplicable:
                if is_needed:
                    raise
        return pl.concat(found)


def votes_of(*items):
    """Each argument is an item; positions in it are annotators, and _ is a blank."""
    rows = [
        (f"i{item:04}", f"a{annotator}", label)
        for item, labels in enumerate(items)
        for annotator, label in enumerate(labels.split(","))
        if label != "_"
    ]
    return pl.DataFrame(rows, schema=["item_id", "annotator_id", "label"], orient="row")


def noisy_votes(rng, items, annotators=5):
    """Two classes, with items that differ in how much they divide the annotators."""
    yes = rng.random((items, annotators)) < rng.beta(0.7, 0.7, (items, 1))
    return votes_of(*(",".join(np.where(row, "y", "n")) for row in yes))
