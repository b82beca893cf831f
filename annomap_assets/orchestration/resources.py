"""The resource through which a run reaches the project's store."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.liveness import alive
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener
from annomap_assets.steps.cache.status import publish_project
from annomap_assets.steps.cache.task import Task

STORE = "store"


@dataclass(frozen=True)
class Session:
    project: Callable[[], Project]
    listener: Listener | None = None
    forced: Collection[Task] = ()


def store_resource(folder: Path, of_the_command: Session | None = None) -> dg.ResourceDefinition:
    """Publishing is not an asset, since one failed model would block it. The command publishes for all its runs."""

    def around_the_run(context: dg.InitResourceContext) -> Iterator[Session]:
        with alive(folder, context.run):
            try:
                yield of_the_command or Session(partial(Project.load, folder))
            finally:
                project = None
                with suppress(AnnomapError):  # The steps have said what is wrong with the settings.
                    project = None if of_the_command else Project.load(folder)
                for notice in publish_project(project) if project else []:
                    (context.log.warning if context.log else print)(notice)

    return dg.ResourceDefinition(around_the_run, description="Publishes annomap.duckdb when the run ends.")
