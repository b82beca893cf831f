"""The data maps, and how good the models behind them are."""

from collections.abc import Iterator
from functools import partial

from annomap_assets.report.blocks import Block, Explorer, Figure, Listing, Notice, Section
from annomap_assets.report.charts.points import data_map
from annomap_assets.report.sections import paper, spans
from annomap_assets.report.stored import Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import NONE, counted, decimal, estimate, listed, percent
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, DATA_MAPS, MAP_STABILITY, MODEL_SCORES
from annomap_assets.store.tables.spans import SPAN_MAPS

# More dots than this hide each other, and make a PDF that is slow to open.
FIGURE_DOTS = 10_000
_INTRODUCTION = (
    "A small model was trained on your labels, and each dot is one label. The higher a dot, the more the model "
    "believed it during training (confidence). The further right, the more it changed its mind (variability). "
    "Labels under 0.5 were hard to learn: they are wrong, disputed or unusual."
)


def section(view: View) -> Section:
    stored = view.stored
    if stored.kind == "spans":
        if drawn := list(spans.maps(view)):
            return Section("map", "Data map", [*_unbuilt(stored), *drawn], _INTRODUCTION)
        return Section("map", "", _unbuilt(stored))
    blocks: list[Block] = [*_unbuilt(stored), *_limits(view), Explorer()]
    if not stored.models:
        return Section("items", "The items", blocks, "Search the items, and choose one to see its votes.")
    blocks += paper.box_figures(stored, "figure_2", "figure_6")
    for model in stored.models:
        if row := stored.first(CORRELATION_REPORTS, model=model, **paper.HEADLINE_CORRELATION):
            blocks.append(Notice(paper.relation(model, row)))
    return Section("map", "Data map", blocks, _INTRODUCTION)


def model_blocks(view: View) -> Iterator[Block]:
    if view.stored.kind == "spans":
        yield from spans.hardest(view)
    else:
        yield from (_models(view), _stability(view.stored), *paper.blocks(view))


def figures(view: View) -> Iterator[Figure]:
    """For the files alone: the page has the interactive map in their place."""
    for model, is_multi_gt in view.stored.is_multi_gt.items():
        extent = view.extents[model]
        if rows := view.stored.query("report/figure_dots", model=model, most=FIGURE_DOTS).to_dicts():
            size = counted(extent["trained"], "training vote" if is_multi_gt else "training item")
            sample = f"a random sample of {len(rows):,} of " if len(rows) < extent["trained"] else ""
            note = f"{view.stored.dataset}, model {model}: {sample}{size}"
            chart = data_map(rows, extent["ambiguous_from"], note)
            yield Figure(f"figure-1-data-map-{model}", "Data map", note, chart, DATA_MAPS, model)


def _unbuilt(stored: Stored) -> Iterator[Notice]:
    table = SPAN_MAPS if stored.kind == "spans" else DATA_MAPS
    untrained = [model for model in stored.declared_models if not stored.files(table, model)]
    reasons = (stored.why_empty(table, model) for model in stored.declared_models)
    for reason in dict.fromkeys(filter(None, reasons)):
        yield Notice(f"A data map is missing. {reason}")
    if not stored.files(REVIEW_QUEUE):
        yield Notice(f"The analysis is not built yet, or out of date. Run {stored.typed('run')}.")
    elif untrained:
        remedy = f"To train, run {stored.typed('run')}."
        yield Notice(f"There is no current map from {listed(untrained)} yet. {remedy}")


def _limits(view: View) -> Iterator[Notice]:
    if view.is_sample:
        yield Notice(
            f"To stay small, this page holds a sample: {view.items.height:,} of the {view.statistics['items']:,} "
            "items. They are the top of the review queue, and others at random. Lists and search cover the sample, "
            "and statistics all the data."
        )
    if not view.privacy.texts:
        yield Notice("Texts and ids are left out. An item's number is its rank in the review queue.")


def _models(view: View) -> Listing:
    rows = []
    for model, is_multi_gt in view.stored.is_multi_gt.items():
        extent = view.extents[model]
        score = partial(view.stored.first, MODEL_SCORES, model=model, metric="weighted_f1")
        shares = (percent(extent[each] / extent["trained"]) for each in ("easy", "ambiguous", "hard"))
        rows.append(
            {
                "Model": model,
                "Learns": "each vote" if is_multi_gt else "one label per item",
                "Easy, ambiguous, hard": ", ".join(shares) if extent["trained"] else NONE,
                **{f"F1 on {level}s": estimate(score(level=level)) for level in ("item", "vote")},
            }
        )
    caption = "Weighted F1 scores its predictions on items that it was not trained on, and 1 is perfect."
    return Listing("The models", f"{caption} Brackets hold 95% intervals.", rows)


def _stability(stored: Stored) -> Listing:
    rows = (
        {
            "Model": row["model"],
            "Seed": str(row["seed"]),
            "Measure": row["measure"],
            "Spearman's r": estimate(row, "r"),
            "Mean absolute difference": decimal(row["mean_difference"], 3),
        }
        for model in stored.models
        for row in stored.rows(MAP_STABILITY, model=model)
    )
    caption = "The model was trained again from another random start. An r near 1 means the same map."
    return Listing("Does the map repeat?", caption, rows)
