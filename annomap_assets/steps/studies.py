"""What takes datasets together: a study's sets of tags, its annotators and its page, and the overview."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.project.atomic import write_text
from annomap_assets.project.report import ReportSettings
from annomap_assets.project.studies import Member
from annomap_assets.report import paths
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Stored
from annomap_assets.steps.context import Context
from annomap_assets.steps.report import READ_BY_THE_PAGE, listed, report, require_pages, stored_of
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.sql import stream_sql
from annomap_assets.store.tables import all_tables
from annomap_assets.store.tables import studies as tables
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, ANNOTATOR_REPORTS
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, DATASET_STATISTICS
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, DATA_MAPS, MODEL_SCORES
from annomap_assets.store.tables.report import OVERVIEW, PSEUDONYMS, REPORT
from annomap_assets.store.tables.truth import INFERRED_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES

if TYPE_CHECKING:
    from annomap_assets.report.study import StudyPage

Groups = dict[str, dict[str, Member]]
_NO_STUDY = "It is for studies of several questions or tags."


def studies(ctx: Context) -> Groups:
    settings = ctx.project.settings
    return {name: settings.members_of(name) for name in settings.studies}


def _tag_questions(ctx: Context) -> Groups:
    questions: Groups = defaultdict(dict)
    for name, member in ctx.project.settings.datasets.items():
        if isinstance(member, Member) and (member.tags or member.tag):
            questions[member.question_name][name] = member
    return questions


def layout(ctx: Context) -> object:
    members = (pair for group in studies(ctx).values() for pair in group.items())
    return {name: [own.study, own.kind, own.title] for name, own in members}


def of_dataset(ctx: Context, dataset: str) -> Context:
    """The part of a whole project's inputs that one dataset would be given."""
    inputs = {
        table: [file for file in files if file.partition.dataset in (None, dataset)]
        for table, files in ctx.inputs.items()
    }
    return Context(ctx.project, Partition(dataset), inputs)


def _whole_tag_questions(ctx: Context, table: Table) -> Groups:
    """A set that lacks a tag would be another set."""
    if not (questions := _tag_questions(ctx)):
        raise NotApplicable("It is for multi-label questions, which `annomap add --tags` reads.")
    built = {file.partition.dataset for file in ctx.inputs[table]}
    return {name: tags for name, tags in questions.items() if built >= tags.keys()}


@writes(tables.TAG_AGREEMENTS, of=ANNOTATIONS)
def _tag_agreements(ctx: Context) -> Output:
    from annomap_assets.analysis.agreement.tag_sets import set_alphas

    rows = []
    for question, tags in _whole_tag_questions(ctx, ANNOTATIONS).items():
        # Every tag of a question has the same votes.
        votes = [of_dataset(ctx, tag).read(ANNOTATIONS).sort(ANNOTATIONS.key) for tag in tags]
        if all(each.select(ANNOTATIONS.key).equals(votes[0].select(ANNOTATIONS.key)) for each in votes):
            ticks = pl.DataFrame({str(at): each["label"] == "present" for at, each in enumerate(votes)})
            rows += [row | {"dataset": question} for row in set_alphas(votes[0]["item_id"], ticks.to_numpy())]
    return rows


@writes(tables.INFERRED_TAGS, of=ANNOTATIONS)
def _inferred_tags(ctx: Context) -> Output:
    questions = _whole_tag_questions(ctx, INFERRED_LABELS)
    rows = [(name, group, tag.present) for group, tags in questions.items() for name, tag in tags.items()]
    tags = pl.DataFrame(rows, dict.fromkeys(("dataset", "question_name", "tag"), pl.String), orient="row")
    return stream_sql("studies/inferred_tags", ctx.sources() | {"tags": tags})


@writes(tables.STUDY_ANNOTATORS, of=ANNOTATIONS)
def _study_annotators(ctx: Context) -> Output:
    from annomap_assets.analysis.annotators.pooling import pooled_rows

    rows = []
    for study, members in studies(ctx).items():
        # The study's page needs a pseudonym for everyone who is listed here.
        parts = [part for name in members if (part := of_dataset(ctx, name)).inputs[PSEUDONYMS]]
        flagged = defaultdict(list)
        for part in parts:
            for annotator in _flagged(part):
                flagged[annotator].append(part.dataset_name)
        if parts:
            rows += [row | {"dataset": study} for row in pooled_rows(map(_distances, parts), flagged)]
    return rows


