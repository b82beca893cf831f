"""annomap export"""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import click
import duckdb
import polars as pl

from annomap_assets.cli.selection import only_one, require_known
from annomap_assets.cli.study_sheet import study_sheet
from annomap_assets.cli.task_sheet import can_be_read_back, own_sheet
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.paths import matching, side_patterns
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.project.studies import Member
from annomap_assets.report.wording import counted
from annomap_assets.store.exporting import Batches, require_suffix, write_batches
from annomap_assets.store.publishing import add_newer_columns
from annomap_assets.store.reading import open_database
from annomap_assets.store.schema import Table
from annomap_assets.store.sheets import as_csv_cells, write_sheet
from annomap_assets.store.sql import batches_of, sql_text
from annomap_assets.store.tables import all_tables

DEFAULT_TOP = 100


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
        return only_one("dataset", None, self.project.settings.datasets_in(self.one_name()))

    def one_name(self) -> str:
        """A dataset, or a study or question that stands for several."""
        return only_one("dataset", self.dataset, list(self.project.settings.tables))

    def members(self) -> dict[str, Member]:
        """What a reviewer answers: a tag goes with the other tags of its question."""
        chosen = self.project.settings.members_of(self.one_name()).values()
        questions = dict.fromkeys(member.question_name for member in chosen)
        return {name: each for q in questions for name, each in self.project.settings.members_of(q).items()}

    def within(self, dataset: str | None, model: str | None) -> tuple[str, dict[str, object]]:
        """A condition on the rows, and its parameters."""
        settings = self.project.settings
        inside = [name for each in settings.datasets_in(dataset or "") for name in settings.names_of(each)]
        names = [name for name in inside if name.startswith(dataset or "") or name in settings.datasets]
        chosen: dict[str, object] = {
            name: value for name, value in (("dataset", names), ("model", [model] * bool(model))) if value
        }
        return " and ".join(f"list_contains(${name}, {name})" for name in chosen) or "true", chosen

    def one_model(self) -> str:
        query = "select distinct model from data_maps where dataset = ? order by model"
        mapped = [row[0] for row in self.database.execute(query, [self.one_dataset()]).fetchall()]
        return only_one("model", self.model, mapped or self.project.models_of(self.one_dataset()))

    def require(self, asset: str, dataset: str | None, model: str | None = None) -> None:
        """An asset that is not current would otherwise be exported as if it were empty."""
        if asset in self.newer_tables:
            raise AnnomapError(f"{asset} is new in this version of annomap. Build it with `annomap run`.")
        datasets = self.project.settings.datasets_in(dataset) if dataset else None
        parameters = {"asset": asset, "datasets": datasets, "model": model}
        absent = self.database.execute(sql_text("export/not_current"), parameters).fetchall()
        condition, values = self.within(dataset, model)
        if (
            absent
            and not self.database.execute(f'from "{asset}" where {condition} limit 1', values).fetchall()
        ):
            state, reason = absent[0]
            remedy = "" if state == "skipped" else f"\nBuild it with `annomap run --asset {asset}`."
            raise AnnomapError(f"{asset} has no current rows. {reason or ''}{remedy}")

    def review_rows(self, dataset: str, verdict: str | None = None) -> pl.DataFrame:
        self.require("review_queue", dataset)
        top = self.top or DEFAULT_TOP
        return pl.concat(self.rows("review_sheet", dataset=dataset, top=top, verdict=verdict, items=None))

    def review_sheet(self) -> pl.DataFrame:
        if not (members := self.members()):
            return self.review_rows(self.one_dataset())
        for name in members:
            self.require("review_queue", name)
        return study_sheet(self.database, members, self.top or DEFAULT_TOP)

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


def _table(export: Export, table: Table) -> None:
    export.require(table.name, export.dataset, export.model)
    condition, chosen = export.within(export.dataset, export.model)
    order = ", ".join(f'"{name}"' for name in (*table.scope.value, *table.key)) or "all"
    query = f'select * from "{table.name}" where {condition} order by {order}'
    write_batches(batches_of(export.database.sql(query, params=chosen)), export.path)


