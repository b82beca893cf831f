"""The stored tables, as the report reads them."""

import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import polars as pl

from annomap_assets.project.kinds import Kind
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import Source, run_sql
from annomap_assets.store.tables.maps import DATA_MAPS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, REFERENCE_LABELS

Row = dict[str, Any]


class Inputs(Protocol):
    inputs: dict[Table, list[StoredFile]]

    def scan(self, table: Table) -> pl.LazyFrame: ...

    def sources(self) -> dict[str, Source]: ...


def where(rows: Sequence[Row], **equal: object) -> list[Row]:
    return [row for row in rows if all(row[name] == value for name, value in equal.items())]


def distinct(rows: Sequence[Row], column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in rows))


def run_command(dataset: str, *options: str) -> str:
    return shlex.join(["annomap", "run", "--dataset", dataset, *options])


def typed(*arguments: str) -> str:
    """A command, for running text."""
    return f"`{shlex.join(['annomap', *arguments])}`"


class Stored:
    """The current tables of one dataset, or of all under the name "". One that has not been built is empty."""

    def __init__(
        self, source: Inputs, dataset: str, declared_models: Sequence[str], kind: Kind = "choice"
    ) -> None:
        self.kind = kind
        self.source = source
        self.dataset = dataset
        self.declared_models = declared_models
        self._rows: dict[Table, list[Row]] = {}
        self._answers: dict[str, pl.DataFrame] = {}

    def scan(self, table: Table) -> pl.LazyFrame:
        return self.source.scan(table)

    def rows(self, table: Table, **equal: object) -> list[Row]:
        """For the small tables. They come in the order of their key, so a page does not depend on luck."""
        if table not in self._rows:
            frame = self.scan(table).collect()
            self._rows[table] = (frame.sort(table.key) if table.key else frame).to_dicts()
        return where(self._rows[table], **equal)

    def first(self, table: Table, **equal: object) -> Row | None:
        return next(iter(self.rows(table, **equal)), None)

    def counts(self, table: Table, column: str) -> dict[Any, int]:
        return dict(self.scan(table).group_by(column).len().collect(engine="streaming").iter_rows())

    def query(self, name: str, **parameters: object) -> pl.DataFrame:
        if (key := f"{name} {parameters}") not in self._answers:
            self._answers[key] = run_sql(name, self.source.sources(), **parameters)
        return self._answers[key]

    def files(self, table: Table, model: str | None = None) -> list[StoredFile]:
        return [file for file in self.source.inputs[table] if model in (None, file.partition.model)]

    def why_empty(self, table: Table, model: str | None = None) -> str | None:
        """Why the table does not apply here. None if it does, or has not been built."""
        made = (file.record.provenance for file in self.files(table, model))
        return next((each.left_empty.get(table.name, each.skipped) for each in made), None)

    def typed(self, *arguments: str) -> str:
        return typed(*arguments, "--dataset", self.dataset)

    @property
    def is_scale(self) -> bool:
        return any(row["is_ordinal"] for row in self.rows(CLASSES))

    @cached_property
    def has_gold(self) -> bool:
        """Whether the user gave any. Otherwise what the tables call gold is the majority."""
        return "gold" in self.counts(REFERENCE_LABELS, "kind")

    @cached_property
    def annotators(self) -> list[str]:
        return list(self.counts(ANNOTATIONS, "annotator_id"))

    @cached_property
    def labels(self) -> list[str]:
        return [row["label"] for row in sorted(self.rows(CLASSES), key=lambda row: row["position"])]

    @cached_property
    def is_multi_gt(self) -> dict[str, bool]:
        """For each model that has a map, Single-GT ones first: whether its rows are votes."""
        kinds = self.scan(DATA_MAPS).group_by("model").agg(pl.col("annotator_id").is_not_null().any())
        found = dict(kinds.collect(engine="streaming").iter_rows())
        mapped = [model for model in self.declared_models if model in found]
        return {model: found[model] for model in sorted(mapped, key=found.__getitem__)}

    @property
    def models(self) -> list[str]:
        return list(self.is_multi_gt)
