"""The findings, and each dataset's page with its figures."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annomap_assets.errors import NotApplicable
from annomap_assets.ingest.corpora.catalog import CORPORA
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.project.report import ReportSettings
from annomap_assets.project.studies import Member
from annomap_assets.report import paths
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Stored
from annomap_assets.steps import cleaning, consensus, history, ingest, judging, labels, maps, training, truth
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.store.catalog import folder_of
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables.judging import SIMULATION_SCORES
from annomap_assets.store.tables.report import FINDINGS, PSEUDONYMS, REPORT
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES
from annomap_assets.store.tables.votes import ANNOTATIONS

if TYPE_CHECKING:
    from annomap_assets.report.page import Page

READ_BY_THE_PAGE = [
    table
    for step in (
        consensus.consensus,
        truth.final_labels,
        truth.next_votes,
        judging.labeller_evaluations,
        consensus.hidden_vote_scores,
        training.epoch_probabilities,
        maps.data_maps,
        cleaning.cleaning_scores,
        maps.correlation_reports,
        history.refresh_history,
    )
    for table in step.writes
]
_RECORDED = [ANNOTATIONS, EPOCH_PROBABILITIES, SIMULATION_SCORES]


def stored_of(ctx: Context) -> Stored:
    return Stored(ctx, ctx.dataset_name, ctx.project.models_of(ctx.dataset_name), ctx.dataset.kind)


@writes(FINDINGS)
def _findings(ctx: Context) -> Output:
    """What the tables say, in plain sentences."""
    from annomap_assets.report.findings import findings as find

    return [
        {"position": position, "topic": each.topic, "sentence": each.sentence}
        for position, each in enumerate(find(stored_of(ctx), name=str, texts=True))
    ]


def _shared_settings(ctx: Context) -> dict[str, Any]:
    shared = ctx.project.settings.model_dump(include={"analysis", "consensus"})
    return shared | {"analysis": shared["analysis"] | {"encoder": ctx.encoder}}


def page_of(ctx: Context, settings: ReportSettings) -> "Page":
    from annomap_assets.report.page import Page
    from annomap_assets.report.view import View

    pseudonyms = dict(ctx.read(PSEUDONYMS)["annotator_id", "pseudonym"].rows())
    privacy = Privacy(pseudonyms, settings.real_names, settings.texts, ctx.dataset.anonymize)
    credit = CORPORA[ctx.dataset.builtin].credit if ctx.dataset.builtin else ""
    is_linked = settings == ctx.project.settings.report  # A copy is sent on alone.
    study = ctx.dataset.study if isinstance(ctx.dataset, Member) and is_linked else None
    view = View(stored_of(ctx), privacy, _shared_settings(ctx))
    return Page(view, f"{ctx.dataset.description}\n{credit}".strip(), study)


def _saves_figures(ctx: Context) -> bool:
    """The files take longer than the page, so a study's questions get them only if the settings ask."""
    settings = ctx.project.settings.report
    return bool(settings.figures) and (
        "figures" in settings.model_fields_set or not isinstance(ctx.dataset, Member)
    )


def _page_settings(ctx: Context) -> dict[str, object]:
    """The page records its inputs' settings, so it follows them even where the rows stay the same."""
    recorded = (file for table in _RECORDED for file in ctx.inputs[table])
    return {
        **ctx.project.settings.report.model_dump(),
        **_shared_settings(ctx),
        "description": ctx.dataset.description,
        "saves_figures": _saves_figures(ctx),
        "models": ctx.project.models_of(ctx.dataset_name),
        "inputs": {file.key: file.record.provenance.recipe.settings for file in recorded},
    }


def _files_made(ctx: Context) -> list[Path]:
    return [ctx.project.folder / path for path in ctx.previous(REPORT)["path"]]


@writes(REPORT)
def _report(ctx: Context) -> Output:
    """One self-contained HTML page, and its figures as files."""
    require_pages(ctx)
    from annomap_assets.report.files import save_figures

    reports, dataset, settings = ctx.project.reports, ctx.dataset_name, ctx.project.settings.report
    page, path = page_of(ctx, settings), paths.page_path(reports, dataset)
    write_text(path, page.html())
    figures = page.figures() if _saves_figures(ctx) else []
    saved = save_figures(figures, paths.figures_folder(reports, dataset), settings.figures)
    titles = {path: f"Report on {dataset}"} | {file: figure.title for file, figure in saved}
    for outdated in set(_files_made(ctx)) - set(titles):
        outdated.unlink(missing_ok=True)
    paths.remove_copies(reports, dataset)

    shutil.rmtree(chart_path(ctx.project, REPORT, ctx.partition).parent, ignore_errors=True)
    for figure in reversed(figures):  # The first of each table's stays.
        if figure.asset:
            write_text(chart_path(ctx.project, figure.asset, Partition(dataset, figure.model)), figure.svg)
    return listed(ctx, REPORT, titles.items())


def chart_path(project: Project, table: Table, partition: Partition) -> Path:
    """Where the UI finds a table's chart."""
    return project.hidden / "charts" / folder_of(partition) / f"{table.name}.svg"


def require_pages(ctx: Context) -> None:
    if ctx.project.is_scratch:
        raise NotApplicable("`Result.report` writes the page.")


def listed(ctx: Context, table: Table, files: Iterable[tuple[Path, str]]) -> Rows:
    folder = ctx.project.folder
    rows: list[dict[str, object]] = [
        {"path": path.relative_to(folder).as_posix(), "format": path.suffix[1:], "title": title}
        for path, title in files
    ]
    return frame_of(table, rows)


report = Step(
    "report",
    [_findings, _report],
    reads=[*ingest.annotations.writes, *labels.majority_labels.writes, *labels.agreement_levels.writes],
    if_present=[*READ_BY_THE_PAGE, SIMULATION_SCORES],
    settings=_page_settings,
    makes=_files_made,
)
