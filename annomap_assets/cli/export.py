"""annomap export"""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import duckdb
import polars as pl

from annomap_assets.cli.selection import only_one, require_known
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.paths import matching, side_patterns
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.store.exporting import Batches, require_suffix, write_batches
from annomap_assets.store.publishing import add_newer_columns
from annomap_assets.store.reading import open_database
from annomap_assets.store.schema import Table
from annomap_assets.store.sheets import write_sheet
from annomap_assets.store.sql import batches_of, sql_text
from annomap_assets.store.tables import all_tables

DEFAULT_TOP = 100
LABEL_STUDIO_INTERFACE = """\
<View>
  <Text name="text" value="$text"/>
  <Text name="reason" value="$reason"/>
  <Choices name="reviewed_label" toName="text" value="$choices" choice="single"/>
</View>"""


@dataclass(frozen=True)
class Export:
    database: duckdb.DuckDBPyConnection
    project: Project
    path: Path
    dataset: str | None
    model: str | None
    top: int | None
    region: str | None
    budget: int | None

    @cached_property
    def newer_tables(self) -> set[str]:
        """Those that the release which published the database did not have. Its other tables are filled out."""
        return add_newer_columns(self.database, all_tables().values())

    def one_dataset(self) -> str:
        return only_one("dataset", self.dataset, list(self.project.settings.datasets))

    def one_model(self) -> str:
        query = "select distinct model from data_maps where dataset = ? order by model"
        mapped = [row[0] for row in self.database.execute(query, [self.one_dataset()]).fetchall()]
        return only_one("model", self.model, mapped or self.project.models_of(self.one_dataset()))

    def require(self, asset: str, dataset: str | None, model: str | None = None) -> None:
        """An asset that is not current would otherwise be exported as if it were empty."""
        if asset in self.newer_tables:
            raise AnnomapError(f"{asset} is new in this version of annomap. Build it with `annomap run`.")
        parameters = {"asset": asset, "dataset": dataset, "model": model}
        absent = self.database.execute(sql_text("export/not_current"), parameters).fetchall()
        condition, values = _within(dataset, model)
        if (
            absent
            and not self.database.execute(f'from "{asset}" where {condition} limit 1', values).fetchall()
        ):
            state, reason = absent[0]
            remedy = "" if state == "skipped" else f"\nBuild it with `annomap run --asset {asset}`."
            raise AnnomapError(f"{asset} has no current rows. {reason or ''}{remedy}")

    def review_rows(self, verdict: str | None = None) -> pl.DataFrame:
        self.require("review_queue", self.one_dataset())
        return pl.concat(
            self.rows(
                "review_sheet", dataset=self.one_dataset(), top=self.top or DEFAULT_TOP, verdict=verdict
            )
        )

    def next_tasks(self) -> pl.DataFrame:
        """The items to send out, each with an annotator who has not seen it, if there is one."""
        from annomap_assets.analysis.truth.next_votes import assign

        self.require("next_votes", dataset := self.one_dataset())
        tasks = pl.concat(self.rows("next_tasks", dataset=dataset, budget=self.budget or DEFAULT_TOP))
        weights = dict(pl.concat(self.rows("suitable_annotators", dataset=dataset)).rows())
        chosen = pl.Series(assign(tasks["seen_by"].to_list(), weights), dtype=pl.String)
        return tasks.select("item_id", "text", annotator=chosen)

    def rows(self, name: str, **parameters: object) -> Batches:
        return batches_of(self.database.sql(sql_text(f"export/{name}"), params=parameters))


def _within(dataset: str | None, model: str | None) -> tuple[str, dict[str, str]]:
    chosen = {name: value for name, value in (("dataset", dataset), ("model", model)) if value}
    return " and ".join(f"{name} = ${name}" for name in chosen) or "true", chosen


def _table(export: Export, table: Table) -> None:
    export.require(table.name, export.dataset, export.model)
    condition, chosen = _within(export.dataset, export.model)
    order = ", ".join(f'"{name}"' for name in (*table.scope.value, *table.key)) or "all"
    query = f'select * from "{table.name}" where {condition} order by {order}'
    write_batches(batches_of(export.database.sql(query, params=chosen)), export.path)


