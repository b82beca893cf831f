"""What a reviewer is asked about an item. An answer is a string, which for tags and spans holds JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import duckdb
import polars as pl

from annomap_assets.ingest.cleaning.reviews import cut_in_words
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member
from annomap_assets.questions import question_of
from annomap_assets.questions.classes import Question
from annomap_assets.questions.tags import TagSet
from annomap_assets.store.sql import batches_of, sql_text


class ByItem:
    """Rows that are found by their item in logarithmic time."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.sort("item_id", maintain_order=True).rechunk()

    def __getitem__(self, item_id: str) -> list[dict[str, Any]]:
        ids = self.rows["item_id"]
        return self.rows[ids.search_sorted(item_id, "left") : ids.search_sorted(item_id, "right")].to_dicts()


@dataclass(frozen=True)
class Asked:
    column: str
    """Its column in a review sheet."""
    title: str
    question: Question
    kind: str
    """Which control the page gives it."""
    options: list[str]
    cut: str
    queue: ByItem
    """The label, its chance of being wrong, the verdict and the reason."""
    answers: ByItem
    """Who gave what, with the role `vote`, `machine` or `review`."""
    _rows: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, database: duckdb.DuckDBPyConnection, datasets: Mapping[str, DatasetSettings]) -> Self:
        """From one dataset, or from those of a question's tags."""

        def rows(name: str) -> pl.DataFrame:
            return pl.concat(batches_of(database.sql(sql_text(name), params={"datasets": list(datasets)})))

        own, queue, answers = next(iter(datasets.values())), rows("review/queue"), rows("review/answers")
        options, kind = rows("review/classes")["label"].to_list(), str(own.kind)
        if isinstance(question := question_of(own), TagSet):
            tags = {name: str(each.present) for name, each in datasets.items()}
            options, kind, tag = list(tags.values()), "tags", pl.col("dataset").replace_strict(tags)
            present = (
                tag.filter(pl.col("label") == "present")
                .sort()
                .replace({each: json.dumps(each, ensure_ascii=False) for each in options})
            )
            given = "[" + present.str.join(", ") + "]"
            queue = (
                queue.sort("probability_error")
                .group_by("item_id")
                .agg(
                    pl.last("verdict"),
                    label=given,
                    probability_error=1 - (1 - pl.col("probability_error")).product(),
                    reason=(tag + ": " + pl.col("reason")).last(),
                )
            )
            is_outcome = pl.col("label").str.starts_with("(")
            answers = answers.group_by("item_id", "role", "who", maintain_order=True).agg(
                pl.first("settles", "cause", "note"),
                label=pl.coalesce(pl.col("label").filter(is_outcome).first(), given),
            )
        if not question.knows_annotators:
            answers = answers.with_columns(who=pl.when(pl.col("role") != "vote").then("who"))
        column = own.review_column if isinstance(own, Member) else "reviewed_label"
        title = own.question if isinstance(own, Member) and own.question else ""
        cut = cut_in_words(own.cut)
        return cls(column, title, question, kind, options, cut, ByItem(queue), ByItem(answers))

    def row(self, item_id: str) -> dict[str, Any]:
        """The item's row of the queue, which is empty if it was not asked this question."""
        if item_id not in self._rows:
            self._rows[item_id] = next(iter(self.queue[item_id]), {})
        return self._rows[item_id]


def questions_of(database: duckdb.DuckDBPyConnection, datasets: Mapping[str, DatasetSettings]) -> list[Asked]:
    """Those that have a queue."""
    groups: dict[str, dict[str, DatasetSettings]] = defaultdict(dict)
    for name, own in datasets.items():
        groups[own.question_name if isinstance(own, Member) else name][name] = own
    found = (Asked.read(database, each) for each in groups.values())
    return [each for each in found if each.queue.rows.height]
