"""A project's tables, findings and charts, as Python objects."""

import html
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import polars as pl

from annomap_assets.errors import AnnomapError, only_one, require_known
from annomap_assets.library.building import build, select_tasks, update_here, with_new_datasets
from annomap_assets.library.ids import with_own_ids
from annomap_assets.library.keywords import naming_keywords, with_keyword_hint
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.freshness import database_for, notices
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.steps.cache.task import Task, partitions_of
from annomap_assets.steps.context import Context
from annomap_assets.steps.pipeline import MAKERS
from annomap_assets.steps.report import page_of, report
from annomap_assets.steps.step import Step
from annomap_assets.steps.studies import overview, study_page
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition, Scope, Table
from annomap_assets.store.tables.operations import STATUS
from annomap_assets.store.tables.report import FINDINGS, OVERVIEW, REPORT
from annomap_assets.store.tables.studies import STUDY_REPORTS

if TYPE_CHECKING:
    from annomap_assets.report.blocks import Figure
    from annomap_assets.report.charts.style import Chart

PAGES = (REPORT, STUDY_REPORTS, OVERVIEW)


class Result:
    """What `analyze` and `open` return. Iterating over it gives the names of the tables."""

    def __init__(self, project: Project, *, builds: bool, trains: bool) -> None:
        self._project, self._builds, self._trains = project, builds, trains
        self._drawn: tuple[object, list[Figure]] = None, []
        # The pages are files of a project, which `report` writes in their place.
        self._tables = {table.name: table for table in MAKERS if not builds or table not in PAGES}

    def __iter__(self) -> Iterator[str]:
        return iter(sorted([*self._tables, STATUS.name]))

    def __getitem__(self, table: str) -> pl.DataFrame:
        """The table of that name. One that does not apply to these votes is empty, and a warning says why."""
        require_known("table", [table], list(self))
        if table == STATUS.name:
            return self.sql("from status")
        self._reload()
        wanted = self._tables[table]
        self._build([wanted])
        partitions = partitions_of(self._project, wanted.scope, Partition())
        state = self._state([table])
        files = state.catalog.current(wanted, partitions)
        if not files:
            raise AnnomapError(
                f"{table} is not built, or is out of date. Build it with `annomap run --asset {table}`."
            )
        if not any(file.record.rows for file in files):
            made = files[0].record.provenance
            if reason := made.left_empty.get(table, made.skipped):
                reason = with_keyword_hint(reason) if self._builds else reason
                warnings.warn(f"{table} is empty. {reason}", stacklevel=2)
        return self._with_own_ids(scan_table(wanted, [file.path for file in files]).collect())

    def sql(self, query: str) -> pl.DataFrame:
        """The rows of a read-only DuckDB query over the tables."""
        try:
            if self._builds:
                words = (query.encode()[start:].decode().lower() for start, _ in duckdb.tokenize(query))
                named = {name for rest in words for name in self._tables if _starts_with(rest, name)}
                self._update(self._project, (self._tables[name] for name in named))
            with database_for(self._project.folder, query) as (connection, outdated):
                for notice in () if self._builds else outdated:
                    warnings.warn(notice, stacklevel=2)
                rows = connection.sql(query)
                return (
                    pl.DataFrame()
                    if rows is None
                    else self._with_own_ids(pl.DataFrame(rows.to_arrow_table()))
                )
        except duckdb.Error as error:
            raise AnnomapError(str(error)) from None

    def report(self, path: str | os.PathLike[str], dataset: str | None = None) -> Path:
        """Writes the report as one HTML file. `dataset` chooses among several, or one question of a study."""
        settings = self._project.settings
        tops = list(dict.fromkeys(settings.names_of(name)[0] for name in settings.datasets))
        if study := settings.studies.get(name := self._chosen(dataset, tops)):
            page = study_page(self._context(overview, Partition()), name, settings.report).html(
                study.description
            )
        else:
            page = page_of(self._context(report, Partition(name)), settings.report).html()
        write_text(target := Path(path).expanduser().absolute(), page)
        return target

    def export(
        self,
        what: str,
        path: str | os.PathLike[str],
        *,
        dataset: str | None = None,
        model: str | None = None,
        top: int | None = None,
        region: str | None = None,
        budget: int | None = None,
        overwrite: bool = False,
    ) -> Path:
        """Writes what `annomap export` would, such as "training-set" or "review-sheet", from up-to-date tables."""
        from annomap_assets.library.exports.kinds import export  # Its charts take half a second to import.

        options: dict[str, Any] = {
            "dataset": dataset,
            "model": model,
            "top": top,
            "region": region,
            "budget": budget,
        }
        for name in ("top", "budget"):
            if not (options[name] is None or (isinstance(count := options[name], int) and count > 0)):
                raise AnnomapError(f"{name}= must be a whole number above zero.")

        if not self._builds:
            self._project = with_new_datasets(Project.load(self._project.folder))

        target, update = Path(path).expanduser().absolute(), self._update if self._builds else update_here
        with naming_keywords():
            export(self._project, what, target, update=update, overwrite=overwrite, **options)
        return target

    def charts(self, dataset: str | None = None) -> dict[str, str]:
        """The name and the title of each of the report's charts."""
        return {name: figure.title for name, figure in self._figures(dataset).items()}

    def chart(self, name: str, dataset: str | None = None) -> "Chart":
        """One of the report's charts, as an Altair object."""
        figures = self._figures(dataset)
        require_known("chart", [name], figures)
        return figures[name].chart

    def __repr__(self) -> str:
        return f"<annomap.Result for {', '.join(self._project.settings.datasets)}>"

    def _repr_html_(self) -> str:
        parts = []
        for (dataset,), rows in self[FINDINGS.name].group_by("dataset", maintain_order=True):
            found = "".join(
                f"<li>{html.escape(sentence)}</li>" for sentence in rows.sort("position")["sentence"]
            )
            parts.append(f"<h3>What was found in {html.escape(str(dataset))}</h3><ul>{found}</ul>")
        # Notebooks would typeset what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _reload(self) -> None:
        """An open project's settings may have changed since it was opened."""
        if not self._builds:
            self._project = Project.load(self._project.folder)

    def _state(self, tables: list[str] | None) -> ProjectState:
        state = ProjectState(self._project)
        for notice in () if self._builds else notices(state, tables, built_only=True):
            warnings.warn(notice, stacklevel=3)
        return state

    def _with_own_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        return with_own_ids(rows, self._project) if self._builds else rows

    def _chosen(self, dataset: str | None, among: list[str]) -> str:
        with naming_keywords():
            name = only_one("dataset", dataset, among)
        require_known("dataset", [name], [*among, *self._project.settings.datasets])
        return name

    def _figures(self, dataset: str | None) -> "dict[str, Figure]":
        settings = self._project.settings
        ctx = self._context(report, Partition(self._chosen(dataset, list(settings.datasets))))
        inputs = [(file.key, file.record.digest) for files in ctx.inputs.values() for file in files]
        if self._drawn[0] != inputs:
            self._drawn = inputs, page_of(ctx, settings.report).figures()
        return {
            f"{figure.stem}-{figure.model}"
            if figure.model and figure.model not in figure.stem
            else figure.stem: figure
            for figure in self._drawn[1]
        }

    def _context(self, page: Step, partition: Partition) -> Context:
        self._reload()
        task = Task(page, partition)
        self._build(filter(self._is_read, task.used(self._project, page.inputs)))
        state = self._state(None)
        if lacking := state.lacking(task):
            raise AnnomapError(f"{lacking[0]} is not built, or is out of date. Build it with `annomap run`.")
        return task.context(self._project, state.catalog)

    def _is_read(self, table: Table) -> bool:
        return table.name in self._tables and (self._trains or table.scope is not Scope.MODEL)

    def _build(self, tables: Iterable[Table]) -> None:
        """With all that they would read in a whole run. Models count from when one is asked for."""
        if not self._builds:
            return
        if not (tables := list(tables)):
            return
        self._trains |= any(task.partition.model for task in select_tasks(self._project, tables=tables))
        tasks = select_tasks(
            self._project, tables=tables, also=lambda task: self._trains or not task.partition.model
        )
        build(replace(self._project, will_train=self._trains), tasks)

    def _update(self, project: Project, tables: Iterable[Table], *_: object, **__: object) -> None:
        self._build(tables)
        publish_project(project)


def _starts_with(query: str, table: str) -> bool:
    rest = query.removeprefix('"')
    return rest.startswith(table) and not rest[len(table) : len(table) + 1].replace("_", "a").isalnum()
