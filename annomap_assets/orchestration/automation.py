"""The schedule, and the sensor that watches files and carries each refresh through its runs."""

from pathlib import Path
from typing import Any

import dagster as dg

from annomap_assets.engine.refresher import Refresher, Request
from annomap_assets.engine.registry import all_steps
from annomap_assets.orchestration.liveness import fail_dead_runs
from annomap_assets.orchestration.partitions import key_of, partition_of_run
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ScheduleSettings
from annomap_assets.store.schema import Partition, Scope

Job = Any  # Dagster does not export the type that define_asset_job returns.

TICK_SECONDS = 5
UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]


def _job_name(scope: Scope) -> str:
    return f"refresh_{scope.name.lower()}"


def refresh_jobs() -> dict[Scope, Job]:
    """One per scope, since assets with different partitions cannot share a run."""
    return {
        scope: dg.define_asset_job(
            _job_name(scope),
            [table.name for step in all_steps() if step.scope is scope for table in step.writes],
        )
        for scope in Scope
    }


def refresh_schedule(folder: Path, settings: ScheduleSettings, job: Job) -> dg.ScheduleDefinition:
    @dg.schedule(
        cron_schedule=settings.cron,
        execution_timezone=settings.timezone,
        job=job,
        default_status=dg.DefaultScheduleStatus["RUNNING" if settings.enabled else "STOPPED"],
    )
    def refresh_schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Refreshes every dataset. It starts the first runs, and refresh_sensor starts those that follow."""
        refresher = Refresher(Project.load(folder))
        refresher.open(refresher.project.settings.datasets)
        requests = refresher.next_requests(_busy(context.instance))
        first = [_run_request(each) for each in requests if each.batch.steps[0].scope is Scope.DATASET]
        return first or dg.SkipReason("No dataset has changed. refresh_sensor starts any model that is due.")

    return refresh_schedule


def refresh_sensor(folder: Path, jobs: list[Job]) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=jobs, minimum_interval_seconds=TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def refresh_sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Refreshes a dataset whose files changed, starts each refresh's next runs, and retries what failed."""
        fail_dead_runs(folder, context.instance)
        busy = _busy(context.instance)  # Before the survey: a run that ends in between must not look undone.
        refresher = Refresher(Project.load(folder))
        refresher.open_changed()
        requests = [_run_request(each, name_job=True) for each in refresher.next_requests(busy)]
        waiting = ", ".join(sorted(filter(None, refresher.being_written)))
        idle = f"Waiting for the files of {waiting} to stop changing." if waiting else "Nothing is due."
        return requests or dg.SkipReason(idle)

    return refresh_sensor


def _busy(instance: dg.DagsterInstance) -> set[Partition]:
    return {partition_of_run(run) for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))}


def _run_request(request: Request, name_job: bool = False) -> dg.RunRequest:
    steps = request.batch.steps
    return dg.RunRequest(
        run_key=request.key,
        job_name=_job_name(steps[0].scope) if name_job else None,
        partition_key=key_of(request.batch.partition),
        asset_selection=[dg.AssetKey(table.name) for step in steps for table in step.writes],
    )
