"""The findings, each dataset's page with its figures, and the overview."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.ingest.corpora.catalog import CORPORA
from annomap_assets.project.atomic import write_text
from annomap_assets.project.report import ReportSettings
from annomap_assets.project.studies import Member
from annomap_assets.report import paths
from annomap_assets.report.findings import findings as find
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Stored
from annomap_assets.steps import spans
from annomap_assets.steps.register import numbered_annotators
from annomap_assets.store.catalog import folder_of
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.record import Exhibit
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables import (
    consensus,
    decisions,
    judging,
    labels,
    maps,
    operations,
    paper,
    progress,
    studies,
    themes,
    training,
    truth,
    votes,
)
from annomap_assets.store.tables.report import FINDINGS, OVERVIEW, PSEUDONYMS, REPORT
from annomap_assets.store.tables.spans import SPAN_ANNOTATIONS, SPAN_MAPS

if TYPE_CHECKING:
    from annomap_assets.report.page import Page

_OF_SPANS = [*spans.FOR_FINDINGS, SPAN_MAPS]
FOR_FINDINGS = [
    *_OF_SPANS,
    studies.ITEM_SCORES,
    studies.OUTLYING_VOTES,
    studies.RATER_SCALES,
    studies.RANKINGS,
    studies.RANKING_COMPARISONS,
    studies.SIDE_PREFERENCES,
    labels.AGREEMENT_COEFFICIENTS,
    maps.DATA_MAPS,
    maps.CORRELATION_REPORTS,
    paper.PAPER_FINDINGS,
    consensus.REVIEW_QUEUE,
    consensus.REVIEW_YIELDS,
    consensus.ANNOTATOR_REPORTS,
    consensus.CAMPS,
    truth.CONFUSIONS,
    operations.REFRESH_HISTORY,
    progress.ROUND_AGREEMENTS,
    progress.EXCLUSION_EFFECTS,
    progress.EXCLUSION_CHANGES,
    progress.VOTE_FORECASTS,
    progress.CLEANING_SCORES,
    truth.INFERENCE_SCORES,
    judging.LEFT_OUT_ANNOTATORS,
    judging.LABELLER_EVALUATIONS,
    decisions.LABELLER_RANKINGS,
    decisions.LABELLER_PAIRS,
    decisions.LABELLER_TRADE_OFFS,
    decisions.LABELLER_WEAKNESSES,
    decisions.REPLACEMENT_TESTS,
    decisions.PREVALENCES,
    decisions.ROUTING_THRESHOLDS,
    decisions.GOLD_DOUBTS,
    themes.DISAGREEMENT_THEMES,
    themes.GROUP_EFFECTS,
    themes.LABELLER_THEMES,
    themes.LABELLER_CHANGES,
    themes.PERIOD_PREVALENCES,
    labels.GROUP_AGREEMENTS,
    votes.REFERENCE_LABELS,
]
_FOR_THE_PAGE = [
    *FOR_FINDINGS,
    SPAN_ANNOTATIONS,
    studies.RATINGS,
    votes.REVIEWS,
    labels.CLASS_SHARES,
    themes.LABELLER_CONFUSIONS,
    training.EPOCH_PROBABILITIES,
    maps.MODEL_SCORES,
    maps.MAP_STABILITY,
    maps.GROUP_CONFIDENCES,
    paper.CONFIDENCE_BOXES,
    paper.CONFIDENCE_TESTS,
    paper.LABELS_LEARNT,
    paper.SUSPECT_LABELS,
    consensus.HIDDEN_VOTE_SCORES,
    judging.SIMULATION_SCORES,
]
_RECORDED = [votes.ANNOTATIONS, training.EPOCH_PROBABILITIES, judging.SIMULATION_SCORES]


def stored_of(ctx: Context) -> Stored:
    return Stored(ctx, ctx.dataset_name, ctx.project.models_of(ctx.dataset_name), ctx.dataset.kind)


@step(writes=[FINDINGS], reads=[votes.ANNOTATIONS, votes.ITEMS, votes.CLASSES], if_present=FOR_FINDINGS)
def findings(ctx: Context) -> Rows:
    """What the tables say, in plain sentences."""
    rows: list[dict[str, object]] = [
        {"position": position, "topic": each.topic, "sentence": each.sentence}
        for position, each in enumerate(find(stored_of(ctx), name=str, texts=True))
    ]
    return frame_of(FINDINGS, rows)


@step(writes=[PSEUDONYMS], reads=[votes.ANNOTATIONS])
def pseudonyms(ctx: Context) -> Rows:
    return numbered_annotators(ctx)


def _shared_settings(ctx: Context) -> dict[str, Any]:
    shared = ctx.project.settings.model_dump(include={"analysis", "consensus"})
    return shared | {"analysis": shared["analysis"] | {"encoder": ctx.encoder}}


def page_of(ctx: Context, settings: ReportSettings) -> "Page":
    from annomap_assets.report.page import Page
    from annomap_assets.report.view import View

    privacy = Privacy(
        dict(ctx.read(PSEUDONYMS)["annotator_id", "pseudonym"].rows()),
        settings.real_names,
        settings.texts,
        ctx.dataset.anonymize,
    )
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


@step(
    writes=[REPORT],
    reads=[
        votes.ITEMS,
        votes.CLASSES,
        votes.ANNOTATIONS,
        votes.MACHINE_LABELS,
        votes.INGEST_NOTES,
        labels.MAJORITY_LABELS,
        labels.AGREEMENT_LEVELS,
        labels.DATASET_STATISTICS,
        PSEUDONYMS,
    ],
    if_present=_FOR_THE_PAGE,
    unused=spans.unused_by_kind(
        [*_OF_SPANS, SPAN_ANNOTATIONS], [labels.MAJORITY_LABELS, labels.AGREEMENT_LEVELS]
    ),
    settings=_page_settings,
    makes=_files_made,
)
def report(ctx: Context) -> Rows:
    """One self-contained HTML page, and its figures as files."""
    from annomap_assets.report.files import save_figures, save_for_screen

    reports, dataset, settings = ctx.project.reports, ctx.dataset_name, ctx.project.settings.report
    page, path = page_of(ctx, settings), paths.page_path(reports, dataset)
    write_text(path, page.html())
    figures = page.figures() if _saves_figures(ctx) else []
    saved = save_figures(figures, paths.figures_folder(reports, dataset), settings.figures)
    titles = {path: f"Report on {dataset}"} | {file: figure.title for file, figure in saved}
    for outdated in set(_files_made(ctx)) - set(titles):
        outdated.unlink(missing_ok=True)
    paths.remove_copies(reports, dataset)

    charts = ctx.project.hidden / "charts" / folder_of(ctx.partition)
    shutil.rmtree(charts, ignore_errors=True)
    exhibit(ctx, REPORT, ctx.partition, "Report", path)
    for number, figure in enumerate(figures):
        if figure.asset:
            place = figure.asset, Partition(*(dataset, figure.model)[: len(figure.asset.scope.columns)])
            exhibit(ctx, *place, "Report", path)
            exhibit(ctx, *place, figure.title, save_for_screen(figure, charts / f"{number}.png"))
    return _listed(ctx, REPORT, titles.items())


@step(
    writes=[OVERVIEW],
    if_present=[
        labels.DATASET_STATISTICS,
        labels.AGREEMENT_COEFFICIENTS,
        maps.DATA_MAPS,
        maps.CORRELATION_REPORTS,
        maps.MODEL_SCORES,
        REPORT,
    ],
    settings=lambda ctx: list(ctx.project.settings.datasets),
    makes=lambda ctx: [ctx.project.reports / paths.OVERVIEW_PAGE],
)
def overview(ctx: Context) -> Rows:
    """One HTML page that sets the datasets and models side by side, and links to their reports."""
    from annomap_assets.report.overview import overview_html

    settings, path = ctx.project.settings, ctx.project.reports / paths.OVERVIEW_PAGE
    members = {name: settings.datasets_in(name) for name in settings.studies}
    write_text(path, overview_html(Stored(ctx, "", list(settings.models)), list(settings.datasets), members))
    exhibit(ctx, OVERVIEW, ctx.partition, "Overview", path)
    return _listed(ctx, OVERVIEW, [(path, "Overview")])


def exhibit(ctx: Context, table: Table, partition: Partition, title: str, path: Path) -> None:
    place = path.relative_to(ctx.project.folder).as_posix()
    ctx.exhibits.append(Exhibit(table=table.name, partition=partition, title=title, path=place))


def _listed(ctx: Context, table: Table, files: Iterable[tuple[Path, str]]) -> Rows:
    return frame_of(
        table,
        (
            {
                "path": path.relative_to(ctx.project.folder).as_posix(),
                "format": path.suffix[1:],
                "title": title,
            }
            for path, title in files
        ),
    )
