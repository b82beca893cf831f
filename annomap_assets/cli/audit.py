"""annomap audit"""

import math
import shlex
from itertools import count
from pathlib import Path
from typing import Any

import click
import polars as pl

from annomap_assets.cli.refresh import update
from annomap_assets.cli.text import print_table, printable
from annomap_assets.judging.audit_plan import Plan
from annomap_assets.library.audit import Audit
from annomap_assets.library.audit_sheet import ANSWER, KEY
from annomap_assets.project.folder import Project


class _Share(click.FloatRange):
    def convert(self, value: float, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(share := float(super().convert(value, param, ctx))):
            self.fail("it must be a number above 0, and at most 1.", param, ctx)
        return share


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
    audit = Audit(Project.load(folder), dataset, update)
    outlook, answered = audit.forecast(labels)
    needed, whole = outlook.smallest(width), outlook.plan(1, 1)
    plans = {outlook.plan(share, 1) for share in (0.1, 0.25, 0.5)} | {needed or whole, whole}
    print_table(
        ("rows", "share of agreements", "share of disagreements", "widest interval"),
        [
            (f"{p.rows:,}", p.agreements, p.disagreements, f"{p.width:.2f}")
            for p in sorted(plans, key=lambda plan: (plan.rows, plan.agreements))
        ],
    )
    click.echo(_advice(needed, whole, width, audit.dataset, answered))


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
    audit = Audit(Project.load(folder), dataset, update)
    frame, sheet, sampling = audit.export(path, new=new, **given)
    click.echo(f"Drawn: {_coverage(frame, KEY)}.")
    if sheet.is_empty():
        click.echo("Every row drawn is answered. `annomap audit plan` says what would narrow the intervals.")
        return
    click.echo(
        f"Wrote {sheet.height:,} rows to {path}, with seed {sampling.seed}. Have the adjudicator fill in {ANSWER} "
        f"from the top, without seeing the other labels. Then, complete or not:\n"
        f"  annomap audit import {shlex.quote(str(path))} --dataset {shlex.quote(audit.dataset)}"
    )


@command.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@dataset_option
@click.option("--encoding", default="utf-8", show_default=True, help="Of a CSV file.")
@click.pass_obj
def import_(folder: Path, paths: tuple[Path, ...], dataset: str | None, encoding: str) -> None:
    """Read filled sheets back, complete or not, and show the estimates.

    A later answer replaces an earlier one, and an empty cell replaces nothing.
    """
    audit = Audit(Project.load(folder), dataset, update)
    answers, news = audit.read_back(paths, encoding)
    changed = news["previous"].count()
    click.echo(f"Read {answers.height:,} answers: {news.height - changed:,} new and {changed:,} changed.")
    estimates = audit.estimates()
    click.echo(f"Answered: {_coverage(audit.frame(), 'label')}.")
    _show_estimates(estimates)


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
