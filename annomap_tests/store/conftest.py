from datetime import UTC, datetime

import polars as pl
import pytest

from annomap_assets.store.files import Store
from annomap_assets.store.publishing import publish
from annomap_assets.store.reading import open_database
from annomap_assets.store.record import Provenance, Recipe
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.votes import ANNOTATIONS

ONE, TWO = Partition("one"), Partition("two")


def votes(*labels):
    return pl.DataFrame(
        {"item_id": [f"i{n}" for n in range(len(labels))], "annotator_id": "a", "label": labels}
    )


class Bench:
    """The store without the pipeline."""

    def __init__(self, folder):
        self.store = Store(folder)
        self.database = folder / "annomap.duckdb"

    def put(self, tables, partition=ONE, made_from=(), fingerprint="f"):
        sources = [self.store.catalog().get(table, partition) for table in made_from]
        recipe = Recipe(code="", settings=None, files={}, inputs={f.key: f.record.digest for f in sources})
        names = [table.name for table in tables]
        made = Provenance(
            step="s",
            tables=names,
            recipe=recipe,
            fingerprint=fingerprint,
            versions={},
            written_at=datetime.now(UTC),
        )
        with self.store.replacing(partition) as write:
            for table, rows in tables.items():
                write(table, rows, lambda: made)

    def publish_votes(self, *labels):
        self.put({ANNOTATIONS: votes(*labels)})
        return self.publish()

    def publish(self, partitions=(ONE, TWO)):
        return publish(self.store, partitions)

    def values(self, query):
        with open_database(self.store.project_folder) as database:
            return [row[0] for row in database.execute(query).fetchall()]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "a [project]* of 'ours'")
