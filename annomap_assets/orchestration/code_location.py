"""A project's Dagster definitions."""

import logging
from pathlib import Path

import dagster as dg

from annomap_assets.engine.registry import all_steps
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.assets import as_asset
from annomap_assets.orchestration.automation import refresh_jobs, refresh_schedule, refresh_sensor
from annomap_assets.orchestration.partitions import Partitions
from annomap_assets.orchestration.runner import StepRunner
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import read_settings_text
from annomap_assets.project.settings import Settings, parse_settings
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Scope


def build_definitions(folder: Path) -> dg.Definitions:
    settings = _settings_or_last_good(folder)
    partitions = Partitions(settings)
    jobs = refresh_jobs()
    return dg.Definitions(
        assets=[as_asset(step, partitions) for step in all_steps()],
        jobs=list(jobs.values()),
        schedules=[refresh_schedule(folder, settings.schedule, jobs[Scope.DATASET])],
        sensors=[refresh_sensor(folder, list(jobs.values()))],
        resources={"runner": StepRunner(folder).as_resource()},
        executor=dg.in_process_executor,  # A process per step would cost more than most steps do.
    )


def _settings_or_last_good(folder: Path) -> Settings:
    """With a broken annomap.toml the location stays up, so that every tick and run can say what is wrong."""
    last_good = Store(folder).hidden / "last-good.toml"
    known = last_good.read_text(encoding="utf-8") if last_good.exists() else None
    try:
        text = read_settings_text(folder)
        settings = parse_settings(text)
    except AnnomapError as error:
        if known is None:
            raise
        logging.getLogger("annomap").error("%s\nNothing will run until this is corrected.", error)
        return parse_settings(known)
    if text != known:
        write_text(last_good, text)
    return settings
