"""The stretches that may be right, and what each annotator did there."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from annomap_assets.analysis.bootstrap import Array
from annomap_assets.analysis.spans.marks import EDGES, SPAN, VOTE, Marks, meetings, overlapping, same
from annomap_assets.analysis.spans.words import Words

LIKELY = 0.3
_LENGTH = pl.col("end_char") - pl.col("start_char")
_OTHER_LENGTH = pl.col("end_char_other") - pl.col("start_char_other")
_SHARED = pl.min_horizontal("end_char", "end_char_other") - pl.max_horizontal(
    "start_char", "start_char_other"
)
_LIKENESS = _SHARED / (_LENGTH + _OTHER_LENGTH - _SHARED)


@dataclass(frozen=True)
class Candidates:
    stretches: pl.DataFrame
    """Edges with no label yet, in order. Those of one `layer` that overlap cannot both be right."""
    rivals: tuple[Array, Array]
    """The rows of every two such, and each with itself."""
    answers: pl.DataFrame
    """For each `row` of the stretches and each who saw its text: their nearest span, or nulls."""
    marked: pl.DataFrame
    """Each annotator's spans, with their `row`."""

    @classmethod
    def of(cls, marks: Marks, words: Words) -> "Candidates":
        marked = marks.spans.join(_in_layers(marks.spans), on=SPAN)
        unmarked = _proposed(marks, words).join(marked, on=EDGES, how="anti")
        unmarked = unmarked.with_columns(layer=pl.lit(0, pl.Int64))
        key = [*EDGES, "layer"]
        stretches = pl.concat([marked.select(key), unmarked]).unique().sort(key).with_row_index("row")
        marked = marked.join(stretches, on=key)
        near = meetings(stretches, ["item_id", "layer"])
        near = near.filter(pl.min_horizontal(_LENGTH, _OTHER_LENGTH) <= 2 * _SHARED).select(
            "row", "row_other", likeness=_LIKENESS, has_start=same("start_char"), has_end=same("end_char")
        )
        nearest = (
            near.join(marked.select("annotator_id", "label", row_other="row"), on="row_other")
            .sort("likeness", "row_other", "label")
            .unique(["row", "annotator_id"], keep="last")
        )
        answers = stretches.select("row", "item_id").join(marks.seen, on="item_id")
        answers = answers.join(nearest, on=["row", "annotator_id"], how="left").sort("row", "annotator_id")
        return cls(stretches, overlapping(stretches, ["item_id", "layer"]), answers, marked)


def _proposed(marks: Marks, words: Words) -> pl.DataFrame:
    """What most annotators cover, though each with other edges, and what is often marked in other texts."""
    viewers = marks.spans.join(marks.viewers, on="item_id", maintain_order="left")["viewers"].to_numpy()
    first, stop = words.ranges(marks.spans)
    inside, starts, ends = words.learn(first, stop, 1 / viewers)
    by_most = words.covered(first, stop, 1 / viewers) > 0.5 - 1e-6
    likely = words.runs(expit(inside) > LIKELY, starts + np.roll(ends, 1) > 0)
    return pl.concat([likely, words.runs(by_most, np.zeros_like(by_most))])


def _in_layers(given: pl.DataFrame) -> pl.DataFrame:
    """Overlapping spans are rivals, unless somebody marked both. The shorter then goes a layer down."""
    spans = given.select(SPAN).unique().sort(SPAN).with_row_index("row")
    both = meetings(given.join(spans, on=SPAN), VOTE).filter(~same("row"))
    is_later = pl.col("row") > pl.col("row_other")
    is_under = (_LENGTH < _OTHER_LENGTH) | ((_LENGTH == _OTHER_LENGTH) & is_later)
    layers = dict.fromkeys(both["row"], 0)
    for under, over in both.filter(is_under).sort(-_LENGTH, "row")["row", "row_other"].iter_rows():
        layers[under] = max(layers[under], layers[over] + 1)
    layer = pl.col("row").replace_strict(layers, default=None, return_dtype=pl.Int64)
    # Any other goes with the one of those that it is most like.
    likest = (
        meetings(spans.with_columns(layer=layer))
        .drop_nulls("layer_other")
        .sort(same("row"), same("label"), _LIKENESS, "row_other")
        .unique("row", keep="last")
        .select("row", layer="layer_other")
    )
    return spans.join(likest, on="row", how="left").drop("row").fill_null(0)
