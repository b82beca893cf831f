"""Texts with everyone's spans aligned under them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import polars as pl

from annomap_assets.analysis.spans.marks import Span
from annomap_assets.report.blocks import MarkedLine, MarkedText
from annomap_assets.report.stored import Row
from annomap_assets.report.view import View
from annomap_assets.report.wording import clipped, listed
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.spans import FINAL_SPANS, SPAN_ANNOTATIONS
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS

LINE, COLOURS, MOST_PASSAGES = 90, 7, 12


def marked_texts(view: View, items: Sequence[str]) -> list[MarkedText]:
    def rows(table: Table) -> list[Row]:
        own = view.stored.scan(table).filter(pl.col("item_id").is_in(items))
        return own.sort(table.key).collect().to_dicts()

    texts, queue = ({row["item_id"]: row for row in rows(table)} for table in (ITEMS, REVIEW_QUEUE))
    answers: dict[str, dict[str | None, list[Span]]] = {item: {None: []} for item in items}
    for row in rows(ANNOTATIONS):
        answers[row["item_id"]][row["annotator_id"]] = []
    for row in (*rows(FINAL_SPANS), *rows(SPAN_ANNOTATIONS)):
        span = row["start_char"], row["end_char"], row["label"]
        answers[row["item_id"]][row.get("annotator_id")].append(span)
    marked = []
    for item in filter(queue.get, items):
        text, about = texts[item]["text"] or "", queue[item]
        final = answers[item].pop(None)
        people = dict(sorted((view.privacy.name(str(who)), spans) for who, spans in answers[item].items()))
        passages = [list(_lines(view, text, edges, final, people)) for edges in _passages(text)]
        # Of a long text, the passages with most different readings.
        shown = sorted(sorted(range(len(passages)), key=lambda at: -len(passages[at]))[:MOST_PASSAGES])
        heading = f"{about['rank']:,}. {clipped(text, 160)}"
        caption = f"Item {clipped(item, 80)}: {about['verdict']}. {about['reason']}"
        if len(shown) < len(passages):
            caption += f" These are the {len(shown)} most disputed of its {len(passages):,} lines."
        marked.append(MarkedText(heading, caption, [passages[at] for at in shown]))
    return marked


def _passages(text: str) -> Iterator[tuple[int, int]]:
    """Each fits a line, and ends at a space where there is one. Scripts without spaces are twice as wide."""
    start = 0
    while len(text) - start > LINE:
        space = text.rfind(" ", start + LINE // 2, start + LINE)
        yield start, (start := space + 1 if space > 0 else start + LINE // 2)
    yield start, len(text)


def _lines(
    view: View, text: str, edges: tuple[int, int], final: list[Span], people: dict[str, list[Span]]
) -> Iterator[MarkedLine]:
    """Those who marked a passage alike share a line."""

    def within(spans: list[Span]) -> tuple[Span, ...]:
        return tuple(each for each in spans[: bisect_right(spans, (edges[1],))] if each[1] > edges[0])

    def colour(label: str) -> int:
        return view.stored.labels.index(label) % COLOURS

    alike = defaultdict(list)
    for who, spans in people.items():
        alike[within(spans)].append(who)
    readings = [(listed(alike[each], 3), each) for each in sorted(alike, key=lambda each: -len(alike[each]))]
    for who, own in [("Final", within(final)), *readings]:
        cuts = sorted({*edges, *(at for span in own for at in span[:2] if edges[0] < at < edges[1])})
        pieces = []
        for start, end in pairwise(cuts):
            covering = (each for each in own if each[0] <= start < each[1])
            over = min(covering, key=lambda each: each[1] - each[0], default=None)  # The innermost shows.
            pieces.append((text[start:end], colour(over[2]) if over else None))
        yield MarkedLine(who, pieces, [(label, colour(label)) for *_, label in own])
