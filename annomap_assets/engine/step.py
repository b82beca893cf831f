"""How a step of the pipeline is declared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec

from annomap_assets.engine.context import Context
from annomap_assets.store.frames import Rows
from annomap_assets.store.schema import Scope, Table

Compute = Callable[[Context], Rows | Mapping[Table, Rows]]


@dataclass(frozen=True)
class Check:
    """An asset check that only warns. A step fails it by passing its name to `ctx.warn`."""

    table: Table
    name: str
    description: str


@dataclass(frozen=True, eq=False)
class Step:
    """A function from stored tables to new ones. It runs again if its code or anything named here changes."""

    compute: Compute
    _: KW_ONLY
    writes: Sequence[Table]
    """All of one scope. Each is an asset."""
    reads: Sequence[Table] = ()
    """Needed. Where one of them was skipped, so is this step."""
    if_present: Sequence[Table] = ()
    """Read where they are current, and empty otherwise."""
    unused: Callable[[Context], Iterable[Table]] = lambda _: ()
    """Those of the inputs that this partition does not depend on."""
    unused_code: Callable[[Context], str | None] = lambda _: None
    """A folder of the package that `compute` refers to, but does not run for this partition."""
    same_result: Callable[[Context, str, str], bool] = lambda *_: False
    """Whether the code with the first hash gave what the code with the second would, so that it is kept."""
    settings: Callable[[Context], object] = lambda _: None
    """The settings that shape the result: sections of annomap.toml, or anything that JSON can hold."""
    files: Callable[[Context], Iterable[Path]] = lambda _: ()
    """The files whose content shapes the result."""
    makes: Callable[[Context], Iterable[Path]] = lambda _: ()
    """Files that the step writes beside its tables. It runs again if one is gone."""
    checks: Sequence[Check] = ()
    trains: bool = False
    """Whether it belongs on the training queue."""

    @property
    def name(self) -> str:
        return self.compute.__name__

    @property
    def group(self) -> str:
        return self.compute.__module__.rpartition(".")[2]

    @property
    def scope(self) -> Scope:
        return self.writes[0].scope

    @property
    def inputs(self) -> list[Table]:
        return [*self.reads, *self.if_present]


_Fields = ParamSpec("_Fields")


def _decorator(
    make: Callable[Concatenate[Compute, _Fields], Step],
) -> Callable[_Fields, Callable[[Compute], Step]]:
    return lambda *_, **fields: partial(make, **fields)


step = _decorator(Step)
"""Declares the function below it as a step. It takes the other fields of `Step`."""
