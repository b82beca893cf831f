"""The final spans, with those that a person has settled, and the queue of texts to review."""

from typing import Any

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.spans.agreement import DISPUTES
from annomap_assets.analysis.spans.marks import SPAN, Marks, as_json, in_words, meetings, unpacked

_QUOTED = 60
_BY_A_PERSON = {
    "review": ("settled", "A reviewer settled it."),
    "trusted": ("settled", "An expert settled it."),
    "tied": ("honest disagreement", "Its reviewers differ, so it needs one more."),
    "both fair": ("honest disagreement", "A reviewer found both readings fair."),
    "unusable": ("unusable", "A reviewer found it unusable."),
}
_DISPUTED = {
    "marking": "People differ on whether to mark it.",
    "edges": "People differ on where it starts or ends.",
    "label": "People differ on its label.",
}


def candidate_frame(marks: Marks, inferred: pl.DataFrame, compared: pl.DataFrame) -> pl.DataFrame:
    counts = [f"on_{each}" for each in DISPUTES]
    votes = compared.group_by(SPAN).agg(pl.col(counts).first(), votes=pl.len())
    votes = votes.select(*SPAN, "votes", dispute=pl.concat_list(counts).list.arg_max())
    spans = inferred.join(votes, on=SPAN, how="left").join(marks.viewers, on="item_id").sort(SPAN)
    dispute = pl.col("dispute").replace_strict(
        dict(enumerate(DISPUTES)), default=None, return_dtype=pl.String
    )
    return marks.with_text(spans).with_columns(
        pl.col("votes").fill_null(0), dispute=pl.when(pl.col("votes") < pl.col("viewers")).then(dispute)
    )


def final_frame(marks: Marks, candidates: pl.DataFrame, settled: pl.DataFrame) -> pl.DataFrame:
    """`settled` has the whole answer for some items, with its `source` and `probability`."""
    kept = candidates.filter("is_kept").join(settled, on="item_id", how="anti")
    source = pl.when(pl.col("votes") > 0).then(pl.lit("votes")).otherwise(pl.lit("text"))
    kept = kept.with_columns(source=source)
    columns = [*SPAN, "probability", "source"]
    return marks.with_text(pl.concat([kept.select(columns), unpacked(settled).select(columns)]).sort(SPAN))


def queue_frame(texts: pl.DataFrame, candidates: pl.DataFrame, final: pl.DataFrame) -> pl.DataFrame:
    """`texts` have `text`, `viewers`, a review's `outcome`, and a settlement's `source` and `probability`.

    A text is right if each span that is kept is, and none is that was left out with no rival in its place.
    """
    doubt = pl.when("is_kept").then(1 - pl.col("probability")).otherwise("probability").clip(0, 1 - 1e-6)
    outdone = meetings(candidates.select(*SPAN, "is_kept")).filter("is_kept_other", ~pl.col("is_kept"))
    decided = candidates.join(outdone, on=SPAN, how="anti").sort(doubt, *SPAN)
    margin = 2 * pl.col("votes") - pl.col("viewers")
    for about in (
        decided.group_by("item_id").agg(risk=-(-doubt).log1p().sum(), worst=pl.struct(pl.all()).last()),
        candidates.group_by("item_id").agg(
            is_disputed=(pl.col("votes") < pl.col("viewers")).any(),
            overrules=((pl.col("is_kept") != (margin > 0)) & (margin != 0)).any(),
        ),
        final.sort(SPAN).group_by("item_id").agg(final=pl.struct("start_char", "end_char", "label")),
    ):
        texts = texts.join(about, on="item_id", how="left")
    is_tied = pl.col("outcome").eq_missing("tied")
    is_done = pl.coalesce("source", "outcome").is_not_null()
    texts = texts.with_columns(pl.col("risk").fill_null(0).round(9))
    texts = texts.sort(~is_tied, is_done, -pl.col("risk"), "item_id")
    queue = pl.DataFrame(map(_queue_row, texts.iter_rows(named=True))).with_row_index("rank", 1)
    return queue.with_columns(expected_errors=pl.col("probability_error").cum_sum())


def _queue_row(text: dict[str, Any]) -> Row:
    error = 1 - text["probability"] if text["source"] else float(-np.expm1(-text["risk"]))
    spans = [(span["start_char"], span["end_char"], span["label"]) for span in text["final"] or ()]
    verdicts = {
        "too few votes": text["viewers"] == 1,
        "settled": not text["is_disputed"],
        "majority label suspect": text["overrules"],
        "honest disagreement": error > 0.5,
        "minority vote suspect": True,
    }
    verdict, reason = _BY_A_PERSON.get(text["outcome"] or text["source"]) or (
        next(name for name, holds in verdicts.items() if holds),
        _reason(text["worst"]) if text["worst"] else "Nobody marked anything.",
    )
    return {
        "item_id": text["item_id"],
        "label": in_words(spans, text["text"] or ""),
        "spans": as_json(spans),
        "source": text["source"] or "votes",
        "verdict": verdict,
        "reason": reason,
        "probability_error": error,
    }


def _reason(span: dict[str, Any]) -> str:
    shown = " ".join(span["text"].split())
    shown = shown if len(shown) <= _QUOTED else f"{shown[:_QUOTED]}…"
    fate = "kept" if span["is_kept"] else "left out"
    who = (
        f"{span['votes']} of {span['viewers']} marked it so"
        if span["votes"]
        else "Nobody marked it just so, but the votes and words point to it"
    )
    return (
        f'The most doubtful span is {span["label"]} "{shown}", which is {fate}. {who}, and its '
        f"chance of being right is {span['probability']:.0%}. {_DISPUTED.get(span['dispute'], '')}"
    ).strip()
