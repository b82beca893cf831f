"""The tables that only some kinds of question have: a slider's exact numbers, and the systems of a pair."""

import math
from collections.abc import Sequence

import polars as pl

from annomap_assets.ingest.cleaning.cells import BadLabel
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.detection.columns import Column
from annomap_assets.ingest.detection.pairs import GIVEN_ID, LEFT, RIGHT, side_named
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.spelling import THOUSANDS_OR_DECIMAL, number, undecorated
from annomap_assets.store.frames import frame_of, schema_of
from annomap_assets.store.schema import Table
from annomap_assets.store.tables import votes as tables
from annomap_assets.store.tables.studies import PAIRS, RATINGS

SIDES = ("left", "tie", "right")
SHORT_SCALE = 11  # 0 to 10 is the longest scale on which people are asked for one exact point.
_MOST_STEPS = 5


def side_of(label: str, pair: Sequence[str]) -> str:
    if side := side_named(label, pair):
        return side
    raise BadLabel(
        'is not "left", "right", "tie" or the name of one of its two systems.\n'
        "Say what it means, such as --map 1=left --map 2=right --map 0=tie."
    )


def rating_of(label: str) -> str:
    """The number, spelled one way."""
    if THOUSANDS_OR_DECIMAL.fullmatch(label):
        raise BadLabel("may have a thousands or a decimal comma.\nSave numbers as 1234.5.")
    if (value := number(undecorated(label).removesuffix("%"))) is None:
        raise BadLabel(
            "is not a number, which --interval needs.\nWrite it as 1234.5, or drop it with --map LABEL=."
        )
    return f"{value.normalize() + 0:f}"


def pair_frame(index: ItemIndex, roles: Roles) -> pl.DataFrame:
    """A machine's own file may show pairs that nobody voted on."""
    columns = {"left_system": LEFT, "right_system": RIGHT, "given_id": GIVEN_ID}
    frames = [frame_of(PAIRS)]
    for table in (roles.votes, *(column.table for column in roles.machines.values() if column)):
        if LEFT in table.sheet.rows.columns:
            values = {name: index.values(Column(table, c), "system", str)[0] for name, c in columns.items()}
            frames.append(pl.DataFrame({"item_id": index.ids, **values}).drop_nulls())
    return pl.concat(frames).unique("item_id", keep="first", maintain_order=True)


def with_ratings(exact: dict[Table, pl.DataFrame]) -> dict[Table, pl.DataFrame]:
    """The numbers go to `ratings`. As labels, those of a long scale are rounded to a few points."""
    value = pl.col("label").cast(pl.Float64)
    parts = {
        "vote": exact[tables.ANNOTATIONS].select("item_id", rater="annotator_id", value=value),
        "machine": exact[tables.MACHINE_LABELS].select("item_id", rater="labeller", value=value),
        "reference": exact[tables.REFERENCE_LABELS].select("item_id", rater="kind", value=value),
    }
    ratings = pl.concat(part.with_columns(role=pl.lit(role)) for role, part in parts.items())
    points = pl.Series(_points(parts["vote"]["value"]), dtype=pl.Float64)
    names = pl.Series([rating_of(f"{point:.12g}") for point in points])
    borders = (points.head(-1) + points.tail(-1)) / 2

    def rounded(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(
            pl.when(pl.col(column).is_not_null())
            .then(names.gather(borders.search_sorted(frame[column].cast(pl.Float64), "right")))
            .alias(column)
            for column in ("label", "true_label")
            if column in frame.columns and frame.height
        )

    classes = {"label": names, "position": range(len(names)), "is_ordinal": True, "value": points}
    return {table: rounded(frame) for table, frame in exact.items()} | {
        tables.CLASSES: pl.DataFrame(classes, schema_of(tables.CLASSES.columns)),
        RATINGS: ratings,
    }


def _points(values: pl.Series) -> list[float]:
    """Round numbers at even steps, between which the values lie."""
    distinct: list[float] = values.unique().sort().to_list()
    if len(distinct) <= SHORT_SCALE:
        return distinct
    least = (distinct[-1] - distinct[0]) / _MOST_STEPS
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(each * unit for each in (1, 2, 2.5, 5, 10) if each * unit >= least * (1 - 1e-9))
    first, last = (math.floor(end / step + 0.5) for end in (distinct[0], distinct[-1]))
    return [float(f"{at * step:.12g}") for at in range(first, last + 1)]
