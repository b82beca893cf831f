"""Each step as a Dagster asset per table that it writes, with that table's checks."""

from collections.abc import Iterator

import dagster as dg

from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.metadata import column_schema, materialization_metadata, observation
from annomap_assets.orchestration.partitions import Partitions, mapping
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.validation import DeclarationError, key_rule, value_rules

DECLARATION_CHECK = "matches_declaration"
TRAINING_POOL = "training"

Event = dg.MaterializeResult[None] | dg.AssetCheckResult


def as_asset(step: Step, partitions: Partitions) -> dg.AssetsDefinition:
    partitions_def = partitions.of(step.scope)
    deps = [dg.AssetDep(each.name, partition_mapping=mapping(step.scope, each.scope)) for each in step.inputs]

    @dg.multi_asset(
        name=step.name,
        description=step.compute.__doc__,
        specs=[_spec(step, table, deps) for table in step.writes],
        check_specs=[spec for table in step.writes for spec in _check_specs(step, table, partitions_def)],
        partitions_def=partitions_def,
        required_resource_keys={"runner"},
        pool=TRAINING_POOL if step.trains else None,
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Event]:
        partition = partitions.parse(context.partition_key, step.scope) if partitions_def else Partition()
        try:
            outcome = context.resources.runner.run(Task(step, partition), context.log.info)
        except AnnomapError as error:
            if isinstance(error, DeclarationError):
                yield _check(error.table, DECLARATION_CHECK, str(error), dg.AssetCheckSeverity.ERROR)
            raise dg.Failure(str(error), allow_retries=False) from None
        if outcome is None:
            return
        for file in outcome.files:
            yield _result(step, file, outcome.was_rebuilt)
        for exhibit in outcome.exhibits:
            context.log_event(observation(exhibit))

    return materialize


def _spec(step: Step, table: Table, deps: list[dg.AssetDep]) -> dg.AssetSpec:
    return dg.AssetSpec(
        table.name,
        deps=deps,
        description=table.description,
        group_name=step.group,
        code_version=str(step.version),
        skippable=True,
        kinds={"duckdb", "pytorch"} if step.trains else {"duckdb"},
        metadata={"dagster/column_schema": column_schema(table), "dagster/table_name": table.name},
    )


def _check_specs(
    step: Step, table: Table, partitions_def: dg.PartitionsDefinition | None
) -> Iterator[dg.AssetCheckSpec]:
    rules = "; ".join([key_rule(table), *value_rules(table)])
    descriptions = {DECLARATION_CHECK: f"Checked before any row is stored: {rules}."}
    descriptions |= {check.name: check.description for check in step.checks if check.table is table}
    for name, description in descriptions.items():
        yield dg.AssetCheckSpec(
            name, asset=table.name, description=description, partitions_def=partitions_def
        )


def _result(step: Step, file: StoredFile, was_rebuilt: bool) -> dg.MaterializeResult[None]:
    found = file.record.provenance.failed_checks
    names = [DECLARATION_CHECK, *(check.name for check in step.checks if check.table is file.table)]
    return dg.MaterializeResult(
        asset_key=file.table.name,
        metadata=materialization_metadata(file, was_rebuilt),
        data_version=dg.DataVersion(file.record.digest),
        check_results=[
            _check(file.table, name, found.get(name), dg.AssetCheckSeverity.WARN) for name in names
        ],
    )


def _check(
    table: Table, name: str, problem: str | None, severity: dg.AssetCheckSeverity
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=problem is None, asset_key=table.name, check_name=name, description=problem, severity=severity
    )
