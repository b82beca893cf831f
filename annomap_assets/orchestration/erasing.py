"""Deleting the UI's records of a dataset, whose previews quote its texts and annotators."""

import dagster as dg

from annomap_assets.orchestration.assets import materializations
from annomap_assets.orchestration.graph import ASSETS, partition_of_run
from annomap_assets.orchestration.liveness import silent_runs
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import all_tasks
from annomap_assets.steps.erasing import ui_records_to_erase


def erase_records(project: Project, instance: dg.DagsterInstance) -> None:
    if not (notes := list(ui_records_to_erase(project).glob("*"))):
        return
    datasets = {None, *(note.name for note in notes)}  # A run of the whole project gathers them all.
    killed = {run.run_id for run in silent_runs(project.folder, instance)}
    for run in (each.dagster_run for each in instance.get_run_records()):
        if (run.is_finished or run.run_id in killed) and partition_of_run(run).dataset in datasets:
            instance.delete_run(run.run_id)
    # Each asset keeps a copy of its last record, so all are wiped, and what is still stored is recorded afresh.
    instance.wipe_assets(instance.get_asset_keys())
    state = ProjectState(project)
    for task in filter(state.has_rows, all_tasks(project, [asset.main for asset in ASSETS])):
        for event in materializations(state, task):
            instance.report_runless_asset_event(event)
    for note in notes:
        note.unlink()
