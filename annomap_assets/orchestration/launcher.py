"""Sending runs to Celery workers, with training on a queue of its own."""

from typing import Any

import dagster as dg
from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_QUEUE_TAG

from annomap_assets.engine.registry import all_steps
from annomap_assets.orchestration.instance import TRAINING_QUEUE
from annomap_assets.orchestration.partitions import partition_of_run


class QueueingLauncher(CeleryRunLauncher):
    """Chooses the queue at launch, since a run started in the UI carries no tag of ours."""

    def launch_run(self, context: Any) -> None:
        run = context.dagster_run
        if trains(run):
            context = context._replace(
                dagster_run=run.with_tags({**run.tags, DAGSTER_CELERY_QUEUE_TAG: TRAINING_QUEUE})
            )
        super().launch_run(context)


def trains(run: dg.DagsterRun) -> bool:
    if run.asset_selection is None:
        return partition_of_run(run).model is not None
    return any(dg.AssetKey(step.writes[0].name) in run.asset_selection for step in all_steps() if step.trains)
