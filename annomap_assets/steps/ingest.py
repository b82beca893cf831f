"""Reading a dataset's files."""

import os
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.notes import WARNINGS
from annomap_assets.ingest.corpora.catalog import local_files
from annomap_assets.ingest.paths import source_files
from annomap_assets.project.analysis import AnalysisSettings
from annomap_assets.project.datasets import IMPERSONAL
from annomap_assets.project.studies import Member
from annomap_assets.steps.context import Context
from annomap_assets.steps.erasing import names_people, note_names_to_erase
from annomap_assets.steps.growth import take_in_new
from annomap_assets.steps.step import Outputs, Step, writes
from annomap_assets.store.disk import file_hash
from annomap_assets.store.files import Store
from annomap_assets.store.record import read_record
from annomap_assets.store.tables import studies, votes


def _source_files(ctx: Context) -> list[Path]:
    """Those that are there. The step itself says which one is not."""
    settings = ctx.dataset
    named = source_files(ctx.project.folder, settings)
    return named + (local_files(settings.builtin) if settings.builtin else [])


def _settings(ctx: Context) -> list[object]:
    """The name of a file or its folder can be an annotator's, so renaming one changes the votes."""
    own = ctx.dataset.model_dump(
        exclude={"description", "encoder", "seen_questions", "seen_tags"}, exclude_defaults=True
    )
    if "held_out" in ctx.dataset.model_fields_set:  # Even at its default, it overrules a split.
        own["held_out"] = ctx.dataset.held_out
    if ctx.dataset.anonymize:
        own = {key: value if key in IMPERSONAL else ctx.anonymized(repr(value)) for key, value in own.items()}
    paths = _source_files(ctx)
    # Relative to their common folder, so that a project which is moved stays current.
    root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
    fewest = ctx.project.settings.analysis.min_group_annotators
    if fewest != AnalysisSettings().min_group_annotators:
        own["min_group_annotators"] = fewest
    return [own, [ctx.anonymized(path.relative_to(root).as_posix()) for path in paths]]


def _warn_of_lost_votes(ctx: Context, count: int) -> None:
    """Nothing else tells a file that was cut at the end of a line from a shorter one."""
    before = read_record(Store(ctx.project.folder).path(votes.ANNOTATIONS, ctx.partition))
    if not before or before.rows <= count or before.provenance.recipe.settings[:1] != _settings(ctx)[:1]:
        return
    # An upgrade can count fewer votes in the same files.
    if sorted(map(file_hash, set(_source_files(ctx)))) != sorted(before.provenance.recipe.files.values()):
        ctx.warn(
            f"The files now hold {count:,} votes, and held {before.rows:,} at the last run. Unless you removed some, "
            "a file is cut short or gone: export it again."
        )


@writes(
    votes.ANNOTATIONS,
    votes.ITEMS,
    votes.CLASSES,
    votes.ANNOTATOR_ATTRIBUTES,
    votes.ITEM_TARGETS,
    votes.MACHINE_LABELS,
    votes.UNVOTED_ITEMS,
    votes.ITEM_EMBEDDINGS,
    votes.REFERENCE_LABELS,
    votes.REVIEWS,
    votes.CONTROL_VOTES,
    votes.VOTE_TIMES,
    votes.ITEM_DATES,
    votes.VOTE_ROUNDS,
    votes.EXCLUDED_VOTES,
    votes.INGEST_NOTES,
    studies.RATINGS,
    studies.PAIRS,
)
def _ingest(ctx: Context) -> Outputs:
    from annomap_assets.analysis.agreement.small_groups import withholding_small_groups
    from annomap_assets.ingest.cleaning.annotators import without_names
    from annomap_assets.questions.reading import read_dataset

    if (
        isinstance(ctx.dataset, Member)
        and ctx.dataset_name == ctx.project.settings.datasets_in(ctx.dataset.study)[0]
    ):
        take_in_new(ctx.project, ctx.dataset.study, ctx.log)  # The sensor then starts on the new datasets.
    try:
        tables = read_dataset(ctx.project, ctx.dataset, ctx.progress).tables
    except AnnomapError as error:
        if not ctx.dataset.anonymize:
            raise
        message = without_names(str(error), _source_files(ctx))
    else:
        for kind, count, detail in tables[votes.INGEST_NOTES].rows():
            if kind in WARNINGS:
                ctx.warn(f"{detail} ({count:,})")
        _warn_of_lost_votes(ctx, tables[votes.ANNOTATIONS].height)
        if ctx.dataset.anonymize and names_people(ctx.previous(votes.ANNOTATIONS).lazy()):
            note_names_to_erase(ctx.project, ctx.dataset_name)
        attributes = withholding_small_groups(
            tables[votes.ANNOTATOR_ATTRIBUTES],
            tables[votes.ANNOTATIONS]["annotator_id"],
            ctx.project.settings.analysis.min_group_annotators,
        )
        return {**tables, votes.ANNOTATOR_ATTRIBUTES: attributes}
    # Raised out here so that the original is not logged as its cause.
    raise AnnomapError(
        f"{message}\nNames are kept out of the log. `annomap add --name {ctx.dataset_name}` shows them."
    )


annotations = Step("annotations", [_ingest], settings=_settings, files=_source_files)
VOTES = [
    table
    for table in annotations.writes
    if table not in (votes.REVIEWS, votes.REFERENCE_LABELS, votes.INGEST_NOTES)
]
"""What a review leaves as it is."""
