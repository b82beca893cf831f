"""Reading timestamps, which matter only where an annotator changed their vote."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime

from dateutil import parser

# MTurk writes Pacific time by name.
_ZONES = {"PST": -8 * 3600, "PDT": -7 * 3600}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})[./-]\d{2,4}\b")


def day_orders(values: Iterable[str]) -> list[bool]:
    """Whether the day comes first in dates such as 03/04/2024. Both, if no date of the column settles it."""
    dates = [match for value in values if (match := _DAY_AND_MONTH.match(value.strip()))]
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return [True]
    return [False] if not dates or any(int(date[3]) > 12 for date in dates) else [True, False]


def instant(value: str, *, day_first: bool) -> float:
    """A number that orders timestamps of one column. Raises ValueError for anything else."""
    value = value.strip()
    if re.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?", value):  # seconds since 1970, or a spreadsheet's days
        return float(value.replace(",", "."))
    day_first = day_first and bool(_DAY_AND_MONTH.match(value))
    with warnings.catch_warnings(action="ignore"):
        try:
            moment = parser.parse(value, default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=_ZONES)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except OverflowError as error:
            raise ValueError(value) from error
