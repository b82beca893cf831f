"""Whom to trust, and who sides with whom."""

from collections import Counter

import polars as pl

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Notice, Section, missing
from annomap_assets.report.charts import points
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.annotators import SPAM_VERDICTS, SUSPECT_VERDICTS
from annomap_assets.report.stored import Row
from annomap_assets.report.view import View
from annomap_assets.report.wording import NONE, capital, counted, p_value, percent, whole
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS, CAMPS
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS

MOST_LISTED, MOST_DRAWN, MOST_CHECKED = 300, 1500, 10
URGENCY = (*SPAM_VERDICTS, *SUSPECT_VERDICTS, "dissents", points.LEANS, "reliable", "too few votes")


def section(view: View) -> Section:
    stored = view.stored
    blocks: list[Block] = [missing(stored, ANNOTATOR_REPORTS, "The annotators' verdicts")]
    # Which of two leans is the strict one depends on the task, so the page names the class instead.
    renamed = dict.fromkeys(("strict", "lenient"), points.LEANS)
    rows = [
        row | {"verdict": renamed.get(row["verdict"], row["verdict"])}
        for row in stored.rows(ANNOTATOR_REPORTS)
    ]
    if rows := sorted(rows, key=_urgency):
        camps = stored.rows(CAMPS)
        blocks = [Figures([_verdicts(rows), _scatter(rows), *([_camps(camps)] if camps else [])])]
        if not camps and stored.files(CAMPS):
            blocks.append(
                Notice("There is no sign of camps: groups who side with each other on the same items.")
            )
        blocks += [_listing(view, rows), _votes_to_check(view, rows)]
    return Section(
        "annotators",
        "Annotators",
        "Disagreeing with the others is not a fault in itself. An annotator who votes at random, or gives one "
        "constant answer, ignores the item: check their work. One who leans to a class, or dissents, reads the "
        "item and sees it their own way: keep their votes, and talk the guidelines over.",
        blocks,
    )


def _urgency(row: Row) -> tuple[float, ...]:
    return URGENCY.index(row["verdict"]), -round(row["spam_probability"], 2), -row["votes"], row["lean"]


def _verdicts(rows: list[Row]) -> Figure:
    counts = Counter(row["verdict"] for row in rows)
    marks = [Mark(capital(each), count, whole(count), series=capital(each)) for each, count in counts.items()]
    chart = bars(marks, "Annotators", [points.ANNOTATOR_STYLES[verdict][0] for verdict in counts])
    return Figure("annotator-verdicts", "Annotators by verdict", "", chart)


def _scatter(rows: list[Row]) -> Figure:
    drawn = sorted(rows, key=lambda row: -row["votes"])[:MOST_DRAWN]
    caption = "One mark per annotator. Marks may coincide."
    if len(drawn) < len(rows):
        caption = f"A sample: the {len(drawn):,} of {len(rows):,} annotators with most votes."
    return Figure(
        "annotators", "Agreement and workload", caption, points.annotator_map(drawn), ANNOTATOR_REPORTS
    )


def _camps(camps: list[Row]) -> Figure:
    sides = {"agreement_within": "within the camp", "agreement_between": "with other camps"}
    marks = [
        Mark(
            f"Camp {camp['camp']}: {counted(camp['annotators'], 'annotator')}",
            value,
            percent(value),
            series=side,
        )
        for camp in camps
        for column, side in sides.items()
        if (value := camp[column]) is not None
    ]
    caption = f"Against there being no camps, {p_value(camps[0]['p_value'])} on items not used to find them."
    return Figure("camps", "Camps", caption, bars(marks, "Votes that match", axis=".0%", top=1), CAMPS)


def _listing(view: View, rows: list[Row]) -> Listing:
    privacy = view.privacy
    given = set(view.stored.scan(ITEMS).select(pl.col("topic").unique()).collect()["topic"])
    names = {"Annotator": privacy.name}
    if privacy.real_names:
        names["Pseudonym"] = privacy.pseudonym

    def evidence(row: Row) -> str:
        """A topic that the data did not give is a cluster, named by words from its texts."""
        quotes_texts = row["topic"] is not None and row["topic"] not in given and not privacy.texts
        return str(
            row["evidence"].replace(f'"{row["topic"]}"', "a cluster of texts")
            if quotes_texts
            else row["evidence"]
        )

    camp = ["Camp"] if any(row["camp"] for row in rows) else []
    cut = f" These are the first {MOST_LISTED} of {len(rows):,}." if len(rows) > MOST_LISTED else ""
    return Listing(
        "Each annotator",
        f"Those who need a look come first.{cut} The project's owner can see who is who in the table pseudonyms.",
        [*names, "Verdict", "Votes", *camp, "Evidence"],
        [
            [
                *(name(row["annotator_id"]) for name in names.values()),
                f'leans to "{row["leans_to"]}"' if row["verdict"] == points.LEANS else row["verdict"],
                whole(row["votes"]),
                *([str(row["camp"] or NONE)] if camp else []),
                evidence(row),
            ]
            for row in rows[:MOST_LISTED]
        ],
        prose=["Evidence"],
    )


def _votes_to_check(view: View, rows: list[Row]) -> Listing:
    suspects = [row for row in rows if row["votes_to_check"]][:MOST_CHECKED]
    wanted = [(row["annotator_id"], item) for row in suspects for item in row["votes_to_check"]]
    keys = pl.LazyFrame(wanted, dict.fromkeys(("annotator_id", "item_id"), pl.String), orient="row")
    votes = keys.join(view.stored.scan(ANNOTATIONS), on=["annotator_id", "item_id"], maintain_order="left")
    return Listing(
        "Votes to check",
        "These are the least likely votes of the annotators at the top of that list. Read them before you act.",
        ["Annotator", "Their vote", "Item"],
        [
            [view.privacy.name(who), label, link]
            for who, item, label in votes.collect().iter_rows()
            if (link := view.link(item))
        ],
        prose=["Item"],
    )
