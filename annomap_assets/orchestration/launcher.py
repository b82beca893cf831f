"""Sending runs to Celery workers, with training on a queue of its own."""

from typing import Any

from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_QUEUE_TAG

from annomap_assets.orchestration.graph import partition_of_run
from annomap_assets.orchestration.instance import TRAINING_QUEUE


class QueueingLauncher(CeleryRunLauncher):
    """Chooses the queue at launch, since a run started in the UI carries no tag of ours."""

    def launch_run(self, context: Any) -> None:
        run = context.dagster_run
        if partition_of_run(run).model:
            queued = run.with_tags({**run.tags, DAGSTER_CELERY_QUEUE_TAG: TRAINING_QUEUE})
            context = context._replace(dagster_run=queued)
        super().launch_run(context)

    @property
    def supports_check_run_worker_health(self) -> bool:
        """Celery goes on calling a killed worker's task started. The sensor finds those."""
        return False
