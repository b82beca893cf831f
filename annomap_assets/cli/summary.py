"""What a run ends with: the findings, what to do next, and where the report is."""

import shlex
import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import click

from annomap_assets.cli.text import printable
from annomap_assets.project.folder import Project
from annomap_assets.store.catalog import Catalog
from annomap_assets.store.files import Store
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables.report import FINDINGS, REPORT
from annomap_assets.store.tables.studies import STUDY_REPORTS

WIDTH, MOST_FINDINGS = 100, 5


def no_dataset(folder: Path) -> str:
    return (
        f"{folder} has no dataset yet.\n"
        "Add yours with `annomap add FILE --name NAME`, or try `annomap run --dataset demo`."
    )


def print_summary(project: Project, datasets: Sequence[str]) -> None:
    catalog = Store(project.folder).catalog()
    settings = project.settings
    # A multi-label question has no page of its own, so its study speaks for it.
    datasets = list(
        dict.fromkeys(
            name if name in settings.datasets else settings.names_of(settings.datasets_in(name)[0])[0]
            for name in datasets
        )
    )
    paths = [file.path for file in catalog.current(STUDY_REPORTS, [Partition()])]
    studies = {row["dataset"]: row for row in scan_table(STUDY_REPORTS, paths).collect().to_dicts()}
    for dataset in datasets:
        click.secho(f"\nFindings for {dataset}", bold=True)
        sentences = (
            studies[dataset]["findings"]
            if dataset in studies
            else _column(catalog, FINDINGS, dataset, "sentence")
        )
        for sentence in sentences[:MOST_FINDINGS]:
            click.echo(textwrap.fill(printable(sentence), WIDTH, initial_indent="- ", subsequent_indent="  "))
        if len(sentences) > MOST_FINDINGS:
            click.echo(f"The report has {len(sentences) - MOST_FINDINGS} more.")
    if datasets:
        click.secho("\nNext", bold=True)
        program = [_program(), *([] if project.folder == Path.cwd() else ["--project", str(project.folder)])]
        for arguments in _next_commands(project, datasets[0]):
            click.echo("  " + " ".join(map(_quoted, [*program, *arguments])))
        click.echo()
    for dataset in datasets:
        for path in (
            [studies[dataset]["path"]] if dataset in studies else _column(catalog, REPORT, dataset, "path")
        ):
            if path.endswith(".html"):
                click.echo(f"Report: {project.folder / path}")


def _program() -> str:
    """As it can be typed: `make run` calls the command in an environment that is not activated."""
    is_called_by_path = Path(sys.argv[0]).name == "annomap" and not shutil.which("annomap")
    return sys.argv[0] if is_called_by_path else "annomap"


def _column(catalog: Catalog, table: Table, dataset: str, name: str) -> list[str]:
    paths = [file.path for file in catalog.current(table, [Partition(dataset)])]
    return scan_table(table, paths).sort(table.key).collect()[name].to_list()


def _next_commands(project: Project, dataset: str) -> list[list[str]]:
    datasets = project.settings.datasets
    literal = project.settings.datasets_in(dataset)[0].replace("'", "''")
    where = f" where dataset = '{literal}'" if len(datasets) > 1 else ""  # Each has its own ranks.
    has_own_votes = any(each.files for each in datasets.values())
    return [
        ["ui"],
        ["sql", f"select item_id, verdict, reason from review_queue{where} order by rank limit 10"],
        ["export", "review-sheet", "review.xlsx", "--dataset", dataset],
        *([] if has_own_votes else [["add", "YOUR_FILE", "--name", "YOUR_NAME"]]),
    ]


def _quoted(word: str) -> str:
    """Double quotes keep a query's own quotes readable, where the shell would expand nothing inside them."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
