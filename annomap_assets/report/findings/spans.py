"""What a dataset of spans shows."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Bootstrap, interval, ratio
from annomap_assets.report.findings.agreement import FIRM_ALPHA, TENTATIVE_ALPHA
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import clipped, counted, decimal, listed, percent, side, spelled_out
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.spans import (
    FINAL_SPANS,
    SPAN_AGREEMENTS,
    SPAN_CANDIDATES,
    SPAN_COMPARISONS,
    SPAN_MAPS,
    SPAN_RATERS,
)

# What people differ on, in words, and what the guidelines should then say.
DISPUTES = {
    "marking": ("what to mark", "what counts as a span, and what does not"),
    "edges": ("where a span starts or ends", "which words belong to a span"),
    "label": ("a span's label", "how to tell the labels apart"),
}
_HABITS = {
    "misses spans": ("missed", "misses {} of the final spans"),
    "marks too much": ("extra", "has {} of their spans where no final one is"),
    "edges differ": ("other_edges", "draws other edges for {} of the spans that they find"),
    "labels differ": ("other_label", "gives another label to {} of the spans that they find"),
}
_NAMED, _FEWEST_SPANS = 5, 10


def findings(stored: Stored, name: Callable[[str], str], texts: bool) -> Iterator[Finding]:
    if stored.files(SPAN_CANDIDATES):
        yield from _agreement(stored, texts)
        yield from _review(stored)
        yield from _annotators(stored, name)
        yield from _machines(stored)
        yield from _confidence(stored)


def examples(stored: Stored, dispute: str, most: int) -> list[Row]:
    """The marked words that split the annotators most evenly and most often."""
    split = (pl.col("votes") * (pl.col("viewers") - pl.col("votes")) / pl.col("viewers") ** 2).round(6)
    spans = stored.scan(SPAN_CANDIDATES).filter(dispute=dispute).sort(-split, *SPAN_CANDIDATES.key)
    alike = spans.group_by("text", maintain_order=True).agg(pl.all().first(), weight=split.sum().round(6))
    return (
        alike.sort(-pl.col("weight"), "text")
        .unique("item_id", keep="first", maintain_order=True)
        .head(most)
        .collect()
        .to_dicts()
    )


def _agreement(stored: Stored, texts: bool) -> Iterator[Finding]:
    overall = {row["coefficient"]: row for row in stored.rows(SPAN_AGREEMENTS, label=None)}
    if not overall:
        yield Finding(
            "agreement",
            "Agreement cannot be measured.",
            "No text with a span was seen by two annotators. Have a sample of the texts marked by several.",
        )
        return
    exact, alpha = overall["f1_exact"], overall["alpha_unitized"]
    level = alpha["value"] or 0
    how = "well" if level >= FIRM_ALPHA else "fairly well" if level >= TENTATIVE_ALPHA else "too little"
    by_label = sorted(stored.rows(SPAN_AGREEMENTS, coefficient="f1_exact"), key=lambda row: row["value"])
    by_label = [row for row in by_label if row["label"] is not None and row["spans"] >= _FEWEST_SPANS]
    yield Finding(
        "agreement",
        f"The annotators agree {how} on the spans.",
        f"A second annotator marks just the same span {percent(exact['value'])} of the time, and one"
        f" that overlaps it with the same label {percent(overall['f1_overlap']['value'])} of the time. "
        f"As exact F1, the first is {spelled_out(exact)}. "
        f"Krippendorff's unitized alpha is {spelled_out(alpha)}, where guessing scores 0 and the usual minimum is "
        f"{TENTATIVE_ALPHA}."
        + (
            f' They agree least on "{by_label[0]["label"]}", at {percent(by_label[0]["value"])}.'
            if len(by_label) > 1
            else ""
        ),
    )
    shares = {each: exact[f"differ_on_{each}"] for each in DISPUTES}
    if total := sum(shares.values()):
        parts = []
        for each in sorted(filter(shares.get, shares), key=lambda each: -shares[each]):
            quoted = [f'"{clipped(row["text"], 40)}"' for row in examples(stored, each, 2 * texts)]
            such = f", as with {listed(quoted)}" * bool(quoted)
            parts.append(f"{percent(shares[each] / total)} are on {DISPUTES[each][0]}{such}")
        what, remedy = DISPUTES[max(shares, key=shares.__getitem__)]
        yield Finding(
            "agreement",
            f"They differ most on {what}.",
            f"Of their disagreements, {'; '.join(parts)}. Have the guidelines say {remedy}.",
        )


def _review(stored: Stored) -> Iterator[Finding]:
    sources = stored.counts(FINAL_SPANS, "source")
    if (
        queue := stored.scan(REVIEW_QUEUE).select("rank", "expected_errors").sort("rank").collect()
    ).is_empty():
        return
    mean = stored.scan(FINAL_SPANS).select(pl.mean("probability")).collect().item()
    top, errors = -(-queue.height // 20), queue["expected_errors"]
    unmarked = sources.get("text", 0)
    yield Finding(
        "review",
        f"Of the {counted(sum(sources.values()), 'final span')}, about {percent(mean)} should be exactly right."
        if sources
        else "No span is likely enough to keep.",
        f"For {unmarked:,} of them, nobody marked just that, but marks nearby or on like words point to it. "
        * bool(unmarked)
        + (
            f"Review the first {top:,} texts of the queue: about {errors[top - 1]:,.0f} should need a "
            f"change, against {errors[-1] * top / queue.height:,.0f} if they were picked at random."
            if top > 1
            else "Review the queue, which has the most doubtful texts first."
        ),
    )


def _annotators(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    rows = stored.rows(SPAN_RATERS, role="annotator")
    if len(rows) == len(where(rows, verdict="too few spans")):
        return
    odd = sorted((row for row in rows if row["verdict"] in _HABITS), key=lambda row: -row["spans"])
    sentences = [
        f"{name(row['rater'])} {words.format(percent(row[rate]))}."
        for row in odd[:_NAMED]
        for rate, words in [_HABITS[row["verdict"]]]
    ]
    yield Finding(
        "annotators",
        f"{counted(len(odd), 'annotator marks', 'annotators mark')} unlike the others."
        if odd
        else "No annotator clearly marks unlike the others.",
        " ".join([*sentences, "Show them a few of their texts beside the final spans."])
        if odd
        else "Nobody surely misses, adds, cuts or labels spans ten points more often than the rest do.",
    )


def _machines(stored: Stored) -> Iterator[Finding]:
    for row in stored.rows(SPAN_RATERS, role="machine"):
        beside = [
            each
            for each in stored.rows(SPAN_COMPARISONS, labeller=row["rater"])
            if each["difference"] is not None
        ]
        sides = [side(each, "difference_") for each in beside]
        yield Finding(
            "labellers",
            f"{row['rater']} matches the final spans with an exact F1 of {decimal(row['f1'])}.",
            (
                f"Of its spans, {percent(row['precision'])} are final, and it finds {percent(row['recall'])} of those. "
                if row["spans"]
                else "It marks nothing. "
            )
            + (
                f"Set beside each of {counted(len(beside), 'annotator')}, and scored against the rest, it is clearly "
                f"better than {sides.count(1):,} and clearly worse than {sides.count(-1):,}."
                if beside
                else "To set it beside an annotator, have some texts marked by two."
            ),
        )


def correlation(spans: pl.DataFrame) -> Row:
    """Spearman's, between confidence and agreement. Its interval resamples texts."""
    spans = spans.drop_nulls("agreement")
    resamples = Bootstrap(spans["item_id"].hash().to_numpy())
    x, y = (spans[column].rank().to_numpy() for column in ("confidence", "agreement"))
    xy, xx, yy = (
        resamples.mean(one * other) - resamples.mean(one) * resamples.mean(other)
        for one, other in ((x, y), (x, x), (y, y))
    )
    return interval(ratio(xy, np.sqrt((xx * yy).clip(0).round(6))))


def _confidence(stored: Stored) -> Iterator[Finding]:
    maps = stored.scan(SPAN_MAPS).select("model", "item_id", "confidence", "agreement").collect()
    for model in maps["model"].unique().sort():
        if (found := correlation(maps.filter(model=model)))["value"] is not None:
            how = {1: "is surer of", 0: "is not clearly surer of", -1: "is less sure of"}[side(found)]
            yield Finding(
                "confidence",
                f"The model {model} {how} the spans that more annotators marked.",
                f"Its confidence has a rank correlation with their agreement of {spelled_out(found)}.",
                is_main=False,
            )
