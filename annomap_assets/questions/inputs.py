"""What a kind of question may ask of the step that analyses it."""

from collections.abc import Iterator
from typing import Protocol

import polars as pl

from annomap_assets.project.folder import Project
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import Source


class Inputs(Protocol):
    project: Project

    def scan(self, table: Table) -> pl.LazyFrame: ...

    def read(self, table: Table) -> pl.DataFrame: ...

    def sources(self) -> dict[str, Source]: ...

    def sql(self, name: str, **parameters: object) -> Iterator[pl.DataFrame]: ...

    def query(self, name: str, **parameters: object) -> pl.DataFrame: ...
