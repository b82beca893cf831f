"""Whom to trust, who sides with whom, and how groups differ."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.report.blocks import Block, Cells, Figure, Listing, Notice
from annomap_assets.report.charts import points as charts
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.annotators import effects, is_clear, people
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.sections import groups
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted, decimal, estimate, percent, points, quoted, rating, whole
from annomap_assets.store.tables.consensus import CAMPS
from annomap_assets.store.tables.labels import GROUP_AGREEMENTS
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS

MOST_DRAWN, MOST_CHECKED = 1500, 10
CAPTIONS = {
    "interval": "Bias is how far above the annotators one rates, on the same items, and spread how much of the "
    "scale one uses. Neither is a fault.",
    "spans": "Each is set against the final spans. Missed is a share of those, and the other shares are of their "
    "own. Where only two saw a text, one's miss may be the other's extra.",
}
_SPAN_RATES = {
    "missed": "Missed",
    "extra": "Extra",
    "other_edges": "Other edges",
    "other_label": "Other label",
}


def blocks(view: View) -> Iterator[Block]:
    stored, topics = view.stored, set(view.stored.counts(ITEMS, "topic"))
    rows = [_in_words(view, row, topics) for row in people(stored)]
    caption = CAPTIONS.get(stored.kind, "Disagreeing with the others is no fault in itself.")
    yield listing(rows, view.privacy, caption)
    yield from (_votes_to_check(view, rows), _effects(stored))
    yield from (*_scatter(stored, rows), *_camps(stored))
    if stored.kind != "interval":
        yield from groups.figures(stored, of_annotators=True)
    if withheld := [row["attribute"] for row in stored.rows(GROUP_AGREEMENTS, is_suppressed=True)]:
        yield Notice(f"Groups by {quoted(withheld)} are withheld where they could single someone out.")


def _in_words(view: View, row: Row, given: set[str]) -> Row:
    if row.get("topic") and row["topic"] not in given and not view.privacy.texts:
        # A topic that the data did not give is a cluster, named by words from its texts.
        row = row | {"evidence": row["evidence"].replace(f'"{row["topic"]}"', "a cluster of texts")}
    # Which of two leans is the strict one depends on the task, so the page names the class instead.
    return row | {"verdict": charts.LEANS} if row["verdict"] in ("strict", "lenient") else row


def listing(rows: list[Row], privacy: Privacy, caption: str) -> Listing:
    cells = (
        {
            "Annotator": privacy.name(row["annotator_id"]),
            "Pseudonym": privacy.pseudonyms[row["annotator_id"]] if privacy.real_names else None,
            "Verdict": f'leans to "{row["leans_to"]}"' if row["verdict"] == charts.LEANS else row["verdict"],
            **scores(row),
        }
        for row in rows
    )
    if not privacy.real_names:
        caption += " The project's owner can see who is who with `annomap sql 'from pseudonyms'`."
    return Listing("Each annotator", f"Those who need a look come first. {caption}", cells)


def scores(row: Row) -> Cells:
    """What the row holds on an annotator or a machine, whichever kind of question it is from."""
    if "spans" in row:
        rates = {heading: percent(row[each]) for each, heading in _SPAN_RATES.items()}
        return {"Texts": whole(row["items"]), "Spans": whole(row["spans"]), "F1": estimate(row, "f1")} | rates
    cells = {"Votes": whole(row["votes"]), "Camp": str(row.get("camp") or "")}
    if "bias" in row:
        cells |= {"Bias": estimate(row, "bias", rating), "Spread": decimal(row["spread"])}
    if "skill" in row:
        cells |= {"Skill": estimate(row, "skill", percent), "Usual skill": percent(row["usual_skill"])}
    return cells | {"Evidence": row["evidence"]}


def _scatter(stored: Stored, rows: list[Row]) -> Iterator[Figure]:
    measured = [row for row in rows if row.get("agreement_with_others", row.get("spread")) is not None]
    drawn = sorted(measured, key=lambda row: -row["votes"])[:MOST_DRAWN]
    caption = "One mark per annotator. Marks may coincide."
    if len(drawn) < len(measured):
        caption = f"The {len(drawn):,} of {len(rows):,} annotators with most votes."
    if drawn and stored.kind == "interval":
        yield Figure("annotators", "Bias and spread", caption, charts.rater_map(drawn))
    elif drawn:
        yield Figure("annotators", "Care and workload", caption, charts.annotator_map(drawn))


def _camps(stored: Stored) -> Iterator[Figure]:
    sides = {"agreement_within": "within the camp", "agreement_between": "with other camps"}
    rows = stored.rows(CAMPS)
    camps = {f"Camp {row['camp']}: {counted(row['annotators'], 'annotator')}": row for row in rows}
    marks = [
        Mark(name, value, percent(value), series=side)
        for name, camp in camps.items()
        for column, side in sides.items()
        if (value := camp[column]) is not None
    ]
    if marks:
        caption = "A camp is a group who side with each other on the same items."
        yield Figure("camps", "Camps", caption, bars(marks, "Votes that match", axis=".0%", top=1))


def _effects(stored: Stored) -> Listing:
    rows = (
        {
            "Attribute": row["attribute"],
            "Group": row["subgroup"],
            "Annotators": whole(row["annotators"]),
            "Class": row["label"],
            "Gap": estimate(row, "effect", points if row["label"] else decimal),
            "Beyond chance": ("higher" if row["effect"] > 0 else "lower") if is_clear(row) else "no",
            "Mostly in camp": str(row["camp"] or ""),
        }
        for row in effects(stored)
    )
    what = "higher it rates" if stored.is_scale else "more often it gives the class, in percentage points,"
    caption = (
        f"The gap is how much {what} than the others on the same items, with its 95% interval. The test allows for "
        "the number of groups. It shows a difference between these people, and not its cause."
    )
    return Listing("How each group votes", caption, rows)


def _votes_to_check(view: View, rows: list[Row]) -> Listing:
    suspects = [row for row in rows if row.get("votes_to_check")][:MOST_CHECKED]
    wanted = [(row["annotator_id"], item) for row in suspects for item in row["votes_to_check"]]
    keys = pl.LazyFrame(wanted, dict.fromkeys(("annotator_id", "item_id"), pl.String), orient="row")
    votes = keys.join(view.stored.scan(ANNOTATIONS), on=["annotator_id", "item_id"], maintain_order="left")
    cells = (
        {"Annotator": view.privacy.name(row["annotator_id"]), "Their vote": row["label"], "Item": row["link"]}
        for row in (view.held(votes, len(wanted)) if wanted else ())
    )
    return Listing("Votes to check", "These are the least likely votes of the annotators at the top.", cells)
