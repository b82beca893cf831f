"""Datasets that come from a live Label Studio project."""

from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError, only_one, require_known
from annomap_assets.label_studio.mirror import Mirror, mirrors
from annomap_assets.library.exports.request import Export
from annomap_assets.library.exports.review_rows import review_rows
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.truth import final_labels
from annomap_assets.store.reading import open_database
from annomap_assets.store.schema import Partition


def live_projects(project: Project, datasets: tuple[str, ...]) -> list[Mirror]:
    require_known("dataset", datasets, project.settings.tables)
    if not (found := mirrors(project, datasets)):
        raise AnnomapError(
            f"{' and '.join(datasets) or 'This project'} has no live Label Studio project.\n"
            "Add one with `annomap add https://HOST/projects/7 --name NAME`, or use `annomap export` for a file."
        )
    return found


def push(project: Project, what: str, dataset: str | None, budget: int) -> tuple[str, int, int]:
    """Gives the live project's address, how many tasks were sent, and how many were there already."""
    chosen = live_projects(project, (dataset,) if dataset else ())
    dataset = only_one("dataset", dataset, [each.name for each in chosen])
    if dataset in project.settings.studies:
        raise AnnomapError(
            f"{dataset} is a study of several questions, which cannot be pushed.\n"
            "Write its tasks with `annomap export label-studio`, and import those."
        )
    if not ProjectState(project)[Task(final_labels, Partition(dataset))].is_settled:
        raise AnnomapError(
            f"The results of {dataset} are out of date. Run `annomap run` first, so that nothing is sent twice."
        )
    with open_database(project.folder) as database:
        export = Export(database, project, Path(), dataset, None, budget, None, budget)
        if what == "review-queue":
            unsettled = review_rows(export).filter(pl.col("verdict") != "settled")
            items = unsettled.select("item_id", "text", "reason")
        else:
            items = export.next_tasks().with_columns(
                pl.format("Suggested annotator: {}", "annotator").alias("annotator")
            )
    sent = chosen[0].push("review" if what == "review-queue" else "vote", items)
    return chosen[0].server.address, sent, items.height - sent
