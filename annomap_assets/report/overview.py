"""The datasets and models side by side, laid out like Tables 1, 2, 3 and 5 of Anand et al. 2024."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from annomap_assets.report.blocks import Block, Cell, Link, Listing, Notice, Section
from annomap_assets.report.findings.maps import HEADLINE_CORRELATION
from annomap_assets.report.html import render
from annomap_assets.report.paths import page_path
from annomap_assets.report.stored import Row, Stored, run_command
from annomap_assets.report.wording import COEFFICIENTS, NONE, counted, decimal, estimate, whole
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, DATASET_STATISTICS
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, MODEL_SCORES
from annomap_assets.store.tables.report import REPORT

# The datasets are columns, as in the paper, and this many fit a laptop's width.
DATASETS_ACROSS = 5
_SIZES: dict[str, Callable[[Row], str]] = {
    "Items": lambda row: whole(row["items"]),
    "Unique texts": lambda row: whole(row["distinct_texts"]),
    "Classes": lambda row: whole(row["classes"]),
    "Annotators": lambda row: whole(row["annotators"]),
    "Votes": lambda row: whole(row["votes"]),
    "Votes per item": lambda row: f"{row['votes_per_item_mean']:,.1f} ± {row['votes_per_item_sd']:,.1f}",
    "Votes per annotator": lambda row: (
        f"{row['votes_per_annotator_mean']:,.0f} ± {row['votes_per_annotator_sd']:,.0f}"
    ),
}


def overview_html(stored: Stored, datasets: list[str], studies: Mapping[str, list[str]]) -> str:
    """`stored` holds the rows of every dataset."""
    built = [name for name in datasets if stored.rows(DATASET_STATISTICS, dataset=name)]
    blocks: list[Block] = [
        Notice(f"{name}: not built yet, or out of date. To build it, run:", run_command(name))
        for name in datasets
        if name not in built
    ]
    links: list[list[Cell]] = [
        [Link(name, quote(page_path(Path(), name).as_posix())), whole(len(members))]
        for name, members in studies.items()
    ]
    blocks.append(Listing("Studies", "Each has a report of its own.", ["Study", "Datasets"], links))
    parts = [built[start : start + DATASETS_ACROSS] for start in range(0, len(built), DATASETS_ACROSS)]
    blocks += [_statistics(stored, part) for part in parts]
    blocks += [_correlations(stored, part, multi_gt=kind) for kind in (False, True) for part in parts]
    blocks += [_scores(stored, part) for part in parts]
    if built and not stored.models:
        blocks.append(Notice("Tables 2, 3 and 5 need a trained model. Run:", "annomap run"))
    introduction = (
        "Numbered like the tables of Anand et al. 2024, Don't Blame the Data, Blame the Model. "
        "Brackets hold 95% intervals, from resampling items."
    )
    sizes = [counted(len(built), "dataset"), counted(len(stored.models), "model")]
    sections = [Section("tables", "Datasets and models", introduction, blocks)]
    return render("page.html", title="Overview", description="", sizes=sizes, sections=sections)


def _statistics(stored: Stored, datasets: list[str]) -> Listing:
    sizes = [stored.rows(DATASET_STATISTICS, dataset=name)[0] for name in datasets]
    links: list[Cell] = [
        Link("Open", quote(page_path(Path(), name).as_posix())) if stored.rows(REPORT, dataset=name) else NONE
        for name in datasets
    ]
    rows: list[list[Cell]] = [["Report", *links]]
    rows += [[name, *map(cell, sizes)] for name, cell in _SIZES.items()]
    for key in ("alpha_nominal", "alpha_ordinal", "alpha_interval"):
        alphas = [stored.first(AGREEMENT_COEFFICIENTS, dataset=name, coefficient=key) for name in datasets]
        if any(alpha and alpha["value"] is not None for alpha in alphas):
            rows.append([COEFFICIENTS[key], *map(estimate, alphas)])
    return Listing(
        "Table 1. The datasets",
        "Means are given ± their standard deviation.",
        ["", *datasets],
        rows,
        folds=False,
    )


def _correlations(stored: Stored, datasets: list[str], *, multi_gt: bool) -> Listing:
    rows = []
    for model in (model for model, kind in stored.is_multi_gt.items() if kind == multi_gt):
        found = [
            stored.first(CORRELATION_REPORTS, dataset=name, model=model, **HEADLINE_CORRELATION)
            for name in datasets
        ]
        rows.append([model, *(estimate(row, "r") for row in found)])
        shuffled = [row["r_shuffled_annotators"] if row else None for row in found]
        if any(r is not None for r in shuffled):
            rows.append([f"{model}, annotators shuffled", *map(decimal, shuffled)])
    number, kind, grain = (3, "Multi-GT", "vote") if multi_gt else (2, "Single-GT", "item")
    return Listing(
        f"Table {number}. Confidence against agreement: {kind} models",
        f"Pearson's r, with one row per training {grain}.",
        ["", *datasets],
        rows,
        folds=False,
    )


def _scores(stored: Stored, datasets: list[str]) -> Listing:
    rows = [
        [
            f"{model}, on {level}s",
            *(
                estimate(
                    stored.first(MODEL_SCORES, dataset=name, model=model, level=level, metric="weighted_f1")
                )
                for name in datasets
            ),
        ]
        for model in stored.models
        for level in ("item", "vote")
    ]
    return Listing("Table 5. Weighted F1", "On the held-out items.", ["", *datasets], rows, folds=False)
