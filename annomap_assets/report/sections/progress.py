"""From round to round, and what cleaning gained."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from annomap_assets.report.blocks import Block, Figure, Listing
from annomap_assets.report.charts import lines
from annomap_assets.report.findings.progress import WAYS
from annomap_assets.report.stored import Row, Stored, distinct
from annomap_assets.report.view import View
from annomap_assets.report.wording import (
    Format,
    capital,
    decimal,
    estimate,
    interval,
    noun_of,
    percent,
    points,
    whole,
)
from annomap_assets.store.tables.progress import CLEANING_SCORES, ROUND_AGREEMENTS

MOST_LINES = 25
_METRICS: dict[str, tuple[str, Format, Format]] = {
    "vote_accuracy": ("Votes predicted", percent, points),
    "trusted_accuracy": ("Trusted labels predicted", percent, points),
    "vote_log_loss": ("Log loss", partial(decimal, places=3), partial(decimal, places=3)),
}


def blocks(view: View) -> Iterator[Block]:
    rows = [row for row in view.stored.rows(ROUND_AGREEMENTS) if row["agreement"] is not None]
    rows.sort(key=lambda row: row["position"])
    if len(rounds := distinct(rows, "round")) > 1:
        noun = noun_of(rounds, "round")
        yield from (_rounds(rows, noun), _changes(view, rows, noun))
    yield _cleaning(view.stored)


def _rounds(rows: list[Row], noun: str) -> Figure:
    changed, workloads = {row["annotator_id"] for row in rows if row["change"]}, Counter[str | None]()
    for row in rows:
        workloads[row["annotator_id"]] += row["votes"]
    ranked = sorted(workloads, key=lambda who: (who is not None, who not in changed, -workloads[who]))
    drawn = ranked[: 1 + MOST_LINES]
    marks = [
        {key: row[key] for key in ("round", "agreement", "ci_low", "ci_high")}
        | {"line": drawn.index(who), "kind": kind}
        for row in rows
        if (who := row["annotator_id"]) in drawn
        for kind in [lines.EVERYONE if who is None else lines.CHANGED if who in changed else lines.OTHERS]
    ]
    caption = "The bars are 95% intervals." + " Each thin line is an annotator." * (len(drawn) > 1)
    caption += f" Only {MOST_LINES} of them are drawn." * (len(ranked) > len(drawn))
    chart = lines.round_lines(marks, distinct(rows, "round"), capital(noun))
    return Figure("rounds", f"Agreement by {noun}", caption, chart)


def _changes(view: View, rows: list[Row], noun: str) -> Listing:
    cells = (
        {
            capital(noun): row["round"],
            "Whose agreement": view.privacy.name(who) if (who := row["annotator_id"]) else "Everyone's",
            "Before": decimal(row["earlier_agreement"]),
            "Then (95% interval)": estimate(row, "agreement"),
        }
        for row in reversed(rows)
        if row["change"]
    )
    caption = (
        "Agreement is 0 for guessing and 1 if perfect. Only changes that chance does not explain are listed."
    )
    return Listing("What changed", caption, cells)


def _cleaning(stored: Stored) -> Listing:
    rows = (
        {"Model": row["model"], "Trained on": capital(words), "Items": whole(row["training_items"])}
        | {
            heading: _score(own, form, gap)
            for metric, (heading, form, gap) in _METRICS.items()
            for own in stored.rows(CLEANING_SCORES, metric=metric, model=row["model"], trained_on=way)
        }
        for way, words in WAYS.items()
        for row in stored.rows(CLEANING_SCORES, metric="vote_accuracy", trained_on=way)
    )
    caption = (
        "The model was trained in each way, and scored on the same held-out items. After each score come its "
        "difference from training on the majority labels, and the 95% interval of that. For log loss, lower is better."
    )
    return Listing("Did cleaning help?", caption, rows)


def _score(row: Row, form: Format, gap: Format) -> str:
    if row["difference"] is None:
        return form(row["value"])
    difference, unit = gap(row["difference"]), " points" * (gap is points)
    return f"{form(row['value'])}, {'+' * difference[0].isdigit()}{difference}{unit}{interval(row, gap, 'difference_')}"
