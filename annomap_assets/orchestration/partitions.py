"""Partitions as Dagster's definitions and keys."""

import dagster as dg

from annomap_assets.engine.task import Task
from annomap_assets.project.settings import Settings
from annomap_assets.steps import pipeline
from annomap_assets.store.schema import Partition, Scope


class Partitions:
    def __init__(self, settings: Settings) -> None:
        self.by_dataset = dg.StaticPartitionsDefinition(list(settings.datasets))
        models = dg.StaticPartitionsDefinition(list(settings.models))
        self.by_model = dg.MultiPartitionsDefinition({"dataset": self.by_dataset, "model": models})

    def of(self, scope: Scope) -> dg.PartitionsDefinition | None:
        return {Scope.DATASET: self.by_dataset, Scope.MODEL: self.by_model}.get(scope)

    def parse(self, key: str, scope: Scope) -> Partition:
        if scope is Scope.MODEL:
            return Partition(**self.by_model.get_partition_key_from_str(key).keys_by_dimension)
        return Partition(key)


def key_of(partition: Partition) -> str | None:
    if partition.model is None:
        return partition.dataset
    return dg.MultiPartitionKey(dict(zip(Scope.MODEL.columns, partition.names, strict=True)))


def mapping(reader: Scope, source: Scope) -> dg.PartitionMapping | None:
    if {reader, source} == {Scope.DATASET, Scope.MODEL}:
        return dg.MultiToSingleDimensionPartitionMapping("dataset")
    return None


def partition_of_run(run: dg.DagsterRun) -> Partition:
    if "dagster/partition/model" in run.tags:
        return Partition(*(run.tags[f"dagster/partition/{dimension}"] for dimension in Scope.MODEL.columns))
    return Partition(run.tags.get("dagster/partition"))


def tasks_of_run(run: dg.DagsterRun) -> list[Task]:
    """A run with no selection is taken to have every step that fits its partition."""
    partition, selection = partition_of_run(run), run.asset_selection
    if run.job_name == "pull_label_studio":
        return []
    return [
        Task(step, partition)
        for step in pipeline().steps
        if len(step.scope.columns) == len(partition.names)
        and (selection is None or dg.AssetKey(step.writes[0].name) in selection)
    ]
