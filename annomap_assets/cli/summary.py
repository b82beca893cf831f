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
from annomap_assets.store.reading import open_database

WIDTH, MOST_FINDINGS = 100, 5
_FINDINGS = """select dataset, list(sentence order by position) from findings group by dataset
    union all select dataset, findings from study_reports"""
_PAGES = (
    "select dataset, path from report where format = 'html' union all select dataset, path from study_reports"
)


def no_dataset(folder: Path) -> str:
    return (
        f"{folder} has no dataset yet.\n"
        "Add yours with `annomap add FILE --name NAME`, or try `annomap run --dataset demo`."
    )


def print_summary(project: Project, datasets: Sequence[str]) -> None:
    settings = project.settings
    # A multi-label question has no page of its own, so its study speaks for it.
    datasets = list(
        dict.fromkeys(
            name if name in settings.datasets else settings.names_of(settings.datasets_in(name)[0])[0]
            for name in datasets
        )
    )
    with open_database(project.folder) as connection:
        found, pages = (dict(connection.execute(query).fetchall()) for query in (_FINDINGS, _PAGES))
    for dataset in datasets:
        click.secho(f"\nFindings for {dataset}", bold=True)
        sentences = found.get(dataset, [])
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
    for dataset in filter(pages.get, datasets):
        click.echo(f"Report: {project.folder / pages[dataset]}")


def _program() -> str:
    """As it can be typed: `make run` calls the command in an environment that is not activated."""
    is_called_by_path = Path(sys.argv[0]).name == "annomap" and not shutil.which("annomap")
    return sys.argv[0] if is_called_by_path else "annomap"


def _next_commands(project: Project, dataset: str) -> list[list[str]]:
    datasets = project.settings.datasets
    literal = project.settings.datasets_in(dataset)[0].replace("'", "''")
    where = f" where dataset = '{literal}'" if len(datasets) > 1 else ""  # Each has its own ranks.
    has_own_votes = any(each.files for each in datasets.values())
    return [
        ["ui"],
        ["sql", f"select item_id, verdict, reason from review_queue{where} order by rank limit 10"],
        ["review", "--dataset", dataset],
        *([] if has_own_votes else [["add", "YOUR_FILE", "--name", "YOUR_NAME"]]),
    ]


def _quoted(word: str) -> str:
    """Double quotes keep a query's own quotes readable, where the shell would expand nothing inside them."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)
