"""annomap report"""

import webbrowser
from pathlib import Path

import click

from annomap_assets.cli.refresh import refresh
from annomap_assets.cli.selection import open_with
from annomap_assets.cli.summary import no_dataset
from annomap_assets.errors import AnnomapError
from annomap_assets.library.building import select_tasks
from annomap_assets.project.atomic import write_text
from annomap_assets.report import paths
from annomap_assets.steps.cache.freshness import notices
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task
from annomap_assets.steps.report import page_of, report
from annomap_assets.steps.studies import overview, study_page
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.maps import DATA_MAPS
from annomap_assets.store.tables.report import OVERVIEW, REPORT
from annomap_assets.store.tables.studies import STUDY_ANNOTATORS

PAGES = [REPORT, STUDY_ANNOTATORS, OVERVIEW]


@click.command("report")
@click.option(
    "--dataset", "datasets", multiple=True, metavar="D", help="Only this dataset or study. May be repeated."
)
@click.option("--open", "opens", is_flag=True, help="Open it in the browser.")
@click.option(
    "--real-names", is_flag=True, help="Write a copy with annotators' own ids in place of pseudonyms."
)
@click.option("--no-texts", is_flag=True, help="Write a copy without the texts and item ids.")
@click.pass_obj
def command(folder: Path, datasets: tuple[str, ...], opens: bool, real_names: bool, no_texts: bool) -> None:
    """Write each dataset's HTML report, and print where it is. Old tables are rebuilt, but nothing is trained.

    To make --real-names or --no-texts the rule, set real_names or texts under [report] in annomap.toml.
    """
    project = open_with(folder, datasets)
    settings = project.settings
    names = settings.datasets_in(*datasets or settings.datasets)
    if not names:
        raise AnnomapError(no_dataset(folder))
    state = ProjectState(project)
    tasks = select_tasks(project, names, (), PAGES, False, also=lambda task: state[task].stored is not None)
    refresh(project, tasks)
    state = ProjectState(project)
    for notice in notices(state, [DATA_MAPS.name], built_only=True):
        click.echo(f"Warning: {notice}", err=True)
    shown = dict.fromkeys(name if name in datasets else settings.names_of(name)[0] for name in names)
    pages = [_page(state, name, real_names, no_texts) for name in shown]
    if len(pages) > 1 and not (real_names or no_texts):
        pages.append(project.reports / paths.OVERVIEW_PAGE)
    click.echo("\n".join(map(str, pages)))
    if opens and not webbrowser.open(pages[-1].as_uri()):
        click.echo("No browser was found. Open that file in one yourself.", err=True)


def _page(state: ProjectState, name: str, real_names: bool, no_texts: bool) -> Path:
    study = state.project.settings.studies.get(name)
    task = Task(overview, Partition()) if study else Task(report, Partition(name))
    ctx = task.context(state.project, state.catalog)
    reports, usual = ctx.project.reports, ctx.project.settings.report
    asked = usual.model_copy(
        update={"real_names": usual.real_names or real_names, "texts": usual.texts and not no_texts}
    )
    if asked == usual:
        return paths.page_path(reports, name)
    path = paths.copy_path(reports, name, real_names=asked.real_names, no_texts=not asked.texts)
    write_text(
        path, study_page(ctx, name, asked).html(study.description) if study else page_of(ctx, asked).html()
    )
    return path
