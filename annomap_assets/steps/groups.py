"""Steps that break agreement and confidence down by demographic group, topic and target."""

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.labels import AGREEMENT_LEVELS, GROUP_AGREEMENTS, MAJORITY_LABELS
from annomap_assets.store.tables.maps import CONTROL_CONFIDENCES, DATA_MAPS, GROUP_CONFIDENCES
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES
from annomap_assets.store.tables.votes import ANNOTATIONS, ANNOTATOR_ATTRIBUTES, CLASSES, ITEM_TARGETS, ITEMS

GROUPS = [ITEMS, ITEM_TARGETS, ANNOTATOR_ATTRIBUTES]


def _min_annotators(ctx: Context) -> int:
    return ctx.project.settings.analysis.min_group_annotators


def _means(ctx: Context, scores_sql: str, name: str) -> list[dict[str, object]]:
    from annomap_assets.analysis.agreement.groups import group_means
    from annomap_assets.analysis.agreement.small_groups import withholding_small_groups
    from annomap_assets.analysis.bootstrap import BLOCKS

    scores = ctx.query(scores_sql)
    # A group that is large enough may have few members with anything to measure.
    groups = withholding_small_groups(
        ctx.read(ANNOTATOR_ATTRIBUTES), scores["annotator_id"].drop_nulls(), _min_annotators(ctx)
    )
    sources = {**ctx.sources(), "scores": scores, ANNOTATOR_ATTRIBUTES.name: groups}
    totals = run_sql("groups/group_totals", sources, blocks=BLOCKS)
    if totals.is_empty():
        raise NotApplicable("There are no demographics, topics or targets with anything to measure.")
    return group_means(totals, name)


@step(
    writes=[GROUP_AGREEMENTS],
    reads=[*GROUPS, ANNOTATIONS, MAJORITY_LABELS, AGREEMENT_LEVELS],
    settings=_min_annotators,
)
def group_agreements(ctx: Context) -> Rows:
    return frame_of(GROUP_AGREEMENTS, _means(ctx, "groups/agreement_scores", "agreement"))


@step(
    writes=[GROUP_CONFIDENCES],
    reads=[*GROUPS, ANNOTATIONS, CLASSES, EPOCH_PROBABILITIES, DATA_MAPS],
    if_present=[CONTROL_CONFIDENCES],
    settings=_min_annotators,
)
def group_confidences(ctx: Context) -> Rows:
    return frame_of(GROUP_CONFIDENCES, _means(ctx, "groups/confidence_scores", "confidence"))
