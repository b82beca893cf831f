"""What only a page about spans has."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.analysis import bootstrap
from annomap_assets.analysis.maps.correlations import Variable, spearman
from annomap_assets.report.aligned import marked_texts
from annomap_assets.report.blocks import Block, Figure, Listing, MarkedTexts
from annomap_assets.report.charts.points import data_map
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.review import DISPUTES, dispute_shares, disputed_spans
from annomap_assets.report.sections.paper import relation
from annomap_assets.report.stored import Row
from annomap_assets.report.view import View
from annomap_assets.report.wording import capital, clipped, counted, decimal, interval, percent, whole
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.spans import SPAN_CANDIDATES, SPAN_COMPARISONS, SPAN_MAPS

QUEUE_HEAD, MOST_DOTS, MOST_HARD = 200, 5_000, 20


def disputes(view: View) -> Iterator[Block]:
    shares = dispute_shares(view.stored)
    if marks := [Mark(capital(DISPUTES[each][0]), share, percent(share)) for each, share in shares.items()]:
        chart = bars(marks, "Share of the disagreements", axis=".0%")
        yield Figure("disagreements", "What they differ on", "", chart)
    if view.privacy.texts:
        for each, (what, _) in DISPUTES.items():
            items = [row["item_id"] for row in disputed_spans(view.stored, each)]
            yield MarkedTexts(f"Examples of differing on {what}", marked_texts(view, items))
        first = view.stored.scan(REVIEW_QUEUE).sort("rank").head(QUEUE_HEAD).collect()["item_id"].to_list()
        title = f"The first {counted(len(first), 'text')} of the review queue"
        yield MarkedTexts(title, marked_texts(view, first))


def comparisons(view: View) -> Listing:
    pairs = sorted(view.stored.rows(SPAN_COMPARISONS), key=lambda row: (row["labeller"], -row["items"]))
    rows = (
        {
            "Machine": row["labeller"],
            "Annotator": view.privacy.name(row["annotator_id"]),
            "Texts": whole(row["items"]),
            "With each other": decimal(row["f1_together"]),
            "Machine with the rest": decimal(row["labeller_f1"]),
            "Annotator with the rest": decimal(row["annotator_f1"]),
            "Difference": decimal(row["difference"]) + interval(row, prefix="difference_"),
        }
        for row in pairs
    )
    caption = "A machine has no say in the final spans, so here both are scored against the other annotators, by F1."
    return Listing("Beside each annotator", caption, rows)


def _by_model(view: View) -> Iterator[tuple[str, pl.DataFrame]]:
    texts = view.stored.scan(SPAN_CANDIDATES).select(*SPAN_MAPS.key, "text")
    spans = view.stored.scan(SPAN_MAPS).join(texts, on=SPAN_MAPS.key).sort("model", *SPAN_MAPS.key).collect()
    return ((str(model), own) for (model,), own in spans.group_by("model", maintain_order=True))


def maps(view: View) -> Iterator[Figure]:
    for model, spans in _by_model(view):
        dots = spans.sample(min(spans.height, MOST_DOTS), seed=0)
        dots = dots.select("confidence", "variability", final_probability=pl.col("probabilities").list.last())
        note = f"{dots.height:,} of " * (dots.height < spans.height) + counted(spans.height, "span")
        chart = data_map(dots.to_dicts(), None, note)
        yield Figure(f"span-map-{model}", f"The data map of {model}", "", chart, model=model)
        bands = spans.drop_nulls("agreement").group_by(band=(pl.col("agreement") * 4).ceil().clip(1))
        marks = [
            Mark(f"Marked by up to {percent(band / 4)} ({count:,})", mean, decimal(mean))
            for band, count, mean in bands.agg(pl.len(), pl.mean("confidence")).sort("band").rows()
        ]
        if marks:
            caption = relation(model, _rank_correlation(spans.drop_nulls("agreement")))
            chart = bars(marks, "Mean confidence", axis="~f", top=1)
            title = f"Confidence by agreement: {model}"
            yield Figure(f"confidence-by-agreement-{model}", title, caption, chart, model=model)


def _rank_correlation(spans: pl.DataFrame) -> Row:
    """Spearman's, between confidence and agreement. Its interval resamples texts."""
    boot = bootstrap.Bootstrap(spans["item_id"].hash().to_numpy())
    r = spearman(Variable(boot, spans["confidence"]), Variable(boot, spans["agreement"]))
    return bootstrap.interval(r, "r")


def hardest(view: View) -> Iterator[Listing]:
    for model, spans in _by_model(view) if view.privacy.texts else ():
        marked = spans.filter(pl.col("agreement").fill_null(1) >= 0.5).sort("confidence", maintain_order=True)
        rows = (
            {
                "Span": clipped(row["text"], 200),
                "Label": row["label"],
                "Confidence": decimal(row["confidence"]),
                "Marked by": percent(row["agreement"]),
                "Item": clipped(row["item_id"], 80),
            }
            for row in marked.head(MOST_HARD).to_dicts()
        )
        yield Listing(f"What most marked, and {model} finds hardest", "", rows)
