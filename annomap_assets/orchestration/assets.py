"""What Dagster runs for each asset."""

import time
from collections.abc import Iterator, Sequence

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.graph import ASSET_OF, ASSETS, Asset, Partitions, key_of, partition_of_run
from annomap_assets.orchestration.metadata import definition_metadata, description, materialization_metadata
from annomap_assets.orchestration.refresher import open_refresh
from annomap_assets.orchestration.resources import STORE, Session
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener, build_in_turn, describe
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import Task, short_hash, with_inputs
from annomap_assets.steps.cache.versions import code_version
from annomap_assets.steps.history import AGREEMENT_HOLDS
from annomap_assets.store.record import Provenance
from annomap_assets.store.schema import Partition, Scope
from annomap_assets.store.tables.operations import REFRESH_HISTORY

GROUP = "annomap"
TRAINING_POOL = "training"
STEPS_TAG = "annomap/steps"
"""On a run of the command, the schedule or the sensor: the steps that are due."""
PROGRESS_LOG_SECONDS = 15

Event = dg.MaterializeResult[None] | dg.AssetCheckResult


def build_assets(
    project: Project, notice: str = "", prefix: Sequence[str] = (), feeders: Sequence[dg.AssetKey] = ()
) -> list[dg.AssetsDefinition]:
    """`notice` opens each description. With a `prefix`, every table is a key, for a user's assets to depend on."""
    partitions = Partitions(project)
    # With no model, "Materialize all" would have no partition to choose for these.
    assets = [each for each in ASSETS if each.main.scope is not Scope.MODEL or partitions.of[Scope.MODEL]]

    def deps(asset: Asset) -> list[dg.AssetDep]:
        return [
            dg.AssetDep([*prefix, each.name], partition_mapping=partitions.mapping(each.main.scope, scope))
            for each in assets
            if each.name in asset.after and (scope := asset.main.scope)
        ] + [dg.AssetDep(each) for each in feeders if asset.name == "annotations"]

    def specs(asset: Asset) -> Iterator[dg.AssetSpec]:
        tables = {table.name: table for step in asset.steps for table in step.writes}
        for name in tables if prefix else asset.keys:
            yield dg.AssetSpec(
                [*prefix, name],
                deps=deps(asset),
                description=notice + description(asset, tables[name]),
                group_name=GROUP,
                kinds={"duckdb", "pytorch"} if asset.main.trains_with else {"duckdb"},
                metadata=definition_metadata(project, asset, tables[name]),
                code_version=code_version(*asset.main.trains_with),
                partitions_def=partitions.definition(asset.main.scope),
                skippable=True,
            )

    return [_definition(asset, list(specs(asset)), prefix) for asset in assets]


def _definition(asset: Asset, specs: list[dg.AssetSpec], prefix: Sequence[str]) -> dg.AssetsDefinition:
    resource = "_".join([*prefix, STORE])
    holds = "Krippendorff's alpha has not fallen by more than schedule.agreement_drop."
    check = dg.AssetCheckSpec(AGREEMENT_HOLDS, asset=dg.AssetKey([*prefix, asset.name]), description=holds)

    @dg.multi_asset(
        name="__".join([*prefix, asset.name]),
        specs=specs,
        check_specs=[check] if REFRESH_HISTORY.name in asset.side_steps else [],
        can_subset=True,
        required_resource_keys={resource},
        pool=TRAINING_POOL if asset.main.scope is Scope.MODEL else None,
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Event]:
        try:
            yield from _materialize(context, getattr(context.resources, resource), asset, prefix)
        except AnnomapError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    return materialize


