"""How a step of the pipeline is declared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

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
    """A function from stored tables to new ones. It runs again only if something named here has changed."""

    compute: Compute
    writes: Sequence[Table]
    """All of one scope. Each is an asset."""
    reads: Sequence[Table]
    """Needed. Where one of them was skipped, so is this step."""
    if_present: Sequence[Table]
    """Read where they are current, and empty otherwise."""
    unused: Callable[[Context], Iterable[Table]]
    """Those of the inputs that this partition does not depend on."""
    settings: Callable[[Context], object]
    """The settings that shape the result: sections of annomap.toml, or anything that JSON can hold."""
    files: Callable[[Context], Iterable[Path]]
    """The files whose content shapes the result."""
    makes: Callable[[Context], Iterable[Path]]
    """Files that the step writes beside its tables. It runs again if one is gone."""
    checks: Sequence[Check]
    version: int
    """Raised when a change to the code changes the result."""
    trains: bool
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


def step(
    *,
    writes: Sequence[Table],
    reads: Sequence[Table] = (),
    if_present: Sequence[Table] = (),
    unused: Callable[[Context], Iterable[Table]] = lambda _: (),
    settings: Callable[[Context], object] = lambda _: None,
    files: Callable[[Context], Iterable[Path]] = lambda _: (),
    makes: Callable[[Context], Iterable[Path]] = lambda _: (),
    checks: Sequence[Check] = (),
    version: int = 1,
    trains: bool = False,
) -> Callable[[Compute], Step]:
    return lambda compute: Step(
        compute, writes, reads, if_present, unused, settings, files, makes, checks, version, trains
    )
