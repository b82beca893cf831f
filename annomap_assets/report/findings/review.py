"""Which labels are probably wrong, and what people disagree about."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import polars as pl

from annomap_assets.report.findings.agreement import can_tell
from annomap_assets.report.findings.finding import Finding, Urgency, sentences
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import (
    LEAD,
    clipped,
    counted,
    decimal,
    interval,
    listed,
    percent,
    points,
    quoted,
    side,
)
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, REVIEW_QUEUE
from annomap_assets.store.tables.spans import SPAN_AGREEMENTS, SPAN_CANDIDATES
from annomap_assets.store.tables.themes import DISAGREEMENT_THEMES
from annomap_assets.store.tables.truth import CONFUSIONS, FINAL_LABELS, INFERENCE_SCORES

REVIEWED_ONE_IN = 20
MOST_PAIRS, EXAMPLES = 3, 3
# A pair of classes is worth a word in the guidelines if one gets the other's label this often.
CONFUSED = 0.1
# What people differ on in spans, in words, and what the guidelines should then say.
DISPUTES = {
    "marking": ("what to mark", "what counts as a span, and what does not"),
    "edges": ("where a span starts or ends", "which words belong to a span"),
    "label": ("a span's label", "how to tell the labels apart"),
}
FAULTS = {"interval": ("score", "far off"), "spans": ("text", "marked wrongly")}
_finding = partial(Finding, "review")


def findings(stored: Stored, texts: bool) -> Iterator[Finding]:
    if len(stored.labels) > 1 and (reason := stored.why_empty(FINAL_LABELS)):
        yield _finding("There are no final labels.", "", reason)
    chances = stored.scan(REVIEW_QUEUE).sort("rank").select("probability_error").collect().to_series()
    if len(chances) and (can_tell(stored) or stored.kind == "spans"):
        yield mistakes(stored, chances, len(chances))
    if stored.kind == "spans":
        yield from _span_disputes(stored, texts)
    elif can_tell(stored):
        themes, pairs = stored.rows(DISAGREEMENT_THEMES), confused_pairs(stored)
        if themes:
            yield _themes(stored, themes, texts)
        if pairs and (len(stored.labels) > 2 or not themes):
            yield _confusions([pair[0] for pair in pairs], Urgency.BACKGROUND if themes else Urgency.ACT)
    if majority := stored.first(INFERENCE_SCORES, method="majority", metric="accuracy"):
        [final] = stored.rows(INFERENCE_SCORES, method="inferred", metric="accuracy")
        yield _on_trusted_labels(final, majority)


def mistakes(stored: Stored, expected: pl.Series, labels: int) -> Finding:
    """`expected` has the wrong labels to expect on each item, in the order of the queue."""
    noun, fault = FAULTS.get(stored.kind, ("final label", "wrong"))
    top, total = -(-len(expected) // REVIEWED_ONE_IN), float(expected.sum())
    found, blind = float(expected.head(top).sum()), total * top / len(expected)
    caveat = "That leaves out mistakes that everyone shares."
    if not (wrong := round(total)):
        action = "Spend your effort on new items."
        return _finding(f"Probably no {noun} is {fault}.", caveat, action, Urgency.ALL_CLEAR)
    caveat += " One step off counts as wrong." * (stored.kind == "ordinal")
    places = int(blind < 1)
    return _finding(
        f"About {wrong:,} of the {counted(labels, noun)} {'is' if wrong == 1 else 'are'} probably {fault}.",
        f"{caveat} The first {counted(top, 'item')} of the review queue should hold about "
        f"{decimal(found, places).removesuffix('.0')} of them, against {decimal(blind, places)} if picked at random.",
        f"Start there, with {stored.typed('review')}.",
    )


def _themes(stored: Stored, themes: list[Row], texts: bool) -> Finding:
    first = themes[0]
    inside, outside = first["agreement"], first["agreement_elsewhere"]
    gap = f"two votes match {percent(inside)} of the time, against {percent(outside)}"
    if stored.is_scale:
        gap = f"two votes lie {percent(1 - inside)} of the scale apart, against {percent(1 - outside)}"
    words = f"words such as {quoted(first['name'].split(', '))}" if texts else "certain words"
    others = quoted([each["word"] for each in themes[1:] if texts])
    also = others and f"They also split on {others}."
    return _finding(
        f"People split on texts with {words}.",
        sentences(f"On those {counted(first['items'], 'item')}, {gap} elsewhere.", also),
        "Add a rule for such texts to the guidelines, with the report's examples.",
    )


def confused_pairs(stored: Stored) -> list[list[Row]]:
    """The worst first, each as the rows of its examples."""
    if stored.kind in ("interval", "spans") or not stored.files(CONFUSIONS):
        return []
    limits = {"least_rate": CONFUSED, "pairs": MOST_PAIRS, "examples": EXAMPLES}
    rows = stored.query("report/confused_pairs", spam=list(ACCUSING_VERDICTS), **limits)
    return [list(pair) for _, pair in groupby(rows.to_dicts(), lambda row: (row["true_label"], row["label"]))]


def _confusions(pairs: list[Row], urgency: Urgency) -> Finding:
    """The rates are left to the chart, which counts every annotator."""
    worst, *others = pairs
    also = [f'"{pair["true_label"]}" with "{pair["label"]}"' for pair in others]
    return _finding(
        f'Annotators mix up "{worst["true_label"]}" and "{worst["label"]}".',
        sentences(
            f'Items that are really "{worst["true_label"]}" get the other label from over {CONFUSED:.0%} of votes.',
            f"They also mix up {listed(also)}." if also else None,
        ),
        "Say in the guidelines where the line runs, with the report's examples.",
        urgency,
    )


def disputed_spans(stored: Stored, dispute: str) -> list[Row]:
    """The marked words that split the annotators most evenly and most often."""
    split = (pl.col("votes") * (pl.col("viewers") - pl.col("votes")) / pl.col("viewers") ** 2).round(6)
    spans = stored.scan(SPAN_CANDIDATES).filter(dispute=dispute).sort(-split, *SPAN_CANDIDATES.key)
    alike = spans.group_by("text", maintain_order=True).agg(pl.all().first(), weight=split.sum().round(6))
    ranked = alike.sort(-pl.col("weight"), "text").unique("item_id", keep="first", maintain_order=True)
    return ranked.head(EXAMPLES).collect().to_dicts()


def dispute_shares(stored: Stored) -> dict[str, float]:
    """Of all the disagreements on spans."""
    exact = stored.first(SPAN_AGREEMENTS, coefficient="f1_exact", label=None)
    shares = {each: exact[f"differ_on_{each}"] for each in DISPUTES} if exact else {}
    return {each: share / sum(shares.values()) for each, share in shares.items() if share}


def _span_disputes(stored: Stored, texts: bool) -> Iterator[Finding]:
    if shares := dispute_shares(stored):
        worst = max(shares, key=shares.__getitem__)
        words = quoted([clipped(row["text"], 40) for row in disputed_spans(stored, worst) if texts])
        yield _finding(
            f"The annotators differ most on {DISPUTES[worst][0]}.",
            f"That makes {percent(shares[worst])} of their disagreements{f', as with {words}' * bool(words)}.",
            f"Have the guidelines say {DISPUTES[worst][1]}.",
        )


def _on_trusted_labels(final: Row, majority: Row) -> Finding:
    conclusion, action, urgency = {
        1: ("The final labels are right more often than the majority.", "Use them.", Urgency.ALL_CLEAR),
        0: (
            "Your trusted labels show no clear gap between the final labels and the majority.",
            "Use the final labels, which are usually the better on public data.",
            Urgency.ALL_CLEAR,
        ),
        -1: (
            "The majority matches your trusted labels more often than the final labels do.",
            "Give more trusted labels, on items picked at random, so that the final labels can learn from them.",
            Urgency.ACT,
        ),
    }[side(majority, "difference_")]
    evidence = (
        f"On {counted(majority['n'], 'trusted label')}, each hidden in its turn, the final label is right "
        f"{percent(final['value'])} of the time and the majority {percent(majority['value'])}. The gap is "
        f"{points(majority['difference'])} percentage points{interval(majority, points, 'difference_', LEAD)}."
    )
    return Finding("agreement", conclusion, evidence, action, urgency)
