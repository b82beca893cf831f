"""Each step as a Dagster asset per table that it writes, with that table's checks."""

from collections.abc import Callable, Iterator, Sequence

import dagster as dg

from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.display import CURRENT_CHECK, note_shown, verdict_of
from annomap_assets.orchestration.metadata import definition_metadata, materialization_metadata
from annomap_assets.orchestration.partitions import Partitions, mapping
from annomap_assets.orchestration.runner import run_task
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.validation import DeclarationError, key_rule, value_rules

DECLARATION_CHECK = "matches_declaration"
TRAINING_POOL = "training"
PUBLISHER = "publisher"
PLANNED_TAG = "annomap/planned"

Event = dg.MaterializeResult[None] | dg.AssetCheckResult


def as_asset(
    step: Step,
    project: Project,
    notice: str = "",
    prefix: Sequence[str] = (),
    feeders: Sequence[dg.AssetKey] = (),
) -> dg.AssetsDefinition:
    """`notice` opens the description of each of its tables. A step that reads a dataset's files needs the `feeders`."""

    def key(table: Table) -> dg.AssetKey:
        return dg.AssetKey([*prefix, table.name])

    partitions = Partitions(project.settings)
    partitions_def = partitions.of(step.scope)
    deps = [dg.AssetDep(key(each), partition_mapping=mapping(step.scope, each.scope)) for each in step.inputs]
    deps += [dg.AssetDep(each) for each in feeders if partitions_def and not step.inputs]

    @dg.multi_asset(
        name="__".join([*prefix, step.name]),
        description=step.compute.__doc__,
        specs=[
            dg.AssetSpec(
                key(table),
                deps=deps,
                description=notice + table.description,
                group_name=step.group,
                kinds={"duckdb", "pytorch"} if step.trains else {"duckdb"},
                metadata=definition_metadata(project, table),
            )
            for table in step.writes
        ],
        check_specs=[
            dg.AssetCheckSpec(name, asset=key(table), description=description, partitions_def=partitions_def)
            for table in step.writes
            for name, description in _checks(step, table).items()
        ],
        partitions_def=partitions_def,
        required_resource_keys={"_".join([*prefix, PUBLISHER])},
        pool=TRAINING_POOL if step.trains else None,
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Event]:
        partition = partitions.parse(context.partition_key, step.scope) if partitions_def else Partition()
        try:
            yield from _run(context, Project.load(project.folder), Task(step, partition), key)
        except AnnomapError as error:
            if isinstance(error, DeclarationError):
                yield _check(key(error.table), DECLARATION_CHECK, str(error), dg.AssetCheckSeverity.ERROR)
            raise dg.Failure(str(error), allow_retries=False) from None

    return materialize


def _run(
    context: dg.AssetExecutionContext, project: Project, task: Task, key: Callable[[Table], dg.AssetKey]
) -> Iterator[Event]:
    if not project.asks_for(*task.partition.names):
        # Dagster has a partition for every dataset and model, and a backfill waits for each of them.
        for table in task.step.writes:
            yield dg.MaterializeResult(
                asset_key=key(table),
                metadata={
                    "dagster/row_count": 0,
                    "skipped": f"annomap.toml does not ask for {task.partition}.",
                },
                data_version=dg.DataVersion("none"),
                check_results=[_check(key(table), name, None) for name in _checks(task.step, table)],
            )
        return
    outcome = run_task(project, task, context.log.info, PLANNED_TAG in context.run.tags)
    state = state_of(project)
    yield from (_result(state, task, file, key(file.table), outcome.was_rebuilt) for file in outcome.files)
    note_shown(state, task)


def _checks(step: Step, table: Table) -> dict[str, str]:
    rules = "; ".join([key_rule(table), *value_rules(table)])
    return {
        CURRENT_CHECK: "The rows follow from today's files, settings and code, as `annomap status` says.",
        DECLARATION_CHECK: f"Checked before any row is stored: {rules}.",
        **{check.name: check.description for check in step.checks if check.table is table},
    }


def _result(state: ProjectState, task: Task, file: StoredFile, key: dg.AssetKey, was_rebuilt: bool) -> Event:
    problems = file.record.provenance.failed_checks | {CURRENT_CHECK: verdict_of(state[task])[0]}
    return dg.MaterializeResult(
        asset_key=key,
        metadata=materialization_metadata(state, file, was_rebuilt),
        data_version=dg.DataVersion(file.record.digest),
        check_results=[_check(key, name, problems.get(name)) for name in _checks(task.step, file.table)],
    )


def _check(
    key: dg.AssetKey,
    name: str,
    problem: str | None,
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.WARN,
) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=problem is None, asset_key=key, check_name=name, description=problem, severity=severity
    )
