"""Steps that break agreement and confidence down by demographic group, topic and target."""

from annomap_assets.errors import NotApplicable
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, writes
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.labels import GROUP_AGREEMENTS
from annomap_assets.store.tables.maps import DATA_MAPS, GROUP_CONFIDENCES
from annomap_assets.store.tables.votes import ANNOTATOR_ATTRIBUTES


def _means(ctx: Context, scores_sql: str, name: str) -> list[dict[str, object]]:
    from annomap_assets.analysis.agreement.groups import group_means
    from annomap_assets.analysis.agreement.small_groups import withholding_small_groups
    from annomap_assets.analysis.bootstrap import BLOCKS

    scores = ctx.query(scores_sql)
    # A group that is large enough may have few members with anything to measure.
    groups = withholding_small_groups(
        ctx.read(ANNOTATOR_ATTRIBUTES),
        scores["annotator_id"].drop_nulls(),
        ctx.project.settings.analysis.min_group_annotators,
    )
    sources = {**ctx.sources(), "scores": scores, ANNOTATOR_ATTRIBUTES.name: groups}
    totals = run_sql("groups/group_totals", sources, blocks=BLOCKS)
    if totals.is_empty():
        raise NotApplicable("There are no demographics, topics or targets with anything to measure.")
    return group_means(totals, name)


@writes(GROUP_AGREEMENTS)
def group_agreements(ctx: Context) -> Output:
    return _means(ctx, "groups/agreement_scores", "agreement")


@writes(GROUP_CONFIDENCES, of=DATA_MAPS)
def group_confidences(ctx: Context) -> Output:
    return _means(ctx, "groups/confidence_scores", "confidence")
