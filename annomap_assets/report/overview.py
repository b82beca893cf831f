"""The datasets and models side by side, laid out like Tables 1, 2, 3 and 5 of Anand et al. 2024."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path

from annomap_assets.report import html
from annomap_assets.report.blocks import Block, Cell, Cells, Link, Listing, Notice, Section
from annomap_assets.report.paths import OVERVIEW_PAGE, url_of
from annomap_assets.report.sections.paper import HEADLINE_CORRELATION
from annomap_assets.report.stored import Stored, typed
from annomap_assets.report.wording import COEFFICIENTS, NONE, counted, decimal, estimate, whole
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, DATASET_STATISTICS
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, MODEL_SCORES
from annomap_assets.store.tables.report import REPORT

Column = Iterator[tuple[str, Cell]]

# The datasets are columns, as in the paper, and this many fit a laptop's width.
DATASETS_ACROSS = 5
_COUNTS = {
    "Items": "items",
    "Unique texts": "distinct_texts",
    "Classes": "classes",
    "Annotators": "annotators",
    "Votes": "votes",
}


def overview_html(stored: Stored, datasets: list[str], studies: Mapping[str, list[str]]) -> str:
    """`stored` holds the rows of every dataset."""
    built = [name for name in datasets if stored.rows(DATASET_STATISTICS, dataset=name)]
    blocks: list[Block] = [
        Notice(f"{name} is not built yet, or out of date. Run {typed('run', '--dataset', name)}.")
        for name in datasets
        if name not in built
    ]
    links: Iterator[Cells] = (
        {"Study": _link(name, name), "Datasets": whole(len(members))} for name, members in studies.items()
    )
    blocks.append(Listing("Studies", "Each has a report of its own.", links))
    for title, (caption, cells) in _TABLES.items():
        for start in range(0, len(built), DATASETS_ACROSS):
            columns = {name: dict(cells(stored, name)) for name in built[start : start + DATASETS_ACROSS]}
            lines = dict.fromkeys(line for column in columns.values() for line in column)
            rows = (
                {"": line} | {name: each.get(line, NONE) for name, each in columns.items()} for line in lines
            )
            blocks.append(Listing(title, caption, rows, folds=False))
    if built and not stored.models:
        blocks.append(Notice("Tables 2, 3 and 5 need a trained model. Run `annomap run`."))
    introduction = (
        "Numbered like the tables of Anand et al. 2024, Don't Blame the Data, Blame the Model. "
        "Brackets hold 95% intervals, from resampling items."
    )
    sizes = [counted(len(built), "dataset"), counted(len(stored.models), "model")]
    return html.page("Overview", sizes, [Section("tables", "Datasets and models", blocks, introduction)])


def _link(text: str, name: str) -> Link:
    return Link(text, url_of(name, Path(OVERVIEW_PAGE)))


def _statistics(stored: Stored, dataset: str) -> Column:
    if stored.rows(REPORT, dataset=dataset):
        yield "Report", _link("Open", dataset)
    [sizes] = stored.rows(DATASET_STATISTICS, dataset=dataset)
    for name, column in _COUNTS.items():
        yield name, whole(sizes[column])
    for unit, form in (("item", ",.1f"), ("annotator", ",.0f")):
        mean, deviation = sizes[f"votes_per_{unit}_mean"], sizes[f"votes_per_{unit}_sd"]
        yield f"Votes per {unit}", f"{mean:{form}} ± {deviation:{form}}"
    for key in ("alpha_nominal", "alpha_ordinal", "alpha_interval"):
        alpha = stored.first(AGREEMENT_COEFFICIENTS, dataset=dataset, coefficient=key)
        if alpha and alpha["value"] is not None:
            yield COEFFICIENTS[key], estimate(alpha)


def _correlations(stored: Stored, dataset: str, *, multi_gt: bool) -> Column:
    for model in (model for model, kind in stored.is_multi_gt.items() if kind == multi_gt):
        row = stored.first(CORRELATION_REPORTS, dataset=dataset, model=model, **HEADLINE_CORRELATION)
        yield model, estimate(row, "r")
        if row and row["r_shuffled_annotators"] is not None:
            yield f"{model}, annotators shuffled", decimal(row["r_shuffled_annotators"])


def _scores(stored: Stored, dataset: str) -> Column:
    for model, level in product(stored.models, ("item", "vote")):
        row = stored.first(MODEL_SCORES, dataset=dataset, model=model, level=level, metric="weighted_f1")
        yield f"{model}, on {level}s", estimate(row)


_TABLES: dict[str, tuple[str, Callable[[Stored, str], Column]]] = {
    "Table 1. The datasets": ("Means are given ± their standard deviation.", _statistics),
    "Table 2. Confidence against agreement: Single-GT models": (
        "Pearson's r, with one row per training item.",
        partial(_correlations, multi_gt=False),
    ),
    "Table 3. Confidence against agreement: Multi-GT models": (
        "Pearson's r, with one row per training vote.",
        partial(_correlations, multi_gt=True),
    ),
    "Table 5. Weighted F1": ("On the held-out items.", _scores),
}
