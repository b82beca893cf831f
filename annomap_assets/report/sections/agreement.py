"""How far the annotators agree."""

from annomap_assets.report.blocks import Block, Figure, Figures, Notice, Section, missing
from annomap_assets.report.charts.rows import Mark, bars, intervals
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import COEFFICIENTS, decimal, percent, whole
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, AGREEMENT_LEVELS, CLASS_SHARES

MOST_CLASSES = 15


def section(view: View) -> Section:
    stored = view.stored
    rows = [row for key in COEFFICIENTS for row in stored.rows(AGREEMENT_COEFFICIENTS, coefficient=key)]
    figures = [coefficient_figure(rows), _levels(stored), _classes(stored)]
    blocks: list[Block] = [Figures([figure for figure in figures if figure])]
    if not rows:
        blocks.append(missing(stored, AGREEMENT_COEFFICIENTS, "The coefficients"))
    elif reason := stored.rows(AGREEMENT_COEFFICIENTS, coefficient="alpha_nominal")[0]["reason"]:
        blocks.append(Notice(f"Kappa and alpha have no value. {reason}"))
    return Section(
        "agreement",
        "Agreement",
        "Raw agreement is how often two votes on the same item match. Some votes would match by luck, so the other "
        "measures take that away: 0 is guessing and 1 is perfect. When one class is rare, alpha and kappa come "
        "out low even for careful annotators, so read AC1 beside them.",
        blocks,
    )


def coefficient_figure(rows: list[Row]) -> Figure | None:
    marks = [
        Mark(
            COEFFICIENTS[row["coefficient"]],
            row["value"],
            decimal(row["value"]),
            row["ci_low"],
            row["ci_high"],
        )
        for row in rows
        if row["value"] is not None
    ]
    if not marks:
        return None
    chart = intervals(marks, "Coefficient")
    caption = "Lines are 95% intervals, from resampling items."
    return Figure("agreement", "Agreement coefficients", caption, chart, AGREEMENT_COEFFICIENTS)


def _levels(stored: Stored) -> Figure:
    rows = stored.query("report/agreement_bands").rows()
    marks = [Mark(band, items, whole(items)) for band, items in rows]
    caption = "The share of an item's votes that its majority label took."
    return Figure("agreement-levels", "Items by agreement", caption, bars(marks, "Items"), AGREEMENT_LEVELS)


def _classes(stored: Stored) -> Figure | None:
    shares = {row["label"]: row["vote_share"] for row in stored.rows(CLASS_SHARES)}
    if not shares:
        return None
    common = sorted(shares, key=shares.__getitem__, reverse=True)[:MOST_CLASSES]
    marks = [Mark(label, shares[label], percent(shares[label])) for label in stored.labels if label in common]
    caption = (
        f"The {len(common)} most common of {len(shares):,} classes." if len(shares) > len(common) else ""
    )
    return Figure("classes", "Votes by class", caption, bars(marks, "Share of the votes", axis=".0%"))
