"""Reading timestamps."""

import math
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

# MTurk writes Pacific time by name.
_ZONES = {"PST": -8 * 3600, "PDT": -7 * 3600}
_DAYS_TO_1970 = 25_569
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d"
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})[./-]\d{2,4}\b")


def day_orders(values: Iterable[str]) -> list[bool]:
    """Whether the day comes first in dates such as 03/04/2024. Both, if no date of the column settles it."""
    dates = [match for value in values if (match := _DAY_AND_MONTH.match(value.strip()))]
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return [True]
    return [False] if not dates or any(int(date[3]) > 12 for date in dates) else [True, False]


def instant(value: str, *, day_first: bool) -> float:
    """Seconds since 1970. Raises ValueError for anything else."""
    value = value.strip()
    if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", value):
        number = float(value.replace(",", "."))
        if number < 1e6:  # A spreadsheet's days.
            return (number - _DAYS_TO_1970) * 86_400
        return next(number / unit for unit in (1, 1e3, 1e6, 1e9, math.inf) if not number / unit >= 1e11)
    day_first = day_first and bool(_DAY_AND_MONTH.match(value))
    with warnings.catch_warnings(action="ignore"):
        try:
            moment = parser.parse(value, default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=_ZONES)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except OverflowError as error:
            raise ValueError(value) from error


def moments(cells: pl.Series) -> pl.Series | None:
    """Null for a cell that is no time. None if the day and the month could be either way round."""
    cells = cells.str.strip_chars().replace("", None)
    stamps = cells.drop_nulls().unique().alias("stamp").to_frame()
    # dateutil takes a minute for a million, so polars first reads those in the commonest spellings.
    iso = pl.when(pl.col("stamp").str.contains(_ISO)).then("stamp").str.replace(" ", "T")
    readings = (
        iso.str.to_datetime(f"%FT%T%.f{zone}", time_unit="us", strict=False) for zone in ("", "Z", "%#z")
    )
    stamps = stamps.with_columns(seconds=pl.coalesce(each.dt.epoch("us") for each in readings) / 1e6)
    others = stamps.filter(pl.col("seconds").is_null())["stamp"]
    day_first, *alternatives = day_orders(others)
    if alternatives:
        return None
    read: dict[str, float] = {}
    for stamp in others:
        with suppress(ValueError):
            read[stamp] = instant(stamp, day_first=day_first)
    seconds = stamps["seconds"].fill_null(
        stamps["stamp"].replace_strict(read, default=None, return_dtype=pl.Float64)
    )
    times = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    return cells.replace_strict(stamps["stamp"], times, default=None, return_dtype=times.dtype)
