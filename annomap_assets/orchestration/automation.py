"""The schedule, and the sensor that watches files, carries each refresh on and keeps the UI truthful."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg

from annomap_assets.engine.state import ProjectState
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.assets import PLANNED_TAG
from annomap_assets.orchestration.display import correct, note_disturbed
from annomap_assets.orchestration.erasing import erase_records
from annomap_assets.orchestration.liveness import fail_dead_runs
from annomap_assets.orchestration.partitions import key_of, partition_of_run, tasks_of_run
from annomap_assets.orchestration.refresher import Refresher, Request, open_refresh
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ScheduleSettings
from annomap_assets.steps import pipeline, state_of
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
            dg.AssetSelection.assets(
                *(table.name for step in pipeline().steps if step.scope is scope for table in step.writes)
            ),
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
        try:
            state = state_of(Project.load(folder))
        except AnnomapError as error:
            return dg.SkipReason(str(error))
        for dataset in state.project.settings.datasets:
            open_refresh(state.project, dataset)
        requests = Refresher(state).next_requests(_busy(context.instance))
        first = [_run_request(each) for each in requests if each.batch.steps[0].scope is Scope.DATASET]
        return first or dg.SkipReason("No dataset has changed. refresh_sensor starts any model that is due.")

    return refresh_schedule


def refresh_sensor(folder: Path, jobs: list[Job]) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=jobs, minimum_interval_seconds=TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def refresh_sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Refreshes a dataset whose files changed, retries what failed, and reports what is out of date."""
        fail_dead_runs(folder, context.instance)
        busy = _busy(context.instance)  # Before the state: a run that ends in between must not look undone.
        try:
            state = state_of(Project.load(folder))
        except AnnomapError as error:
            return dg.SensorResult(
                skip_reason=f"Nothing runs until this is corrected. {error}", cursor=context.cursor
            )
        erase_records(state.project, context.instance)
        cursor = _follow_failures(state, context)
        refresher = Refresher(state)
        refresher.open_changed()
        due = refresher.next_requests(busy)
        to_record = correct(state, context.instance, busy | {each.batch.partition for each in due})
        requests = [_run_request(each, name_job=True) for each in due]
        requests += [_run_request(each, name_job=True, purpose="display") for each in to_record]
        waiting = ", ".join(sorted(filter(None, refresher.being_written)))
        idle = f"Waiting for the files of {waiting} to stop changing." if waiting else "Nothing is due."
        return dg.SensorResult(requests, None if requests else idle, cursor)

    return refresh_sensor


def _follow_failures(state: ProjectState, context: dg.SensorEvaluationContext) -> str | None:
    """Deals with the runs that have failed since the sensor's cursor, and returns the new one."""
    since = datetime.fromisoformat(context.cursor) if context.cursor else datetime.fromtimestamp(0, UTC)
    ended = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], updated_after=since)
    records = [each for each in context.instance.get_run_records(ended) if each.update_timestamp > since]
    for run in (each.dagster_run for each in records):
        for task in tasks_of_run(run) if run.tags.get(PLANNED_TAG) != "display" else ():
            note_disturbed(state.project, task, run.run_id)
            dataset = task.partition.dataset
            is_asked_for = dataset and state.project.asks_for(*task.partition.names)
            if dataset and is_asked_for and "dagster/backfill" in run.tags and state[task].state == "failed":
                # A backfill gives up all that follows a failure, even the report, which can do without it.
                following = [step for step in state.pipeline.downstream(task.step) if not step.trains]
                open_refresh(state.project, dataset, following or [task.step])
    return max((each.update_timestamp for each in records), default=since).isoformat()


def _busy(instance: dg.DagsterInstance) -> set[Partition]:
    return {partition_of_run(run) for run in instance.get_runs(dg.RunsFilter(statuses=UNDER_WAY))}


def _run_request(request: Request, name_job: bool = False, purpose: str = "refresh") -> dg.RunRequest:
    steps = request.batch.steps
    return dg.RunRequest(
        run_key=request.key,
        tags={PLANNED_TAG: purpose},
        job_name=_job_name(steps[0].scope) if name_job else None,
        partition_key=key_of(request.batch.partition),
        asset_selection=[dg.AssetKey(table.name) for step in steps for table in step.writes],
    )
