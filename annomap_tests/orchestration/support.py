"""Dagster's daemon and UI, played in this process."""

import dagster as dg

from annomap_assets.engine.pipeline import Pipeline
from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.display import QUIET
from annomap_assets.orchestration.instance import open_instance
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline


def keep_steps(monkeypatch, *names):
    """Leaves only these steps in the pipeline, so that a refresh ends soon."""
    smaller = Pipeline(step for step in pipeline().steps if step.name in names)
    for name, value in vars(smaller).items():
        monkeypatch.setattr(pipeline(), name, value)


class Daemon:
    def __init__(self, annomap):
        self.definitions = build_definitions(annomap.folder)
        self.instance = open_instance(Project.load(annomap.folder))
        self.cursor = None

    def sense(self):
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("refresh_sensor").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick

    def strike(self):
        repository = self.definitions.get_repository_def()
        context = dg.build_schedule_context(instance=self.instance, repository_def=repository)
        return self.definitions.resolve_schedule_def("refresh_schedule").evaluate_tick(context)

    def materialize(self, assets, partition, tags=None):
        scope = "project" if partition is None else "model" if "|" in partition else "dataset"
        return self.definitions.resolve_job_def(f"refresh_{scope}").execute_in_process(
            QUIET, self.instance, partition, raise_on_error=False, asset_selection=assets, tags=tags
        )

    def by_hand(self, step_name, partition):
        (step,) = (step for step in pipeline().steps if step.name == step_name)
        return self.materialize([dg.AssetKey(table.name) for table in step.writes], partition)

    def settle(self):
        """Ticks, and carries out the runs, until the sensor asks for none."""
        for _ in range(10):
            if not (requests := self.sense().run_requests):
                return
            for request in requests:
                self.materialize(request.asset_selection, request.partition_key, request.tags)
        raise AssertionError("The sensor never rests.")

    def shown(self, asset, partition):
        """The partition's colour, and the latest result of its check `is_current`."""
        key = dg.AssetKey(asset)
        definition = self.definitions.resolve_assets_def(key).partitions_def
        colour = self.instance.get_status_by_partition(key, [partition], definition)[partition]
        history = self.instance.event_log_storage.get_asset_check_execution_history(
            dg.AssetCheckKey(key, "is_current"), limit=100
        )
        latest = next((each for each in history if each.partition == partition), None)
        is_evaluated = latest and latest.event.dagster_event.event_type_value == "ASSET_CHECK_EVALUATION"
        return colour and colour.value, latest.event.asset_check_evaluation if is_evaluated else None

    def metadata(self, asset, partition):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[partition])
        return self.instance.fetch_materializations(wanted, limit=1).records[0].asset_materialization.metadata
