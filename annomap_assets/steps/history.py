"""The headline figures of each refresh, and the paper's figures, across a dataset's models."""

from datetime import UTC, datetime

from annomap_assets.analysis.agreement.history import agreement_drop, extended
from annomap_assets.steps import labels, paper
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Step, writes
from annomap_assets.store.tables.labels import AGREEMENT_LEVELS
from annomap_assets.store.tables.maps import CONTROL_CONFIDENCES, CORRELATION_REPORTS, DATA_MAPS, MODEL_SCORES
from annomap_assets.store.tables.operations import REFRESH_HISTORY

AGREEMENT_HOLDS = "agreement_holds"


@writes(REFRESH_HISTORY)
def _refresh_history(ctx: Context) -> Output:
    """Adds this refresh's headline figures to those of the earlier ones."""
    now = datetime.now(UTC).replace(tzinfo=None)
    earlier = ctx.previous(REFRESH_HISTORY, if_lost="it starts again")
    history = extended(earlier, ctx.query("agreement/refresh_history"), now)
    allowed = ctx.project.settings.schedule.agreement_drop
    if drop := agreement_drop(history, allowed, ctx.question.watched_alpha):
        ctx.warn(drop, check=AGREEMENT_HOLDS)
    return history


refresh_history = Step(
    "refresh_history",
    [_refresh_history, paper.paper_figures, paper.suspect_labels],
    reads=[*labels.majority_labels.writes, AGREEMENT_LEVELS],
    if_present=[DATA_MAPS, CONTROL_CONFIDENCES, CORRELATION_REPORTS, MODEL_SCORES],
    settings=lambda ctx: {"agreement_drop": ctx.project.settings.schedule.agreement_drop},
)