def _flagged(ctx: Context) -> Iterator[str]:
    is_accused = pl.col("verdict").is_in(ACCUSING_VERDICTS)
    yield from {
        *ctx.read(ANNOTATOR_REPORTS).filter(is_accused)["annotator_id"],
        *ctx.read(tables.RATER_SCALES).filter(is_accused, role="annotator")["rater"],
        *ctx.read(tables.SIDE_PREFERENCES).drop_nulls("always")["rater"],
    }


def _distances(ctx: Context) -> pl.DataFrame:
    from annomap_assets.analysis.annotators.pooling import vote_distances

    if (votes := ctx.question.numbers(ctx)) is None:
        votes = ctx.scan(ANNOTATIONS).join(ctx.scan(CLASSES).select("label", value="position"), on="label")
    return vote_distances(votes.collect(), is_numeric=ctx.question.is_ordered)


def study_page(ctx: Context, study: str, settings: ReportSettings) -> "StudyPage":
    """Only the usual page links to its questions' own, since a copy is sent on alone."""
    from annomap_assets.report.stored_study import Question, StoredStudy
    from annomap_assets.report.study import StudyPage

    questions, names = [], dict[str, str]()
    for name, member in studies(ctx)[study].items():
        part = of_dataset(ctx, name)
        names |= dict(part.read(PSEUDONYMS)["annotator_id", "pseudonym"].rows())
        is_linked = part.inputs[REPORT] and settings == ctx.project.settings.report
        url = paths.url_of(name, paths.page_path(Path(), study)) if is_linked else None
        questions.append(Question(member.title, member.question_name, stored_of(part), url))
    is_anonymized = ctx.project.settings.studies[study].anonymize
    privacy = Privacy(names, settings.real_names, settings.texts, is_anonymized)
    return StudyPage(StoredStudy(study, questions, Stored(ctx, study, [])), privacy)


@writes(tables.STUDY_REPORTS)
def _study_reports(ctx: Context) -> Output:
    """One HTML page for each study, which links to those of its questions."""
    require_pages(ctx)
    if not studies(ctx):
        raise NotApplicable(_NO_STUDY)
    from annomap_assets.report.findings.studies import findings

    rows: list[dict[str, object]] = []
    for name, study in ctx.project.settings.studies.items():
        page = study_page(ctx, name, ctx.project.settings.report)
        path = paths.page_path(ctx.project.reports, name)
        write_text(path, page.html(study.description))
        paths.remove_copies(ctx.project.reports, name)
        sentences = [each.sentence for each in findings(page.study, str)]
        place = path.relative_to(ctx.project.folder).as_posix()
        rows.append({"dataset": name, "path": place, "findings": sentences})
    return rows


@writes(OVERVIEW)
def _overview(ctx: Context) -> Output:
    """One HTML page that sets the datasets and models side by side, and links to their reports."""
    require_pages(ctx)
    from annomap_assets.report.overview import overview_html

    settings, path = ctx.project.settings, ctx.project.reports / paths.OVERVIEW_PAGE
    members = {name: settings.datasets_in(name) for name in settings.studies}
    write_text(path, overview_html(Stored(ctx, "", list(settings.models)), list(settings.datasets), members))
    return listed(ctx, OVERVIEW, [(path, "Overview")])


def _page_settings(ctx: Context) -> object:
    settings = ctx.project.settings
    descriptions = [each.description for each in settings.studies.values()]
    return [list(settings.datasets), layout(ctx), settings.report, descriptions]


def _pages(ctx: Context) -> list[Path]:
    reports = ctx.project.reports
    return [reports / paths.OVERVIEW_PAGE, *(paths.page_path(reports, name) for name in studies(ctx))]


study_annotators = Step(
    "study_annotators",
    [_study_annotators, _tag_agreements, _inferred_tags],
    reads=[
        ANNOTATIONS,
        CLASSES,
        PSEUDONYMS,
        tables.RATINGS,
        ANNOTATOR_REPORTS,
        tables.RATER_SCALES,
        tables.SIDE_PREFERENCES,
        INFERRED_LABELS,
    ],
    unused=lambda ctx: [] if studies(ctx) else all_tables().values(),
    settings=layout,
    why_not=lambda ctx: None if studies(ctx) else _NO_STUDY,
)
_OF_EVERY_PROJECT = [
    DATASET_STATISTICS,
    AGREEMENT_COEFFICIENTS,
    DATA_MAPS,
    CORRELATION_REPORTS,
    MODEL_SCORES,
    REPORT,
]
overview = Step(
    "overview",
    [_overview, _study_reports],
    if_present=[*report.reads, *READ_BY_THE_PAGE, *study_annotators.writes, REPORT],
    unused=lambda ctx: [] if studies(ctx) else set(all_tables().values()).difference(_OF_EVERY_PROJECT),
    settings=_page_settings,
    makes=_pages,
)
