"""Spans as frames, and which of them overlap."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]

EDGES = ["item_id", "start_char", "end_char"]
SPAN = [*EDGES, "label"]
VOTE = ["item_id", "annotator_id"]
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
# Accents, Hebrew, Arabic and Indian vowel signs and joiners are parts of a word, though not letters to `re`.
_SIGNS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff\u200c\u200d"
_REST_OF_EMOJI = "[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\\S"
WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_SIGNS}])+|\S(?:{_REST_OF_EMOJI})*")
_JSON = pl.List(pl.Struct({"start": pl.Int64, "end": pl.Int64, "label": pl.String}))
Span = tuple[int, int, str]
NOTHING = "[]"


def as_json(spans: Iterable[Span]) -> str:
    listed = [{"start": start, "end": end, "label": label} for start, end, label in sorted(set(spans))]
    return json.dumps(listed, ensure_ascii=False)


def from_json(cell: str) -> list[Span]:
    return [(span["start"], span["end"], span["label"]) for span in json.loads(cell)]


def unpacked(answers: pl.DataFrame) -> pl.DataFrame:
    """A row for each span of answers whose `label` is a JSON list."""
    spans = answers.with_columns(pl.col("label").str.json_decode(_JSON).alias("span")).drop("label")
    spans = spans.filter(pl.col("span").list.len() > 0).explode("span").unnest("span")
    return spans.rename({"start": "start_char", "end": "end_char"})


def in_words(spans: Iterable[Span], text: str) -> str:
    """In the form that a reviewer edits."""
    quoted = (
        (start, label, " ".join(text[start:end].replace('"', '""').split())) for start, end, label in spans
    )
    return " | ".join(f'{label} "{words}" @{start}' for start, label, words in quoted) or "none"


def codes(frame: pl.DataFrame, *columns: str) -> Array:
    """Numbers the distinct values of these columns from zero, in their order."""
    return frame.select(pl.struct(*columns).rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def group_totals(groups: Array, values: Array) -> Array:
    """For each row, the sum over its group."""
    return np.bincount(groups, values)[groups]


def overlapping(spans: pl.DataFrame, within: Iterable[str] = ("item_id",)) -> tuple[Array, Array]:
    """The rows of every two spans that share a character, in both orders, and each with itself."""
    group = codes(spans, *within) << 32
    start, end = (group + spans[edge].to_numpy() for edge in ("start_char", "end_char"))
    order = np.argsort(start, kind="stable")
    places = np.arange(len(order))
    later = np.searchsorted(start[order], end[order]) - places - 1
    first = np.repeat(places, later)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
    return order[np.r_[places, first, second]], order[np.r_[places, second, first]]


def meetings(spans: pl.DataFrame, within: Iterable[str] = ("item_id",)) -> pl.DataFrame:
    """Those pairs side by side. The second's columns end in `_other`."""
    one, other = overlapping(spans, within)
    return spans[one].hstack(spans[other].select(pl.all().name.suffix("_other")))


def same(*columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(column) == pl.col(f"{column}_other") for column in columns)


@dataclass(frozen=True)
class Marks:
    texts: dict[str, str]
    seen: pl.DataFrame
    """A row for each item and annotator who saw it, in that order."""
    spans: pl.DataFrame

    @classmethod
    def of(cls, items: pl.DataFrame, answers: pl.DataFrame) -> "Marks":
        answers = answers.select(*VOTE, "label").sort(VOTE)
        return cls(dict(items["item_id", "text"].rows()), answers.select(VOTE), unpacked(answers))

    @cached_property
    def viewers(self) -> pl.DataFrame:
        return self.seen.group_by("item_id", maintain_order=True).agg(viewers=pl.len().cast(pl.Int64))

    def with_text(self, spans: pl.DataFrame) -> pl.DataFrame:
        places = spans[EDGES].iter_rows()
        marked = [self.texts[item][start:end] for item, start, end in places]
        return spans.with_columns(text=pl.Series(marked, dtype=pl.String))
