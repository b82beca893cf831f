"""The steps as Dagster's assets and partitions."""

from collections.abc import Sequence
from dataclasses import dataclass

import dagster as dg

from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.task import partitions_of
from annomap_assets.steps.pipeline import STEPS
from annomap_assets.steps.step import Step
from annomap_assets.store.schema import Partition, Scope


@dataclass(frozen=True)
class Asset:
    """Dagster's records cost by the key, so one stands for all the tables of its step."""

    name: str
    after: Sequence[str] = ()
    side_steps: Sequence[str] = ()
    """Those that often have nothing to do. With keys of their own they would be green, or fail a backfill."""
    other_keys: Sequence[str] = ()
    chart: str | None = None
    """The table whose chart its page shows."""

    @property
    def steps(self) -> list[Step]:
        return [step for step in STEPS if step.name in (self.name, *self.side_steps)]

    @property
    def main(self) -> Step:
        return next(step for step in STEPS if step.name == self.name)

    @property
    def keys(self) -> list[str]:
        return [self.name, *self.other_keys]


ASSETS = [
    Asset("simulation_scores"),
    Asset("annotations"),
    Asset("majority_labels", ["annotations"]),
    Asset("agreement_levels", ["majority_labels"], chart="agreement_levels"),
    Asset("consensus", ["majority_labels"]),
    Asset("final_labels", ["consensus"], other_keys=["review_queue"]),
    Asset("next_votes", ["final_labels"], ["labeller_evaluations", "hidden_vote_scores"]),
    Asset("epoch_probabilities", ["majority_labels"]),
    Asset("data_maps", ["epoch_probabilities"], chart="data_maps"),
    Asset(
        "correlation_reports",
        ["data_maps", "agreement_levels"],
        ["control_probabilities", "cleaning_scores"],
        chart="confidence_boxes",
    ),
    Asset("report", ["next_votes", "correlation_reports", "simulation_scores"], ["refresh_history"]),
    Asset("overview", ["report"], ["study_annotators"]),
]
ASSET_OF = {step.name: asset for asset in ASSETS for step in asset.steps}


def key_of(partition: Partition) -> str | None:
    return "|".join(partition.names) or None


def parse_key(key: str | None) -> Partition:
    return Partition(*key.split("|")) if key else Partition()


def partition_of_run(run: dg.DagsterRun) -> Partition:
    return parse_key(run.tags.get("dagster/partition"))


class Partitions:
    """Exactly those that annomap.toml asks for. A grid of datasets and models would have others too."""

    def __init__(self, project: Project) -> None:
        self.of = {scope: partitions_of(project, scope, Partition()) for scope in Scope}

    def definition(self, scope: Scope) -> dg.StaticPartitionsDefinition | None:
        keys = ["|".join(each.names) for each in self.of[scope]]
        return None if scope is Scope.PROJECT else dg.StaticPartitionsDefinition(keys)

    def mapping(self, source: Scope, reader: Scope) -> dg.PartitionMapping | None:
        if {source, reader} != {Scope.DATASET, Scope.MODEL}:
            return None
        readers: dict[str, list[str]] = {}
        for pair in self.of[Scope.MODEL]:
            first, then = ("|".join(pair.names[: scope.value]) for scope in (source, reader))
            readers.setdefault(first, []).append(then)
        return dg.StaticPartitionMapping(readers)
