"""How a table is declared. Its storage, checks, comments and documentation all come from this."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Literal

from annomap_assets.project.kinds import Need

ColumnType = Literal[
    "VARCHAR", "BOOLEAN", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "FLOAT[]", "VARCHAR[]", "TIMESTAMP"
]


class Scope(Enum):
    """What a table is partitioned by."""

    PROJECT = 0  # Python 3.11.2 loses a member's value if it is an empty tuple.
    DATASET = 1
    MODEL = 2

    @property
    def columns(self) -> tuple[str, ...]:
        return ("dataset", "model")[: self.value]


@dataclass(frozen=True)
class Column:
    """NaN and infinity are never stored: a value that does not exist is null."""

    name: str
    type: ColumnType
    description: str
    _: KW_ONLY
    nullable: bool = False
    one_of: tuple[str, ...] = ()
    between: tuple[float, float] | None = None


DATASET = Column("dataset", "VARCHAR", "The dataset's name in annomap.toml.")
MODEL = Column("model", "VARCHAR", "The model's name in annomap.toml.")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    description: str
    """Starts with the grain: "One row per ..."."""
    _: KW_ONLY
    scope: Scope
    key: tuple[str, ...]
    """The columns that tell one row of a partition from another. Empty for one row per partition."""
    columns: tuple[Column, ...]
    """Without the partition's own columns, which the store adds."""
    accumulates: bool = False
    """The rows record the past, so they do not go stale when the data changes."""
    needs: tuple[Need, ...] = ()
    """For a kind of question that lacks one of these, the table is empty and says why."""
    retired: tuple[str, ...] = ()
    """Columns that a release stored. A file that has them is published whole under `stale`, until it is rebuilt."""

    @property
    def all_columns(self) -> tuple[Column, ...]:
        return (*(DATASET, MODEL)[: self.scope.value], *self.columns)


@dataclass(frozen=True)
class Partition:
    dataset: str | None = None
    model: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in (self.dataset, self.model) if name is not None)

    def __str__(self) -> str:
        return "/".join(self.names) or "project"
