"""The items in the order of review, and those of them that the filters leave."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.blinding import code_of
from annomap_assets.review.questions import Asked, ByItem

Item = dict[str, Any]


class Filters(NamedTuple):
    label: str = ""
    annotator: str = ""
    topic: str = ""
    verdict: str = ""
    search: str = ""


class Queue:
    def __init__(self, items: pl.DataFrame, questions: Sequence[Asked]) -> None:
        """An item's `name` is its id, or a code where that would give a pair's systems away."""
        codes = {each: code_of(each) for each in items.filter("names_systems")["item_id"]}
        self.items = items.with_row_index("place").with_columns(name=pl.col("item_id").replace(codes))
        self._questions, self._by_id = questions, ByItem(self.items)
        self._id_of = {code: each for each, code in codes.items()}
        self.places = lru_cache(maxsize=8)(self._places)

    def __getitem__(self, name: str) -> Item:
        if not (rows := self._by_id[self._id_of.get(name, name)]):
            raise AnnomapError(f'There is no item "{name}".')
        return rows[0]

    def starting_at(self, place: int, filters: Filters) -> Iterator[Item]:
        places = self.places(filters)
        for at in range(places.search_sorted(place), len(places)):
            yield self.items.row(places[at], named=True)

    def choices(self) -> dict[str, list[str]]:
        """What each filter can be set to."""

        def distinct(column: pl.Series) -> list[str]:
            return column.drop_nulls().unique().sort().to_list()

        labels = (label for each in self._questions if each.kind != "interval" for label in each.options)
        return {
            "label": list(dict.fromkeys(labels)),
            "annotator": distinct(self._votes()["who"]),
            "topic": distinct(self.items["topic"]),
            "verdict": distinct(self._verdicts()["verdict"]),
        }

    def _votes(self) -> pl.DataFrame:
        return pl.concat(each.answers.rows.filter(role="vote")["item_id", "who"] for each in self._questions)

    def _verdicts(self) -> pl.DataFrame:
        return pl.concat(each.queue.rows["item_id", "verdict"] for each in self._questions)

    def _places(self, filters: Filters) -> pl.Series:
        rows = self.items.filter(topic=filters.topic) if filters.topic else self.items
        if filters.label:
            parts = (each.queue.rows.filter(each.question.has(filters.label)) for each in self._questions)
            having = pl.concat(part.select("item_id") for part in parts)
            rows = rows.join(having, on="item_id", how="semi")
        if filters.verdict:
            rows = rows.join(self._verdicts().filter(verdict=filters.verdict), on="item_id", how="semi")
        if filters.annotator:
            rows = rows.join(self._votes().filter(who=filters.annotator), on="item_id", how="semi")
        said = pl.concat_str("name", "text", separator="\n", ignore_nulls=True).str.to_lowercase()
        for word in filters.search.lower().split():
            rows = rows.filter(said.str.contains(word, literal=True))
        return rows["place"].sort()
