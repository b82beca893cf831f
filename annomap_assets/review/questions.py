"""What a reviewer is asked about an item. An answer is a string, which for tags and spans holds JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import duckdb
import polars as pl

from annomap_assets.analysis.spans.marks import as_json, from_json, in_words
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.reviews import cut_in_words
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member
from annomap_assets.store.sql import batches_of, sql_text


class ByItem:
    """Rows that are found by their item in logarithmic time."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.rows = rows.sort("item_id", maintain_order=True).rechunk()

    def __getitem__(self, item_id: str) -> list[dict[str, Any]]:
        ids = self.rows["item_id"]
        return self.rows[ids.search_sorted(item_id, "left") : ids.search_sorted(item_id, "right")].to_dicts()


@dataclass(frozen=True)
class Question:
    column: str
    """Its column in a review sheet."""
    title: str
    kind: str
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
        if own.tags or own.tag:
            tags = {name: str(each.present) for name, each in datasets.items()}
            options, kind, tag = list(tags.values()), "tags", pl.col("dataset").replace_strict(tags)
            present = (
                tag.filter(pl.col("label") == "present")
                .sort()
                .replace({each: _json(each) for each in options})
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
        if kind == "count":
            answers = answers.with_columns(who=pl.when(pl.col("role") != "vote").then("who"))
        column, title = (
            (own.review_column, own.question) if isinstance(own, Member) else ("reviewed_label", "")
        )
        return cls(column, title or "", kind, options, cut_in_words(own.cut), ByItem(queue), ByItem(answers))

    def row(self, item_id: str) -> dict[str, Any]:
        """The item's row of the queue, which is empty if it was not asked this question."""
        if item_id not in self._rows:
            self._rows[item_id] = next(iter(self.queue[item_id]), {})
        return self._rows[item_id]

    def checked(self, answer: str, text: str) -> str:
        """Spelled one way. What is saved must never make a later run fail."""
        if self.kind == "spans":
            return self._checked_spans(answer, text)
        if self.kind == "interval":
            return self._checked_number(answer)
        chosen = json.loads(answer) if self.kind == "tags" else [answer]
        if not set(chosen) <= set(self.options):
            raise AnnomapError("That is not one of this question's labels. Reload the page.")
        return _json(sorted(set(chosen))) if self.kind == "tags" else answer

    def _checked_number(self, answer: str) -> str:
        low, high = float(self.options[0]), float(self.options[-1])
        with suppress(ValueError):
            if abs(float(answer) - (low + high) / 2) <= 1.5 * (high - low or abs(high) + 1):
                return f"{float(answer) + 0:.12g}"
        raise AnnomapError(
            f"The answer must be a number near the votes, which run from about {low:g} to {high:g}."
        )

    def _checked_spans(self, answer: str, text: str) -> str:
        """A space at a span's edge is no part of it."""
        spans = []
        for start, end, label in from_json(answer):
            if not (label in self.options and 0 <= start < end <= len(text)):
                raise AnnomapError("A span lies outside the text, or has an unknown label. Reload the page.")
            if (words := text[start:end]).strip():
                spans.append((end - len(words.lstrip()), start + len(words.rstrip()), label))
        return as_json(spans)

    def shown(self, answer: str, text: str | None) -> str:
        if self.kind not in ("tags", "spans") or not answer.startswith("["):
            return answer
        if self.kind == "tags":
            return "; ".join(json.loads(answer)) or "no tag"
        return in_words(from_json(answer), text or "")

    def having(self, label: str) -> pl.DataFrame:
        """The rows of the queue whose label is this one, or includes it."""
        if self.kind in ("tags", "spans"):
            return self.queue.rows.filter(pl.col("label").str.contains(_json(label), literal=True))
        return self.queue.rows.filter(label=label)

    def differs(self, answer: str, label: str) -> bool:
        """On a slider, by over a tenth of the scale, as in the queue's chances."""
        if self.kind != "interval":
            return answer != label
        return abs(float(answer) - float(label)) > (float(self.options[-1]) - float(self.options[0])) / 10


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def questions_of(
    database: duckdb.DuckDBPyConnection, datasets: Mapping[str, DatasetSettings]
) -> list[Question]:
    """Those that have a queue."""
    groups: dict[str, dict[str, DatasetSettings]] = defaultdict(dict)
    for name, own in datasets.items():
        groups[own.question_name if isinstance(own, Member) else name][name] = own
    found = (Question.read(database, each) for each in groups.values())
    return [each for each in found if each.queue.rows.height]
