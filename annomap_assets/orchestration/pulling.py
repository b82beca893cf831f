"""Pulling from live Label Studio projects, on the schedule."""

from pathlib import Path

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.label_studio.mirror import mirrors, pull_all
from annomap_assets.orchestration.automation import timing
from annomap_assets.orchestration.liveness import alive
from annomap_assets.orchestration.refresher import open_refresh
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ScheduleSettings


def pull_schedule(folder: Path, settings: ScheduleSettings) -> dg.ScheduleDefinition:
    @dg.op
    def pull(context: dg.OpExecutionContext) -> None:
        with alive(folder, context.run):
            try:
                live = mirrors(project := Project.load(folder))
                try:
                    pull_all(live, context.log.info)
                finally:
                    for mirror in live:
                        open_refresh(project, mirror.name)
            except AnnomapError as error:
                raise dg.Failure(str(error)) from None

    @dg.job
    def pull_label_studio() -> None:
        """Fetches new annotations. refresh_sensor then rebuilds what they change."""
        pull()

    return dg.ScheduleDefinition("pull_schedule", job=pull_label_studio, **timing(settings))
