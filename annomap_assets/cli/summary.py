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

_BULLET = textwrap.TextWrapper(100, "- ", "  ", break_on_hyphens=False, break_long_words=False)
_FINDINGS = """select dataset, list(sentence order by position) from findings group by dataset
    union all select dataset, findings from study_reports"""
_UNLABELLED = "select dataset, reason from status where asset = 'final_labels' and state = 'skipped'"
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
        found, pages, unlabelled = (
            dict(connection.execute(query).fetchall()) for query in (_FINDINGS, _PAGES, _UNLABELLED)
        )
    for dataset in datasets:
        click.secho(f"\nFindings for {dataset}", bold=True)
        for sentence in found.get(dataset, []):
            click.echo(_BULLET.fill(printable(sentence)))
    if datasets:
        click.secho("\nNext", bold=True)
        program = [_program(), *([] if project.folder == Path.cwd() else ["--project", str(project.folder)])]
        for arguments in _next_commands(project, datasets[0], datasets[0] not in unlabelled):
            click.echo("  " + shlex.join([*program, *arguments]))
        click.echo()
    for dataset in filter(pages.get, datasets):
        click.echo(f"Report: {project.folder / pages[dataset]}")


def _program() -> str:
    """As it can be typed: `make run` calls the command in an environment that is not activated."""
    is_called_by_path = Path(sys.argv[0]).name == "annomap" and not shutil.which("annomap")
    return sys.argv[0] if is_called_by_path else "annomap"


def _next_commands(project: Project, dataset: str, has_labels: bool) -> list[list[str]]:
    has_own_votes = any(each.files for each in project.settings.datasets.values())
    first = ["review"] if has_labels else ["export", "majority_labels", "majority.csv"]
    return [
        [*first, "--dataset", dataset],
        ["report", "--dataset", dataset, "--open"],
        ["ui"],
        *([] if has_own_votes else [["add", "YOUR_FILE", "--name", "YOUR_NAME"]]),
    ]
