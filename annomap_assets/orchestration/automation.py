"""The jobs, the schedule, and the sensor that watches files and carries each refresh on."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.assets import STEPS_TAG
from annomap_assets.orchestration.due import Run
from annomap_assets.orchestration.erasing import erase_records
from annomap_assets.orchestration.graph import ASSET_OF, key_of, partition_of_run
from annomap_assets.orchestration.liveness import silent_runs
from annomap_assets.orchestration.refresher import Refresher, open_refresh
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ScheduleSettings
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.versions import was_upgraded
from annomap_assets.store.schema import Partition, Scope

Job = Any  # Dagster does not export the type that define_asset_job returns.

TICK_SECONDS = 5
SILENT_SECONDS = 10
UNDER_WAY = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]


def job_name(scope: Scope) -> str:
    return f"refresh_{scope.name.lower()}"


def refresh_jobs(assets: Sequence[dg.AssetsDefinition]) -> list[Job]:
    """One per scope, since assets with different partitions cannot share a run."""
    return [
        dg.define_asset_job(job_name(scope), own)
        for scope in Scope
        if (own := [each for each in assets if ASSET_OF[each.op.name].main.scope is scope])
    ]


def run_request(run: Run, key: str | None = None) -> dg.RunRequest:
    return dg.RunRequest(
        run_key=key,
        tags={STEPS_TAG: " ".join(run.steps)},
        job_name=job_name(run.tasks[0].step.scope),
        partition_key=key_of(run.partition),
        asset_selection=[*{dg.AssetKey(name) for step in run.steps for name in ASSET_OF[step].keys}],
    )


def timing(settings: ScheduleSettings) -> dict[str, Any]:
    """What every schedule is given."""
    status = dg.DefaultScheduleStatus["RUNNING" if settings.enabled else "STOPPED"]
    return {"cron_schedule": settings.cron, "execution_timezone": settings.timezone, "default_status": status}


def refresh_schedule(folder: Path, settings: ScheduleSettings, job: Job) -> dg.ScheduleDefinition:
    @dg.schedule(job=job, **timing(settings))
    def refresh_schedule(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Refreshes every dataset. It starts the first runs, and refresh_sensor starts those that follow."""
        try:
            state = ProjectState(Project.load(folder))
        except AnnomapError as error:
            return dg.SkipReason(str(error))
        for dataset in state.project.settings.datasets:
            open_refresh(state.project, dataset)
        if _is_backfilling(context.instance):
            return dg.SkipReason("refresh_sensor starts the runs once the backfill has ended.")
        runs = Refresher(state).next_runs(_busy(context.instance))
        first = [run_request(run, key) for run, key in runs.items() if len(run.partition.names) == 1]
        return first or dg.SkipReason("No dataset's run is due. refresh_sensor starts any model that is.")

    return refresh_schedule


def refresh_sensor(folder: Path, jobs: list[Job]) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=jobs, minimum_interval_seconds=TICK_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def refresh_sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Refreshes a dataset whose files changed, and tries again what failed."""
        _fail_killed_runs(folder, context)
        if _is_backfilling(context.instance):
            return dg.SkipReason("Waiting for a backfill to end.")
        if was_upgraded():  # Its runs would load the new code, and nothing they built would pass as current.
            return dg.SkipReason("annomap was upgraded. Restart `annomap ui`.")
        busy = _busy(context.instance)  # Before the state: a run that ends in between must not look undone.
        try:
            state = ProjectState(Project.load(folder))
        except AnnomapError as error:
            return dg.SkipReason(f"Nothing runs until this is corrected. {error}")
        erase_records(state.project, context.instance)
        refresher = Refresher(state)
        refresher.open_changed()
        requests = [run_request(run, key) for run, key in refresher.next_runs(busy).items()]
        waiting = ", ".join(sorted(filter(None, refresher.being_written)))
        idle = f"Waiting for the files of {waiting} to stop changing." if waiting else "Nothing is due."
        return requests or dg.SkipReason(idle)

    return refresh_sensor


def _fail_killed_runs(folder: Path, context: dg.SensorEvaluationContext) -> None:
    """The cursor says since when each run has been silent."""
    before = json.loads(context.cursor) if context.cursor and context.cursor.startswith("{") else {}
    since = {}
    for run in silent_runs(folder, context.instance):
        since[run.run_id] = before.get(run.run_id, time.time())
        if time.time() - since[run.run_id] > SILENT_SECONDS:
            # Not marked public. The only public way to free a run's place is to delete its record.
            context.instance.report_run_failed(run, "This run was killed. The next one takes up its work.")
    context.update_cursor(json.dumps(since))


def _is_backfilling(instance: dg.DagsterInstance) -> bool:
    """Not marked public. Runs' tags would show no backfill before its first run, or between two."""
    return any(each.status.name == "REQUESTED" for each in instance.get_backfills(limit=10))


def _busy(instance: dg.DagsterInstance) -> set[Partition]:
    records = instance.get_run_records(dg.RunsFilter(statuses=UNDER_WAY))
    return {partition_of_run(each.dagster_run) for each in records}
