"""Steps that watch the pipeline's own results."""

from datetime import UTC, datetime

from annomap_assets.analysis.agreement.history import agreement_drop, extended
from annomap_assets.engine.context import Context
from annomap_assets.engine.step import Check, step
from annomap_assets.store.frames import Rows
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, DATASET_STATISTICS
from annomap_assets.store.tables.maps import CORRELATION_REPORTS, MODEL_SCORES
from annomap_assets.store.tables.operations import REFRESH_HISTORY

AGREEMENT_HOLDS = Check(
    REFRESH_HISTORY,
    "agreement_holds",
    "Krippendorff's alpha has not fallen by more than schedule.agreement_drop.",
)


# No input is required: a step whose input was skipped is stored empty, which would lose the history.
@step(
    writes=[REFRESH_HISTORY],
    if_present=[DATASET_STATISTICS, AGREEMENT_COEFFICIENTS, CORRELATION_REPORTS, MODEL_SCORES],
    settings=lambda ctx: {"agreement_drop": ctx.project.settings.schedule.agreement_drop},
    checks=[AGREEMENT_HOLDS],
)
def refresh_history(ctx: Context) -> Rows:
    """Adds this refresh's headline figures to those of the earlier ones."""
    now = datetime.now(UTC).replace(tzinfo=None)
    earlier = ctx.previous(REFRESH_HISTORY, if_lost="it starts again")
    history = extended(earlier, ctx.query("agreement/refresh_history"), now)
    if drop := agreement_drop(history, ctx.project.settings.schedule.agreement_drop, ctx.dataset.interval):
        ctx.warn(drop, check=AGREEMENT_HOLDS.name)
    return history
