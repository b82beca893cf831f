"""A project's Dagster definitions."""

import textwrap
from pathlib import Path

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.assets import build_assets
from annomap_assets.orchestration.automation import job_name, refresh_jobs, refresh_schedule, refresh_sensor
from annomap_assets.orchestration.pulling import pull_schedule
from annomap_assets.orchestration.resources import STORE, store_resource
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project, read_settings_text
from annomap_assets.project.settings import Settings, parse_settings
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Scope


def build_definitions(folder: Path) -> dg.Definitions:
    settings, notice = _settings_or_last_good(folder)
    assets = build_assets(Project(folder, settings), notice)
    jobs = {job.name: job for job in refresh_jobs(assets)}
    is_live = any(dataset.label_studio for dataset in settings.datasets.values())
    pulls = [pull_schedule(folder, settings.schedule)] if is_live else []
    return dg.Definitions(
        assets=assets,
        jobs=list(jobs.values()),
        schedules=[refresh_schedule(folder, settings.schedule, jobs[job_name(Scope.DATASET)]), *pulls],
        sensors=[refresh_sensor(folder, list(jobs.values()))],
        resources={STORE: store_resource(folder)},
        executor=dg.in_process_executor,  # A process per step would cost more than most steps do.
    )


def _settings_or_last_good(folder: Path) -> tuple[Settings, str]:
    """With a broken annomap.toml the location stays up, and gives a notice for every asset to show."""
    last_good = Store(folder).hidden / "last-good.toml"
    known = last_good.read_text(encoding="utf-8") if last_good.exists() else None
    try:
        text = read_settings_text(folder)
        settings = parse_settings(text)
    except AnnomapError as error:
        if known is None:
            raise
        quoted = textwrap.indent(str(error), "    ")  # A block of code, in which nothing is Markdown.
        return parse_settings(known), f"**Nothing runs until annomap.toml is corrected.**\n\n{quoted}\n\n"
    if text != known:
        write_text(last_good, text)
    return settings, ""
