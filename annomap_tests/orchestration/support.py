"""Dagster's daemon and UI, played in this process."""

import dagster as dg

from annomap_assets.orchestration.code_location import build_definitions
from annomap_assets.orchestration.command import QUIET
from annomap_assets.orchestration.instance import open_instance
from annomap_assets.project.folder import Project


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

    def by_hand(self, asset, partition, tags=None):
        return self.materialize([dg.AssetKey(asset)], partition, tags)

    def settle(self):
        """Ticks, and carries out the runs, until the sensor twice asks for none."""
        idle = 0
        for _ in range(20):
            requests = self.sense().run_requests
            if (idle := 0 if requests else idle + 1) == 2:
                return
            for request in requests:
                self.materialize(request.asset_selection, request.partition_key, request.tags)
        raise AssertionError("The sensor never rests.")

    def records(self):
        """Each materialization, oldest first, as its asset, its partition and its metadata."""
        found = [
            record
            for key in self.instance.get_asset_keys()
            for record in self.instance.fetch_materializations(key, limit=1000).records
        ]
        return [
            (each.asset_key.path[-1], each.partition_key, each.asset_materialization.metadata)
            for each in sorted(found, key=lambda each: each.storage_id)
        ]
