"""From round to round, and what to do next."""

import shlex
from collections import Counter
from functools import partial

from annomap_assets.report.blocks import Figure, Figures, Listing, Notice, Section, missing
from annomap_assets.report.charts import lines
from annomap_assets.report.findings.progress import WAYS
from annomap_assets.report.stored import Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import (
    NONE,
    Format,
    capital,
    decimal,
    estimate,
    interval,
    percent,
    points,
    whole,
)
from annomap_assets.store.tables.progress import CLEANING_SCORES, ROUND_AGREEMENTS, VOTE_FORECASTS

MOST_LINES = 25


def section(view: View) -> Section:
    helped = (
        "whose votes are few or far apart"
        if view.stored.kind == "interval"
        else "whose label is in doubt, and least on one that is settled or on which people honestly differ"
    )
    return Section(
        "progress",
        "What next",
        f"Another vote helps most on an item {helped}. `annomap export next-tasks` writes the items to send out, "
        "each with an annotator.",
        [
            Figures([*_forecast(view.stored), *_rounds(view.stored)]),
            *_no_forecast(view.stored),
            _changes(view),
            _cleaning(view.stored),
        ],
    )


def _no_forecast(stored: Stored) -> list[Notice]:
    if stored.rows(VOTE_FORECASTS):
        return []
    if stored.why_empty(VOTE_FORECASTS) or not stored.files(VOTE_FORECASTS):
        return [missing(stored, VOTE_FORECASTS, "What more votes might buy")]
    command = shlex.join(["annomap", "export", "next-tasks", "tasks.xlsx", "--dataset", stored.dataset])
    return [Notice("Too few items have a second vote for a forecast. To send some out again, run:", command)]


def _forecast(stored: Stored) -> list[Figure]:
    if not (rows := stored.rows(VOTE_FORECASTS)):
        return []
    of_scores = stored.kind == "interval"
    caption = (
        "A rough guess, which can be off by as much as the whole rise, and counts no error that everyone shares. "
        f"Past the dot, it takes over 50 votes to mend one {'score' if of_scores else 'label'}."
    )
    title = "Scores within a tenth of the range" if of_scores else "Labels expected to be right"
    chart = lines.forecast_curve(rows, where(rows, is_worthwhile=True)[-1], title)
    return [Figure("more-votes", "What more votes might buy", caption, chart, VOTE_FORECASTS)]


def _rounds(stored: Stored) -> list[Figure]:
    rows = sorted(
        (row for row in stored.rows(ROUND_AGREEMENTS) if row["agreement"] is not None),
        key=lambda row: row["position"],
    )
    if len(rounds := distinct(rows, "round")) < 2:
        return []
    changed, workloads = {row["annotator_id"] for row in rows if row["change"]}, Counter[str | None]()
    for row in rows:
        workloads[row["annotator_id"]] += row["votes"]
    drawn = sorted(workloads, key=lambda who: (who is not None, who not in changed, -workloads[who]))[
        : 1 + MOST_LINES
    ]
    marks = [
        {key: row[key] for key in ("round", "agreement", "ci_low", "ci_high")}
        | {
            "line": drawn.index(who),
            "kind": lines.EVERYONE if who is None else lines.CHANGED if who in changed else lines.OTHERS,
        }
        for row in rows
        if (who := row["annotator_id"]) in drawn
    ]
    caption = "The bars are 95% intervals."
    if len(drawn) > 1:
        caption += " Each thin line is an annotator."
    if len(workloads) > len(drawn):
        caption += f" Only {MOST_LINES} of them are drawn."
    return [
        Figure("rounds", "Agreement by round", caption, lines.round_lines(marks, rounds), ROUND_AGREEMENTS)
    ]


def _changes(view: View) -> Listing:
    rows = sorted(
        (row for row in view.stored.rows(ROUND_AGREEMENTS) if row["change"]), key=lambda row: -row["position"]
    )
    return Listing(
        "What changed between rounds",
        "Agreement is 0 for guessing and 1 if perfect. Only changes that chance does not explain are listed.",
        ["Round", "Whose agreement", "In earlier rounds", "In this one (95% interval)"],
        [
            [
                row["round"],
                "Everyone's" if row["annotator_id"] is None else view.privacy.name(row["annotator_id"]),
                decimal(row["earlier_agreement"]),
                estimate(row, "agreement"),
            ]
            for row in rows
        ],
    )


def _cleaning(stored: Stored) -> Listing:
    metrics: dict[str, tuple[str, Format, Format]] = {
        "vote_accuracy": ("Votes predicted", percent, points),
        "trusted_accuracy": ("Trusted labels predicted", percent, points),
        "vote_log_loss": ("Log loss", partial(decimal, places=3), partial(decimal, places=3)),
    }
    shown = {
        metric: forms for metric, forms in metrics.items() if stored.rows(CLEANING_SCORES, metric=metric)
    }

    def cell(metric: str, **which: object) -> str:
        if (row := stored.first(CLEANING_SCORES, metric=metric, **which)) is None:
            return NONE
        _, form, gap = shown[metric]
        if row["difference"] is None:
            return form(row["value"])
        unit = " points" if gap is points else ""
        sign = "+" if gap(row["difference"])[0].isdigit() else ""
        return (
            f"{form(row['value'])}, {sign}{gap(row['difference'])}{unit}{interval(row, gap, 'difference_')}"
        )

    return Listing(
        "Did cleaning help?",
        "The model was trained in each way, and scored on the same held-out items. After each score come its "
        "difference from training on the majority labels, and the 95% interval of that. For log loss, lower is better.",
        ["Model", "Trained on", "Items", *(title for title, *_ in shown.values())],
        [
            [row["model"], capital(words), whole(row["training_items"])]
            + [cell(metric, model=row["model"], trained_on=way) for metric in shown]
            for way, words in WAYS.items()
            for row in stored.rows(CLEANING_SCORES, metric="vote_accuracy", trained_on=way)
        ],
    )
