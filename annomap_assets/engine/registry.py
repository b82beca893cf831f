"""Every step, and the order in which they can run."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter

from annomap_assets import steps
from annomap_assets.engine.step import Step
from annomap_assets.store.schema import Table


@cache
def _makers() -> dict[Table, Step]:
    names = (f"{steps.__name__}.{found.name}" for found in pkgutil.iter_modules(steps.__path__))
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    return {table: value for value in values if isinstance(value, Step) for table in value.writes}


def makers_of(tables: Iterable[Table]) -> list[Step]:
    return list(dict.fromkeys(_makers()[table] for table in tables if table in _makers()))


@cache
def all_steps() -> list[Step]:
    """Each after the steps that it reads from."""
    return list(
        TopologicalSorter({step: makers_of(step.inputs) for step in _makers().values()}).static_order()
    )


@cache
def phase_of(step: Step) -> int:
    """Steps with different partitions cannot share a run, so each change of scope starts a new phase."""
    return max((phase_of(maker) + (maker.scope != step.scope) for maker in makers_of(step.inputs)), default=0)


def with_needs(wanted: Iterable[Step]) -> set[Step]:
    return {each for step in wanted for each in (step, *with_needs(makers_of(step.reads)))}
