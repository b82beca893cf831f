"""Sending runs to Celery workers, with training on a queue of its own."""

from typing import Any

from dagster_celery.launcher import CeleryRunLauncher
from dagster_celery.tags import DAGSTER_CELERY_QUEUE_TAG

from annomap_assets.orchestration.instance import TRAINING_QUEUE
from annomap_assets.orchestration.partitions import tasks_of_run


class QueueingLauncher(CeleryRunLauncher):
    """Chooses the queue at launch, since a run started in the UI carries no tag of ours."""

    def launch_run(self, context: Any) -> None:
        run = context.dagster_run
        if any(task.step.trains for task in tasks_of_run(run)):
            context = context._replace(
                dagster_run=run.with_tags({**run.tags, DAGSTER_CELERY_QUEUE_TAG: TRAINING_QUEUE})
            )
        super().launch_run(context)
