"""Each kind of export, what it needs, and the checks before anything is written."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from annomap_assets.errors import AnnomapError, only_one, require_known
from annomap_assets.ingest.paths import matching, side_patterns
from annomap_assets.library.building import Update
from annomap_assets.library.exports import sheets
from annomap_assets.library.exports.card import CARD_TABLES, dataset_card
from annomap_assets.library.exports.feedback import feedback
from annomap_assets.library.exports.request import Export
from annomap_assets.library.exports.spans import SPAN_FORMATS
from annomap_assets.library.exports.training_set import training_set
from annomap_assets.project.folder import Project
from annomap_assets.store.exporting import WRITERS, require_suffix, write_batches
from annomap_assets.store.reading import open_database
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import batches_of
from annomap_assets.store.tables import all_tables

REGIONS = ("easy", "ambiguous", "hard")


def _table(export: Export, table: Table) -> None:
    export.require(table.name, export.dataset, export.model)
    condition, chosen = export.within(export.dataset, export.model)
    order = ", ".join(f'"{name}"' for name in (*table.scope.columns, *table.key)) or "all"
    query = f'select * from "{table.name}" where {condition} order by {order}'
    write_batches(batches_of(export.database.sql(query, params=chosen)), export.path)


def _td_metrics(export: Export) -> None:
    parameters = {"dataset": export.one_dataset(), "model": export.one_model()}
    export.require("data_maps", **parameters)
    write_batches(export.rows("td_metrics", **parameters), export.path)


def check_replaceable(project: Project, path: Path, overwrite: bool) -> None:
    """Votes and reviews are read from their files on every run, so those are the only copy."""
    for name, settings in project.settings.datasets.items():
        patterns = [*settings.files, *side_patterns(settings)]
        if any(path.samefile(each) for pattern in patterns for each in matching(project.folder, pattern)):
            raise AnnomapError(
                f"The dataset {name} is read from {path}, and would lose what is in it. Choose another name."
            )
    if not overwrite:
        raise AnnomapError(
            f"{path} exists, and may hold someone's work. Choose another name, or pass --overwrite."
        )


class _Kind(NamedTuple):
    write: Callable[[Export], None]
    suffixes: tuple[str, ...]
    """None for a folder."""
    options: set[str]
    tables: list[str]


_SHEETS = ".xlsx", ".csv"
KINDS = {
    "review-sheet": _Kind(sheets.review_sheet, _SHEETS, {"dataset", "top"}, ["review_queue"]),
    "guideline-sheet": _Kind(sheets.guideline_sheet, _SHEETS, {"dataset", "top"}, ["review_queue"]),
    "label-studio": _Kind(sheets.label_studio, (".json",), {"dataset", "top"}, ["review_queue"]),
    "next-tasks": _Kind(
        sheets.next_tasks,
        (*_SHEETS, ".json"),
        {"dataset", "budget"},
        ["next_votes", "annotator_reports", "rater_scales"],
    ),
    "training-set": _Kind(
        training_set, (*WRITERS, *SPAN_FORMATS), {"dataset", "model", "region"}, ["final_labels"]
    ),
    "dataset-card": _Kind(dataset_card, (".md",), {"dataset"}, CARD_TABLES),
    "feedback": _Kind(feedback, (), {"dataset"}, ["final_labels"]),
    "td-metrics": _Kind(_td_metrics, (".jsonl",), {"dataset", "model"}, ["data_maps"]),
}


def export(
    project: Project,
    what: str,
    path: Path,
    *,
    update: Update,
    say: Callable[[str], None] = lambda _: None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """`update` brings tables up to date and publishes them, so that nothing old is written."""
    tables, options = all_tables(), dict.fromkeys(("dataset", "model", "top", "region", "budget")) | options
    require_known("table or export", [what], [*KINDS, *sorted(tables)])
    require_known("dataset", filter(None, [options["dataset"]]), project.settings.names)
    require_known("model", filter(None, [options["model"]]), project.settings.models)
    require_known("region", filter(None, [options["region"]]), REGIONS)
    kind = KINDS.get(what) or _Kind(
        partial(_table, table=tables[what]),
        (*WRITERS,),
        {each.name for each in tables[what].all_columns} & {"dataset", "model"},
        [what],
    )
    for name, value in options.items():
        if value and name not in kind.options:
            raise AnnomapError(f"--{name} does not apply to {what}.")
    if kind.suffixes:
        require_suffix(path, *kind.suffixes)
    if path.exists() and path.is_dir() == bool(kind.suffixes):
        raise AnnomapError(f"{path} is a {'folder' if kind.suffixes else 'file'}. Choose another name.")
    if what in KINDS:
        only_one("dataset", options["dataset"], list(project.settings.tables))
    if path.is_file() or any(path.glob("*")):
        check_replaceable(project, path, overwrite)
    needed = [*kind.tables, *["data_maps"] * bool(options["region"])]
    update(project, [tables[name] for name in needed], options["dataset"], options["model"])
    with open_database(project.folder) as database:
        kind.write(Export(database, project, path, say=say, **options))
