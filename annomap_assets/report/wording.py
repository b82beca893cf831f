"""Numbers and stored codes, in the words that the report uses."""

import re
from collections.abc import Callable, Sequence

from annomap_assets.report.stored import Row

Format = Callable[[float | None], str]
NONE = "–"
LEAD = "95% interval "

COEFFICIENTS = {
    "f1_exact": "Exact F1",
    "f1_overlap": "Overlap F1",
    "alpha_unitized": "Krippendorff's unitized alpha",
    "raw_agreement": "Raw agreement",
    "alpha_nominal": "Krippendorff's alpha",
    "alpha_ordinal": "Krippendorff's ordinal alpha",
    "alpha_interval": "Krippendorff's interval alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "cohen_kappa": "Cohen's kappa",
    "weighted_kappa": "Weighted kappa",
    "icc_1": "ICC of one vote",
    "icc_1k": "ICC of an item's mean",
    "alpha_jaccard": "By the share of tags in common (Jaccard)",
    "alpha_masi": "Stricter on sets that conflict (MASI)",
}
CONTROLS = {"shuffled_annotators": "annotators shuffled", "base_rates": "label habits alone"}


def decimal(value: float | None, places: int = 2) -> str:
    return NONE if value is None else f"{value:z.{places}f}".replace("-", "−")


def percent(value: float | None) -> str:
    if value is None:
        return NONE
    is_near_an_end = 0 < abs(value) < 0.01 or 0.99 < value < 1
    return f"{decimal(100 * value, int(is_near_an_end))}%"


def points(value: float | None) -> str:
    """A difference of shares, in percentage points."""
    return decimal(None if value is None else 100 * value, 1)


def rating(value: float | None) -> str:
    """A number on a scale of any size, to three digits or to the unit."""
    return decimal(value, 0) if value is None or abs(value) >= 100 else f"{value:z.3g}".replace("-", "−")


def whole(value: float | None) -> str:
    return NONE if value is None else f"{value:,.0f}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def interval(row: Row, form: Format = decimal, prefix: str = "", lead: str = "") -> str:
    """In brackets after a space, or nothing where the row has none."""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    return "" if low is None or high is None else f" ({lead}{form(low)} to {form(high)})"


def estimate(row: Row | None, column: str = "value", form: Format = decimal) -> str:
    return NONE if row is None else form(row[column]) + interval(row, form)


def spelled_out(row: Row, column: str = "value", form: Format = decimal) -> str:
    """An estimate for running text, where the brackets must say what they hold."""
    return form(row[column]) + interval(row, form, lead=LEAD)


def side(row: Row, prefix: str = "") -> int:
    """1 or -1 for an interval wholly above or below zero, else 0."""
    low, high = row[f"{prefix}ci_low"], row[f"{prefix}ci_high"]
    return 0 if low is None or high is None else (low > 0) - (high < 0)


def listed(names: Sequence[str], most: int = 5) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Sequence[str]) -> str:
    return listed([f'"{each}"' for each in names])


def called(name: str, noun: str) -> str:
    """A round or a topic. One that is a month, a week or a day is called so."""
    if re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", name):
        return f"the month {name}"
    if re.fullmatch(r"(week of )?\d{4}-\d\d-\d\d", name):
        return f"the {name}" if name.startswith("week") else f"the day {name}"
    return f'the {noun} "{name}"'


def noun_of(names: Sequence[str], noun: str) -> str:
    """What all of them are called."""
    nouns = {called(name, noun).split()[1] for name in names}
    return nouns.pop() if len(nouns) == 1 else noun


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def clipped(text: str, length: int) -> str:
    """The middle is what goes, since pairs of texts often share their first."""
    if len(text) <= length:
        return text
    half = (length - 3) // 2
    # Half a word goes too, unless the script has no spaces.
    start, end = re.sub(r"\s+\S{0,15}\Z", "", text[:half]), re.sub(r"\A\S{0,15}\s+", "", text[-half:])
    return f"{start} … {end}"