def _materialize(
    context: dg.AssetExecutionContext, session: Session, asset: Asset, prefix: Sequence[str]
) -> Iterator[Event]:
    """Materialized by hand, an asset first builds the inputs that are out of date, so it never rests on old rows."""
    project, partition = session.project(), partition_of_run(context.run)
    if not project.asks_for(*partition.names):
        raise AnnomapError(f"annomap.toml no longer has {partition}. Reload the definitions.")
    main, own = Task(asset.main, partition), [Task(step, partition) for step in asset.steps]
    if due := context.run.tags.get(STEPS_TAG, "").split():
        tasks = [task for task in own if task.step.name in due]
    else:
        tasks = with_inputs(project, own, lambda task: task.step.scope is not Scope.MODEL)
    log = _RunLog(context, session.listener, set(with_inputs(project, [main])))
    try:
        build_in_turn(project, tasks, log, session.forced)
    finally:
        if log.failures and partition.dataset and "dagster/backfill" in context.run.tags:
            # A backfill gives up all that follows a failure, even the report, which can do without it.
            open_refresh(project, partition.dataset, trains=False)

    state = ProjectState(project)
    for task in log.built:
        if task not in own and task.step.name == ASSET_OF[task.step.name].name:
            for event in materializations(state, task, prefix):
                context.log_event(event)
    if made := state[main].stored if state.has_rows(main) and not state[main].has_changed else None:
        # A backfill fails unless each of its assets is recorded. Any other run leaves out what does not apply.
        for key in context.selected_asset_keys if not (due and made.skipped) else ():
            yield dg.MaterializeResult(
                asset_key=key,
                metadata=materialization_metadata(state, key.path[-1], partition, main in log.built),
                data_version=dg.DataVersion(_data_version(state, main)),
            )
    elif main in tasks:
        raise AnnomapError(f"{main} could not be built. {state[main].reason}")
    yield from _checks(context, state, partition)
    if failed := [f"{task} failed.\n{log.failures[task]}" for task in own if task in log.failures]:
        raise AnnomapError("\n\n".join(failed))


def materializations(
    state: ProjectState, task: Task, prefix: Sequence[str] = ()
) -> list[dg.AssetMaterialization]:
    """For a step that was built outside its own asset's part of a run."""
    made = state[task].stored
    return [
        dg.AssetMaterialization(
            [*prefix, name],
            metadata=materialization_metadata(state, name, task.partition, True),
            partition=key_of(task.partition),
        )
        for name in ASSET_OF[task.step.name].keys
        if made and not made.skipped
    ]


def _data_version(state: ProjectState, task: Task) -> str:
    files = (state.catalog.get(table, task.partition) for table in task.step.writes)
    return short_hash([file and file.record.digest for file in files])


def _checks(context: dg.AssetExecutionContext, state: ProjectState, partition: Partition) -> Iterator[Event]:
    history = state.catalog.get(REFRESH_HISTORY, partition)
    for key in context.selected_asset_check_keys if history else ():
        problem = history and history.record.provenance.failed_checks.get(key.name)
        yield dg.AssetCheckResult(
            passed=not problem,
            asset_key=key.asset_key,
            check_name=key.name,
            description=f"{partition}: {problem}" if problem else str(partition),
            severity=dg.AssetCheckSeverity.WARN,
        )


class _RunLog(Listener):
    """Writes to the run's log, and passes all on to whoever started the run."""

    def __init__(
        self, context: dg.AssetExecutionContext, watcher: Listener | None, needed: set[Task]
    ) -> None:
        self._log, self._watcher, self._needed = context.log, watcher or Listener(), needed
        self._is_watched, self._last_progress = watcher is not None, time.monotonic()
        self.built: list[Task] = []
        self.failures: dict[Task, str] = {}

    def started(self, task: Task) -> None:
        self._watcher.started(task)

    def said(self, message: str) -> None:
        self._log.info(message)
        self._watcher.said(message)

    def progressed(self, what: str, done: int, total: int) -> None:
        if time.monotonic() - self._last_progress >= PROGRESS_LOG_SECONDS:
            self._last_progress = time.monotonic()
            self._log.info(f"{what}: {done:,} of {total:,}")
        self._watcher.progressed(what, done, total)

    def finished(self, task: Task, made: Provenance) -> None:
        self.built.append(task)
        self._log.info(
            f"{task} skipped. {made.skipped}" if made.skipped else f"{task} took {made.seconds:.1f} s."
        )
        self._watcher.finished(task, made)

    def failed(self, task: Task, error: Exception) -> None:
        self.failures[task] = describe(error)
        if self._is_watched:
            self._watcher.failed(task, error)
        if task in self._needed:
            raise dg.Failure(describe(error), allow_retries=False) from (
                None if isinstance(error, AnnomapError) else error
            )
        self._log.error(f"{task} failed. {describe(error)}")
