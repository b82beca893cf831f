"""Deleting the UI's records of a dataset, whose previews quote its texts and annotators."""

import shutil

import dagster as dg

from annomap_assets.orchestration.partitions import partition_of_run
from annomap_assets.project.folder import Project
from annomap_assets.steps.erasing import ui_records_to_erase


def erase_records(project: Project, instance: dg.DagsterInstance) -> None:
    if not (notes := list(ui_records_to_erase(project).glob("*"))):
        return
    datasets = {None, *(note.name for note in notes)}  # A run of the whole project gathers them all.
    for run in instance.get_runs():
        if run.is_finished and partition_of_run(run).dataset in datasets:
            instance.delete_run(run.run_id)
    # Each asset keeps a copy of its last record. Without the notes of what was shown, the sensor records all afresh.
    instance.wipe_assets(instance.get_asset_keys())
    shutil.rmtree(ui_records_to_erase(project).with_name("shown"), ignore_errors=True)
    for note in notes:
        note.unlink()
