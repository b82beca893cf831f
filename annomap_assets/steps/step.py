"""How a step of the pipeline is declared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from annomap_assets.steps.context import Context
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.schema import Scope, Table

Output = Rows | list[dict[str, object]]
"""A table's rows: as frames, or as a list of dicts in which a key that is left out is null."""
Outputs = Mapping[Table, Output]
Compute = Callable[[Context], Output | Outputs]


@dataclass(frozen=True)
class Part:
    """A function that gives some of a step's tables. It can read those of the parts before it."""

    compute: Compute
    tables: Sequence[Table]
    of: Table | None
    """What it is about. Where that table does not apply, neither do these."""

    def run(self, ctx: Context) -> dict[Table, Rows]:
        result = self.compute(ctx)
        made: dict[Table, Any] = dict(result) if isinstance(result, Mapping) else {self.tables[0]: result}
        for table, rows in made.items():
            if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
                made[table] = frame_of(table, rows)
        return made


def writes(*tables: Table, of: Table | None = None) -> Callable[[Compute], Part]:
    return lambda compute: Part(compute, tables, of)


@dataclass(frozen=True, eq=False)
class Step:
    """From stored tables to new ones. It runs again if its code or anything named here changes."""

    name: str
    """That of its main table."""
    parts: Sequence[Part]
    _: KW_ONLY
    reads: Sequence[Table] = ()
    """Built first."""
    if_present: Sequence[Table] = ()
    """Read where they are current, and empty otherwise."""
    unused: Callable[[Context], Iterable[Table]] = lambda _: ()
    """Those of the inputs that this partition does not depend on."""
    settings: Callable[[Context], object] = lambda _: None
    """The settings that shape the result: sections of annomap.toml, or anything that JSON can hold."""
    files: Callable[[Context], Iterable[Path]] = lambda _: ()
    """The files whose content shapes the result."""
    makes: Callable[[Context], Iterable[Path]] = lambda _: ()
    """Files that the step writes beside its tables. It runs again if one is gone."""
    why_not: Callable[[Context], str | None] = lambda _: None
    """Why it does not apply, where one look at its inputs tells."""
    trains_with: Sequence[str] = ()
    """For a step that trains, the source that its version covers. Any other step's covers all of it."""

    @cached_property
    def writes(self) -> list[Table]:
        """All of one scope."""
        return [table for part in self.parts for table in part.tables]

    @property
    def scope(self) -> Scope:
        return self.writes[0].scope

    @property
    def inputs(self) -> list[Table]:
        return [*self.reads, *self.if_present]
