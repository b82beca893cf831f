"""What machines' labels show of the whole corpus and over time, and on which items to trust them."""

from collections.abc import Iterator
from itertools import product

from annomap_assets.report.blocks import Block, Cells, Figure, Listing
from annomap_assets.report.charts.lines import share_lines
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.machine_labels import rule
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.wording import Format, capital, decimal, estimate, noun_of, percent, whole
from annomap_assets.store.tables.decisions import PREVALENCES, ROUTING_THRESHOLDS
from annomap_assets.store.tables.themes import PERIOD_PREVALENCES

MOST_DRAWN_CLASSES, FEWEST_MONTHS = 7, 3
_SERIES = {"combined": "people and machines", "humans": "people alone", "machine": "the best machine alone"}


def blocks(stored: Stored) -> Iterator[Block]:
    overall = stored.rows(PREVALENCES, subgroup=None)
    combined = where(overall, estimator="combined")
    shares = [row for row in combined if row["label"] and row["value"] is not None]
    common = distinct(sorted(shares, key=lambda row: -row["value"])[:MOST_DRAWN_CLASSES], "label")
    period, dated = _periods(stored)
    is_sample = any(row["n"] < row["items"] for row in combined)
    if is_sample and common:
        yield _overall(overall, [label for label in stored.labels if label in common])
    lines, axis = ([None], "Mean rating") if stored.is_scale else (common, "Share of the items")
    if drawn := [row for row in where(dated, estimator="combined") if row["label"] in lines]:
        chart = share_lines(drawn, capital(period), axis)
        caption = f"Each {period} is corrected by people's labels from it. The bars are 95% intervals."
        yield Figure("shares-over-time", f"The classes by {period}", caption, chart)
    topics = [row | {"when": row["subgroup"]} for row in stored.rows(PREVALENCES) if row["subgroup"]]
    if noun_of(distinct(topics, "when"), "topic") == period:
        topics = []
    caption = (
        "The estimate corrects the machines' labels by people's, so it holds however poor the machines are, provided "
        "that people labelled a random sample. Worth is how many items people alone would need for the same "
        "interval. A dash means that people labelled too few of the items, or under Worth, all of them. "
    ) + " ".join(filter(None, distinct(overall, "warning")))
    rows = _shares(stored, [*overall, *topics] * is_sample)
    yield Listing("What do the labels show about the whole corpus?", caption, rows)
    yield Listing(f"The same by {period}", "", _shares(stored, dated))
    yield _routing(stored.rows(ROUTING_THRESHOLDS))


def _periods(stored: Stored) -> tuple[str, list[Row]]:
    """Months, unless they are few and the weeks have estimates."""
    months, weeks = (stored.rows(PERIOD_PREVALENCES, period=each) for each in ("month", "week"))
    has_weeks = any(row["value"] is not None for row in where(weeks, estimator="combined"))
    if len(distinct(months, "starts_on")) < FEWEST_MONTHS and has_weeks:
        return "week", [row | {"when": row["starts_on"]} for row in weeks]
    return "month" * bool(months), [row | {"when": row["starts_on"][:7]} for row in months]


def _overall(rows: list[Row], labels: list[str]) -> Figure:
    marks = [
        Mark.of(label, row, form=percent, series=name)
        for label in labels
        for estimator, name in _SERIES.items()
        for row in where(rows, label=label, estimator=estimator)
        if row["value"] is not None
    ]
    chart = intervals(marks, "Share of all the items", span=(0, 0))
    return Figure("prevalences", "How common is each class?", "Lines are 95% intervals.", chart)


def _shares(stored: Stored, rows: list[Row]) -> Iterator[Cells]:
    """Rows have their topic or period as `when`, unless they are of all the items."""
    found = {(row.get("when"), row["label"], row["estimator"]): row for row in rows}
    for when, label in product(dict.fromkeys(key[0] for key in found), (None, *stored.labels)):
        if row := found.get((when, label, "combined")):
            form, machine = percent if label else decimal, found[when, label, "machine"]
            yield {
                "Items": when or "All",
                "Class": label or "Mean rating",
                "Estimate": _share(row, form),
                "People alone": _share(found[when, label, "humans"], form),
                f"{machine['labeller']} alone": form(machine["value"]),
                "Labelled by people": f"{row['n']:,} of {row['items']:,}",
                "Worth": whole(row["worth"]),
            }


def _share(row: Row, form: Format) -> str:
    return estimate(row, form=form) if row["n"] < row["items"] else form(row["value"])


def _routing(rows: list[Row]) -> Listing:
    cells = (
        {
            "Items on which": capital(rule(row, rows)),
            "Work saved": percent(row["share"]),
            "Checked by people": whole(row["n"]),
            "Wrong": percent(row["error_rate"]),
            "At most": percent(row["ci_high"]),
            "Chosen": "yes" if row["is_chosen"] else "no",
        }
        for row in rows
    )
    caption = (
        "Each row takes the label that most machines gave, on some of the items. The chosen row is the loosest that "
        "is shown to keep to `error_rate` under [judging] in annomap.toml, after allowing for the number of rows."
    )
    return Listing("Which items can be left to machines?", caption, cells, folds=False)