def _review_sheet(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv")
    write_sheet(export.review_rows(), export.path)
    click.echo("Fill in reviewed_label, and reviewer if you like. Then add the sheet back with:")
    click.echo(f"  {_adding_back(export, str(export.path))}")
    click.echo(
        "The likely mistakes come first. For the items that need clearer guidelines, export guideline-sheet."
    )


def _guideline_sheet(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv")
    write_sheet(
        export.review_rows("honest disagreement").select("item_id", "text", "votes", "reason"), export.path
    )


def _label_studio(export: Export) -> None:
    require_suffix(export.path, ".json")
    query = "select label from classes where dataset = ? order by position"
    choices = [{"value": row[0]} for row in export.database.execute(query, [export.one_dataset()]).fetchall()]
    rows = (
        export.review_rows()
        .drop("reviewed_label", "reviewer")
        .with_columns(pl.col("text").fill_null(pl.col("item_id")))
    )
    tasks = [{"data": {**row, "choices": choices}} for row in rows.to_dicts()]
    write_text(export.path, json.dumps(tasks, ensure_ascii=False, indent=1))
    click.echo(
        f"Import it into a Label Studio project with this labelling interface:\n{LABEL_STUDIO_INTERFACE}"
    )
    click.echo(f"Then add Label Studio's JSON export back with:\n  {_adding_back(export, 'EXPORT.json')}")


def _next_tasks(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv", ".json")
    tasks, settings = export.next_tasks(), export.project.settings.datasets[export.one_dataset()]
    if export.path.suffix.lower() == ".json":
        write_text(
            export.path, json.dumps([{"data": row} for row in tasks.to_dicts()], ensure_ascii=False, indent=1)
        )
    else:
        # Under the dataset's own column names, so that the filled-in sheet is one more of its files.
        own: dict[str, list[str]] = {
            "item_id": [settings.item or ""],
            "text": settings.text,
            "annotator": settings.annotator,
            "label": settings.label,
        }
        names = {ours: theirs[0] for ours, theirs in own.items() if len(theirs) == 1 and theirs[0]}
        names = names if len(set(names.values())) == len(names) else {}
        write_sheet(tasks.with_columns(label=pl.lit(None, pl.String)).rename(names), export.path)
        click.echo("Have the labels filled in, and put the sheet among the dataset's files.")
    click.echo(f"One more vote would help on these {tasks.height:,} items.")
    if unassigned := tasks["annotator"].null_count():
        click.echo(f"Every suitable annotator has seen {unassigned:,} of them, so those need someone new.")


def _adding_back(export: Export, file: str) -> str:
    return shlex.join(["annomap", "add", file, "--name", export.one_dataset(), "--reviewed"])


def _training_set(export: Export) -> None:
    require_suffix(export.path, ".parquet", ".jsonl")
    dataset, model = export.one_dataset(), None
    export.require("consensus", dataset)
    if export.region:
        model = export.one_model()
        export.require("data_maps", dataset, model)
        query = "select count(annotator_id) from data_maps where dataset = ? and model = ?"
        if export.database.execute(query, [dataset, model]).fetchall()[0][0]:
            raise AnnomapError(f"{model} maps votes, not items. Name a Single-GT model, or export data_maps.")
    elif export.model:
        raise click.UsageError("--model chooses whose map --region refers to. Give both, or neither.")
    parameters = {"dataset": dataset, "model": model, "region": export.region}
    write_batches(export.rows("training_set", **parameters), export.path)


def _td_metrics(export: Export) -> None:
    require_suffix(export.path, ".jsonl")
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


KINDS: dict[str, tuple[Callable[[Export], None], set[str]]] = {
    "review-sheet": (_review_sheet, {"dataset", "top"}),
    "guideline-sheet": (_guideline_sheet, {"dataset", "top"}),
    "label-studio": (_label_studio, {"dataset", "top"}),
    "next-tasks": (_next_tasks, {"dataset", "budget"}),
    "training-set": (_training_set, {"dataset", "model", "region"}),
    "td-metrics": (_td_metrics, {"dataset", "model"}),
}


@click.command("export")
@click.argument("what")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--dataset", metavar="D", help="Only this dataset.")
@click.option("--model", metavar="M", help="Only this model.")
@click.option(
    "--top", type=click.IntRange(1), help=f"How much of the review queue.  [default: {DEFAULT_TOP}]"
)
@click.option(
    "--region", type=click.Choice(["easy", "ambiguous", "hard"]), help="Only this region of the map."
)
@click.option("--budget", type=click.IntRange(1), help=f"How many next tasks.  [default: {DEFAULT_TOP}]")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@click.pass_obj
def command(folder: Path, /, what: str, path: Path, overwrite: bool, **options: Any) -> None:
    """Write WHAT to FILE, in the format that its name ends in.

    \b
    WHAT is one of:
      TABLE            any table: .csv, .parquet, .jsonl or .xlsx
      review-sheet     the top of the review queue, to fill in: .xlsx or .csv
      label-studio     the same as Label Studio tasks: .json
      guideline-sheet  the items on which people honestly disagree: .xlsx or .csv
      next-tasks       where one more vote helps most: .xlsx, .csv, or .json for Label Studio
      training-set     texts with soft labels, or one region of a map: .parquet or .jsonl
      td-metrics       a map as cartography's td_metrics.jsonl
    """
    project, tables = Project.load(folder), all_tables()
    require_known("table or export", [what], [*KINDS, *sorted(tables)])
    require_known("dataset", filter(None, [options["dataset"]]), project.settings.datasets)
    require_known("model", filter(None, [options["model"]]), project.settings.models)
    write, allowed = KINDS.get(what) or (
        partial(_table, table=tables[what]),
        {each.name for each in tables[what].all_columns} & {"dataset", "model"},
    )
    for name, value in options.items():
        if value and name not in allowed:
            raise click.UsageError(f"--{name} does not apply to {what}.")
    if path.exists():
        check_replaceable(project, path, overwrite)
    with open_database(folder) as database:
        write(Export(database, project, path, **options))
    click.echo(f"Wrote {path}.")
