"""annomap audit"""

import math
import shlex
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import click
import polars as pl

from annomap_assets.cli.audit_sheet import ANSWER, KEY, blind_sheet, label_reader, read_answers
from annomap_assets.cli.refresh import refresh
from annomap_assets.cli.selection import require_known, select_tasks
from annomap_assets.cli.text import print_table, printable
from annomap_assets.engine.context import Context
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.judging.audit_design import DESIGN, draw, sample_of, stratify
from annomap_assets.judging.audit_files import AuditFiles, Sampling
from annomap_assets.judging.audit_plan import Plan, forecast
from annomap_assets.judging.panel import MISSING
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline
from annomap_assets.steps.judging import judged_sources, labeller_evaluations, panel_to_judge
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition
from annomap_assets.store.sheets import write_sheet
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS


class _Share(click.FloatRange):
    def convert(self, value: float, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(share := float(super().convert(value, param, ctx))):
            self.fail("it must be a number above 0, and at most 1.", param, ctx)
        return share


def _check_encoding(_ctx: click.Context, _param: click.Parameter, encoding: str) -> str:
    try:
        return DatasetSettings(builtin="demo", encoding=[encoding]).encoding[0]
    except ValueError as error:
        raise click.BadParameter("it is not a text encoding. Try cp1252 or utf-16.") from error


SHARE = _Share(0, 1, min_open=True)
dataset_option = click.option("--dataset", metavar="D", help="Needed if the project has several.")


@click.group("audit")
def command() -> None:
    """Measure a machine labeller against a trusted adjudicator's answers for a sample of items."""


@command.command("plan")
@dataset_option
@click.option(
    "--width", type=SHARE, default=0.1, show_default=True, help="Of a 95% interval, from end to end."
)
@click.option(
    "--label", "labels", multiple=True, metavar="L", help="Only this class matters. May be repeated."
)
@click.pass_obj
def plan(folder: Path, dataset: str | None, width: float, labels: tuple[str, ...]) -> None:
    """Say how many rows an audit needs for recall and precision to be this exact."""
    ctx, files = _open(folder, dataset)
    panel = panel_to_judge(ctx, judged_sources(ctx))
    require_known("class", labels, panel.classes)
    design, sampling = files.design()
    design = stratify(panel, design, sampling.seed)
    sample = sample_of(panel, files.frame(ctx.sources(), design))
    if isinstance(sample, str):
        raise AnnomapError(sample)
    outlook = forecast(
        panel, design, sample, [panel.classes.index(label) for label in labels or panel.classes]
    )
    needed, whole = outlook.smallest(width), outlook.plan(1, 1)
    plans = {outlook.plan(share, 1) for share in (0.1, 0.25, 0.5)} | {needed or whole, whole}
    print_table(
        ("rows", "share of agreements", "share of disagreements", "widest interval"),
        [
            (f"{p.rows:,}", p.agreements, p.disagreements, f"{p.width:.2f}")
            for p in sorted(plans, key=_effort)
        ],
    )
    click.echo(_advice(needed, whole, width, files.dataset, int((sample.truth != MISSING).sum())))


def _effort(plan: Plan) -> tuple[int, float]:
    return plan.rows, plan.agreements


def _advice(needed: Plan | None, whole: Plan, width: float, dataset: str, answered: int) -> str:
    if needed is None:
        return (
            f"\nNo audit of these {whole.rows:,} items reaches a width of {width:g}. That would take about "
            f"{whole.rows * (whole.width / width) ** 2:,.0f} items, all audited. Label more, or raise --width."
        )
    if needed.rows <= answered:
        return f"\nThe {answered:,} rows that are answered should be enough for a width of {width:g}."
    so_far = f", of which {answered:,} are answered" if answered else ""
    return (
        f"\nA width of {width:g} needs about {needed.rows:,} rows{so_far}:\n"
        f"  annomap audit export {_unused_name()} --dataset {shlex.quote(dataset)} "
        f"--agreements {needed.agreements:g} --disagreements {needed.disagreements:g}\n"
        "Errors that every labeller shares cannot be foreseen, and can take several times as many rows.\n"
        "Plan again once the answers are in."
    )


def _unused_name() -> str:
    names = ("audit.xlsx" if number == 1 else f"audit-{number}.xlsx" for number in count(1))
    return next(name for name in names if not Path(name).exists())


def _coverage(frame: pl.DataFrame, column: str) -> str:
    """How many of the disagreements and of the agreements have a value in this column."""
    is_agreement = pl.col("stratum").str.starts_with("agreement")
    kinds = {"disagreements and ties": frame.filter(~is_agreement), "agreements": frame.filter(is_agreement)}
    return ", and ".join(
        f"{rows[column].count():,} of {rows.height:,} {kind}" for kind, rows in kinds.items()
    )


@command.command("export")
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
@dataset_option
@click.option(
    "--agreements", type=SHARE, help="The share to draw where machine and gold agree. At first 0.1."
)
@click.option("--disagreements", type=SHARE, help="The share to draw of the other items. At first 1.")
@click.option("--seed", type=click.IntRange(min=0), help="The seed of the draw. At first 0.")
@click.option("--new", is_flag=True, help="Start another audit. The old one's files are kept, but not used.")
@click.pass_obj
def export(folder: Path, /, path: Path, dataset: str | None, new: bool, **given: Any) -> None:
    """Write the rows that need an answer to PATH, a blind .xlsx or .csv sheet.

    The first export draws the sample. A later one can enlarge it, and leaves out what is answered.
    """
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise AnnomapError(f"{path} must end in .xlsx or .csv.")
    if path.exists():
        raise AnnomapError(f"{path} exists, and may hold answers.\nGive another name, or remove it.")
    ctx, files = _open(folder, dataset)
    panel = panel_to_judge(ctx, judged_sources(ctx))
    with files.lock():
        is_new = new or not files.paths()
        stored, before = (DESIGN.to_frame(), Sampling()) if is_new else files.design()
        sampling = replace(before, **{k: v for k, v in given.items() if v is not None})
        if sampling.seed != before.seed and not is_new:
            raise AnnomapError(f"The audit was drawn with seed {before.seed}.\nTo start another, add --new.")
        design = stratify(panel, stored, sampling.seed)
        design = draw(design, sampling.agreements, sampling.disagreements, sampling.seed)
        frame = files.frame(ctx.sources(), design, is_new=is_new)
        sheet = blind_sheet(frame, panel.classes)
        if ctx.dataset.pair and "text" in sheet.columns:  # A pair's id may name its systems.
            sheet = sheet.drop("item_id")
        # The sheet comes first: one that cannot be written must not leave an audit behind.
        if sheet.height:
            write_sheet(sheet, path)
        if not design.equals(stored):
            files.add_design(design, sampling, is_new=is_new)
    click.echo(f"Drawn: {_coverage(frame, KEY)}.")
    if sheet.is_empty():
        click.echo("Every row drawn is answered. `annomap audit plan` says what would narrow the intervals.")
        return
    click.echo(
        f"Wrote {sheet.height:,} rows to {path}, with seed {sampling.seed}. Have the adjudicator fill in {ANSWER} "
        f"from the top, without seeing the other labels. Then, complete or not:\n"
        f"  annomap audit import {shlex.quote(str(path))} --dataset {shlex.quote(files.dataset)}"
    )


@command.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@dataset_option
@click.option(
    "--encoding", default="utf-8", show_default=True, callback=_check_encoding, help="Of a CSV file."
)
@click.pass_obj
def import_(folder: Path, paths: tuple[Path, ...], dataset: str | None, encoding: str) -> None:
    """Read filled sheets back, complete or not, and show the estimates.

    A later answer replaces an earlier one, and an empty cell replaces nothing.
    """
    ctx, files = _open(folder, dataset)
    with files.lock():
        if not files.paths():
            raise AnnomapError(f"{files.dataset} has no audit.\nDraw one with `annomap audit export`.")
        read_label = label_reader(ctx.dataset, panel_to_judge(ctx, judged_sources(ctx)).classes)
        answers = read_answers(paths, encoding, files.drawn(ctx.sources()), read_label)
        if (news := answers.filter(pl.col("label").ne_missing(pl.col("previous")))).height:
            files.add_answers(news, paths)
    changed = news["previous"].count()
    click.echo(f"Read {answers.height:,} answers: {news.height - changed:,} new and {changed:,} changed.")
    refresh(ctx.project, select_tasks(ctx.project, [files.dataset], steps=[labeller_evaluations]))
    click.echo(f"Answered: {_coverage(files.frame(ctx.sources()), 'label')}.")
    _show_estimates(ctx.previous(LABELLER_EVALUATIONS).filter(role="machine", estimator="audit"))


def _show_estimates(rows: pl.DataFrame) -> None:
    if not rows["value"].count():
        click.echo(printable(rows["reason"][0]))
        return
    metrics = ("recall", "precision", "f1")
    shown = rows.filter(pl.col("metric").is_in(metrics)).group_by("labeller", "label", maintain_order=True)
    print_table(("labeller", "label", *metrics), [(*who, *_cells(group)) for who, group in shown])


def _cells(rows: pl.DataFrame) -> list[str]:
    return [
        "undefined" if None in figures else "{:.3f} ({:.3f} to {:.3f})".format(*figures)
        for figures in rows.select("value", "ci_low", "ci_high").iter_rows()
    ]


def _open(folder: Path, dataset: str | None) -> tuple[Context, AuditFiles]:
    """The evaluation's inputs, brought up to date, and the dataset's audit."""
    project = Project.load(folder)
    names = list(project.settings.datasets)
    if not names:
        raise AnnomapError(f"{folder} has no dataset yet.\nAdd one with `annomap add FILE --machine NAME`.")
    if dataset is None and len(names) > 1:
        raise AnnomapError(f"Say which dataset with --dataset: {', '.join(names)}.")
    name = dataset or names[0]
    require_known("dataset", [name], names)
    needs = pipeline().with_needs([labeller_evaluations]) - {labeller_evaluations}
    refresh(project, select_tasks(project, [name], steps=list(needs)))
    ctx = Task(labeller_evaluations, Partition(name)).context(project, Store(folder).catalog())
    return ctx, AuditFiles(project, name)
