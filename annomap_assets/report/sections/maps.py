"""The data maps, and how good the models behind them are."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Explorer, Figure, Listing, Notice, Section
from annomap_assets.report.charts.points import data_map
from annomap_assets.report.findings.maps import HEADLINE_CORRELATION
from annomap_assets.report.stored import Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import NONE, counted, decimal, estimate, listed, percent
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, DATA_MAPS, MAP_STABILITY, MODEL_SCORES

# More dots than this hide each other, and make a PDF that is slow to open.
FIGURE_DOTS = 10_000


def section(view: View) -> Section:
    stored = view.stored
    blocks = [*_unmapped(stored), Explorer(_note(view)), _models(view), _stability(stored)]
    if not stored.models:
        return Section("items", "The items", "Search the items, and choose one to see its votes.", blocks)
    return Section(
        "map",
        "Data map",
        "A small model was trained on your labels, and each dot is one label. The higher a dot, the more the "
        "model believed that label during training (confidence). The further right, the more it changed its mind "
        "(variability). Labels at the top left were easy, and the third that moved most are ambiguous. Labels "
        "under 0.5 were hard: they are wrong, disputed or unusual, so read those first.",
        blocks,
    )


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


def _unmapped(stored: Stored) -> Iterator[Block]:
    unbuilt = []
    for model in stored.declared_models:
        if reason := stored.why_empty(DATA_MAPS, model):
            yield Notice(f"Model {model} has no map. {reason}")
        elif model not in stored.models:
            unbuilt.append(model)
    if unbuilt:
        yield Notice(f"There is no current map from {listed(unbuilt)} yet. To train, run:", stored.command())
    if not stored.declared_models:
        yield Notice("This dataset has no model. To train one, run:", stored.command("--model", "quick"))


def _note(view: View) -> str:
    sentences = []
    if view.is_sample:
        sentences.append(
            f"To stay small, this page holds a sample: {view.items.height:,} of the "
            f"{view.statistics['items']:,} items. They are the top of the review queue, if it is "
            "built, and others at random. Lists and search cover the sample, and statistics all the data."
        )
    if not view.privacy.texts:
        sentences.append("Texts and ids are left out. An item's number is its rank in the review queue.")
    return " ".join(sentences)


def _models(view: View) -> Listing:
    rows = []
    for model, is_multi_gt in view.stored.is_multi_gt.items():
        extent, first = view.extents[model], view.stored.first
        r = first(CORRELATION_REPORTS, model=model, **HEADLINE_CORRELATION)
        scores = (
            first(MODEL_SCORES, model=model, level=each, metric="weighted_f1") for each in ("item", "vote")
        )
        shares = (percent(extent[each] / extent["trained"]) for each in ("easy", "ambiguous", "hard"))
        regions = ", ".join(shares) if extent["trained"] else NONE
        learns = "each vote" if is_multi_gt else "one label per item"
        rows.append([model, learns, regions, estimate(r, "r"), *map(estimate, scores)])
    return Listing(
        "The models",
        "r says how closely a model's confidence follows the annotators' agreement, from 0 (not at all) to 1. "
        "Weighted F1 scores its predictions on items that it was not trained on, and 1 is perfect. Here and "
        "throughout, brackets hold 95% intervals: the range in which the true figure probably lies.",
        ["Model", "Learns", "Easy, ambiguous, hard", "r", "F1 on items", "F1 on votes"],
        rows,
    )


def _stability(stored: Stored) -> Listing:
    return Listing(
        "Does the map repeat?",
        "The model was trained again from another random start. An r near 1 means the same map.",
        ["Model", "Seed", "Measure", "Spearman's r", "Mean absolute difference"],
        [
            [model, str(row["seed"]), row["measure"], estimate(row, "r"), decimal(row["mean_difference"], 3)]
            for model in stored.models
            for row in stored.rows(MAP_STABILITY, model=model)
        ],
    )
