"""Dagster runs in this process, for `annomap run`."""

from collections.abc import Collection

import dagster as dg

from annomap_assets.engine.execution import Listener
from annomap_assets.engine.planning import Batch
from annomap_assets.engine.task import Task
from annomap_assets.orchestration.assets import as_asset
from annomap_assets.orchestration.instance import QUIET, open_instance
from annomap_assets.orchestration.liveness import fail_dead_runs
from annomap_assets.orchestration.partitions import key_of
from annomap_assets.orchestration.runner import StepRunner
from annomap_assets.project.folder import Project

_INTERRUPTIONS = ("DagsterExecutionInterruptedError", "KeyboardInterrupt")


class Headless:
    def __init__(self, project: Project, listener: Listener, forced: Collection[Task]) -> None:
        self.instance = open_instance(project)
        self.project = project
        self.runner = StepRunner(project.folder, listener, forced, is_command=True).as_resource()
        fail_dead_runs(project.folder, self.instance)

    def run(self, batch: Batch) -> list[str]:
        """Returns Dagster's words for each failure."""
        result = dg.materialize(
            [as_asset(step, self.project) for step in batch.steps],
            partition_key=key_of(batch.partition),
            instance=self.instance,
            resources={"runner": self.runner},
            run_config=QUIET,
            raise_on_error=False,
        )
        failures = [event for event in result.all_events if event.is_failure]
        errors = [error for event in failures if (error := getattr(event.event_specific_data, "error", None))]
        if any(error.cls_name in _INTERRUPTIONS for error in errors):
            raise KeyboardInterrupt  # Dagster catches Ctrl-C, and reports it as a failure.
        return list(
            dict.fromkeys(map(_words, [each for each in failures if each.is_step_failure] or failures))
        )

    def close(self) -> None:
        self.instance.dispose()


def _words(failure: dg.DagsterEvent) -> str:
    if failure.is_step_failure and (ours := failure.step_failure_data.user_failure_data):
        return str(ours.description)
    error = getattr(failure.event_specific_data, "error", None)
    return str((error.cause or error).message if error else failure.message).strip()