def _review_sheet(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv")
    write_sheet(export.review_sheet(), export.path)
    members = export.members().values()
    if any(member.tags or member.tag for member in members):
        click.echo('For tags, list all that apply, parted by ";", or write "none".')
    columns = 'the "reviewed" columns that you can judge' if members else "reviewed_label"
    click.echo(f"Fill in {columns}, and reviewer if you like. Then add the sheet back with:")
    click.echo(f"  {_adding_back(export, str(export.path))}")
    click.echo(
        "The likely mistakes come first. For the items that need clearer guidelines, export guideline-sheet."
    )


def _guideline_sheet(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv")
    datasets = export.project.settings.datasets_in(export.one_name())
    rows = pl.concat(
        export.review_rows(each, "honest disagreement").with_columns(dataset=pl.lit(each))
        for each in datasets
    )
    write_sheet(
        rows.select(*["dataset"] * (len(datasets) > 1), "item_id", "text", "votes", "reason"), export.path
    )


def _label_studio(export: Export) -> None:
    require_suffix(export.path, ".json")
    members = export.members()
    asked = {each.review_column: name for name, each in members.items()} or {
        "reviewed_label": export.one_dataset()
    }
    query = "select label from classes where dataset = ? order by position"
    choices, controls = {}, [f'<Text name="reason" value="${"check" if members else "reason"}"/>']
    for at, (column, dataset) in enumerate(asked.items()):
        settings, key = export.project.settings.datasets[dataset], f"choices{at or ''}"
        tags = settings.tags or settings.tag
        labels = (
            [*tags, "none"]
            if tags
            else [row[0] for row in export.database.execute(query, [dataset]).fetchall()]
        )
        choices[key] = [{"value": label} for label in labels]
        controls += [f"<Header value={quoteattr(column)}/>"] if members else []
        choice = "multiple" if tags else "single"
        controls.append(
            f'<Number name={quoteattr(column)} toName="text"/>'
            if settings.interval
            else f'<Choices name={quoteattr(column)} toName="text" value="${key}" choice="{choice}"/>'
        )
    rows = (
        export.review_sheet()
        .drop(*asked, "reviewer")
        .with_columns(pl.col("text").fill_null(pl.col("item_id")))
    )
    tasks = [{"data": row | choices} for row in rows.to_dicts()]
    write_text(export.path, json.dumps(tasks, ensure_ascii=False, indent=1))
    interface = "\n  ".join(["<View>", '<Text name="text" value="$text"/>', *controls]) + "\n</View>"
    click.echo(f"Import it into a Label Studio project with this labelling interface:\n{interface}")
    click.echo(f"Then add Label Studio's JSON export back with:\n  {_adding_back(export, 'EXPORT.json')}")


def _next_tasks(export: Export) -> None:
    require_suffix(export.path, ".xlsx", ".csv", ".json")
    tasks, dataset, settings = export.next_tasks(), export.one_dataset(), export.project.settings
    if export.path.suffix.lower() == ".json":
        write_text(
            export.path, json.dumps([{"data": row} for row in tasks.to_dicts()], ensure_ascii=False, indent=1)
        )
    elif can_be_read_back(settings, dataset):
        pairs = pl.concat(batches_of(export.database.sql("from pairs where dataset = ?", params=[dataset])))
        sheet = own_sheet(tasks, settings.datasets[dataset], pairs)
        ids = sheet.to_series().to_frame()
        if export.path.suffix.lower() == ".csv" and not as_csv_cells(ids).equals(ids):
            raise AnnomapError(
                f'Some values of "{ids.columns[0]}" start like a formula, so a CSV file would change them and '
                "their votes would go to other items.\nWrite .xlsx instead."
            )
        write_sheet(sheet, export.path)
        if tasks.height:
            click.echo("Have the labels filled in, and put the sheet among the dataset's files.")
        if settings.datasets[dataset].pair:
            click.echo("It names the two systems, so hide those columns from the annotators.")
    else:
        write_sheet(tasks, export.path)
        click.echo(
            "Collect these votes as you did the others. The sheet is only a list of the items: "
            "it would not be read rightly among the dataset's files."
        )
    if tasks.is_empty():
        is_interval = settings.datasets[dataset].interval
        why = (
            "the scores are trusted, or all alike"
            if is_interval
            else "each is settled, or one on which people honestly disagree"
        )
        click.echo(f"No item needs another vote: {why}.")
        return
    click.echo(f"One more vote would help on {counted(tasks.height, 'item')}.")
    if (unassigned := tasks["annotator"].null_count()) and not settings.datasets[dataset].count:
        click.echo(f"Every suitable annotator has seen {unassigned:,} of them, so those need someone new.")


def _adding_back(export: Export, file: str) -> str:
    return shlex.join(
        [
            "annomap",
            "add",
            file,
            "--name",
            export.project.settings.names_of(next(iter(export.members()), export.one_name()))[0],
            "--reviewed",
        ]
    )


def _training_set(export: Export) -> None:
    require_suffix(export.path, ".parquet", ".jsonl")
    tags = export.project.settings.members_of(export.one_name())
    if (
        len(tags) > 1
        and {each.question_name for each in tags.values()} == {export.one_name()}
        and not export.region
    ):
        export.require("inferred_tags", export.one_name())
        names = [each.present for each in tags.values()]
        write_batches(
            export.rows("tag_sets", question=export.one_name(), datasets=list(tags), tags=names), export.path
        )
        return
    dataset, model = export.one_dataset(), None
    is_interval = export.project.settings.datasets[dataset].interval
    export.require("item_scores" if is_interval else "consensus", dataset)
    if export.region:
        model = export.one_model()
        export.require("data_maps", dataset, model)
        query = "select count(annotator_id) from data_maps where dataset = ? and model = ?"
        if export.database.execute(query, [dataset, model]).fetchall()[0][0]:
            raise AnnomapError(f"{model} maps votes, not items. Name a Single-GT model, or export data_maps.")
    elif export.model:
        raise click.UsageError("--model chooses whose map --region refers to. Give both, or neither.")
    parameters = {"dataset": dataset, "model": model, "region": export.region}
    write_batches(export.rows("scores" if is_interval else "training_set", **parameters), export.path)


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
@click.option("--dataset", metavar="D", help="Only this dataset or study.")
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
    require_known("dataset", filter(None, [options["dataset"]]), project.settings.names)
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
