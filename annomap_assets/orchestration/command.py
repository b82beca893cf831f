"""The runs of a command, which are carried out in its own process and recorded in the project's instance."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import dagster as dg

from annomap_assets.orchestration.assets import build_assets
from annomap_assets.orchestration.automation import job_name, refresh_jobs, run_request
from annomap_assets.orchestration.due import Run, ready_runs, without_skipped
from annomap_assets.orchestration.instance import open_instance
from annomap_assets.orchestration.resources import STORE, Session, store_resource
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class CommandRuns:
    def __init__(self, project: Project, listener: Listener) -> None:
        self._project, self._listener = project, listener
        self._forced: list[Task] = []
        self._instance = open_instance(project)
        store = store_resource(project.folder, Session(lambda: project, listener, self._forced))
        assets = build_assets(project)
        self._definitions = dg.Definitions(assets, jobs=refresh_jobs(assets), resources={STORE: store})

    def carry_out(self, runs: Iterable[Run], forced: Collection[Task]) -> None:
        """The listener is told of each step that fails."""
        self._forced[:] = forced
        for run in runs:
            self._finish(run)

    def _finish(self, whole: Run) -> None:
        if run := without_skipped(self._project, whole, self._listener):
            self._execute(run)
            # Dagster leaves out what follows a step that failed, or that turned out not to apply.
            state = ProjectState(self._project)
            for rest in ready_runs(state, [task for task in run.tasks[1:] if state[task].state == "stale"]):
                self._finish(rest)

    def _execute(self, run: Run) -> None:
        request, job = run_request(run), self._definitions.resolve_job_def(job_name(run.tasks[0].step.scope))
        try:
            with suppress(dg.Failure):  # The listener has been told.
                job.execute_in_process(
                    QUIET,
                    self._instance,
                    request.partition_key,
                    asset_selection=request.asset_selection,
                    tags=request.tags,
                )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
