"""What people disagree about, and what to review first."""

from collections.abc import Iterator, Sequence

import polars as pl

from annomap_assets.project.pseudonyms import renamed
from annomap_assets.report.blocks import Block, Cells, Figure, Listing
from annomap_assets.report.charts import lines, points, style
from annomap_assets.report.charts.matrix import confusion_matrix
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.review import confused_pairs
from annomap_assets.report.sections import spans
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.view import MOST_ITEMS, View, link_to
from annomap_assets.report.wording import capital, counted, listed, percent, rating, whole
from annomap_assets.store.tables.consensus import REVIEW_QUEUE, REVIEW_YIELDS
from annomap_assets.store.tables.progress import VOTE_FORECASTS
from annomap_assets.store.tables.studies import ITEM_SCORES, OUTLYING_VOTES
from annomap_assets.store.tables.themes import DISAGREEMENT_THEMES
from annomap_assets.store.tables.truth import CONFUSIONS
from annomap_assets.store.tables.votes import CAUSES, REVIEWS

CAUSE_WORDS = dict(zip(CAUSES, ("slips", "a gap in the guidelines", "an ambiguous text"), strict=True))
MOST_CLASSES_DRAWN, MOST_SCORES_DRAWN = 12, 200
SUSPECT = "majority label suspect"


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    if stored.kind == "spans":
        yield from spans.disputes(view)
        return
    yield from (_themes(view), _confused_pairs(view))
    if verdicts := stored.counts(REVIEW_QUEUE, "verdict"):
        order = "The likeliest mistakes come first, after any item on which reviewers differ."
        yield _items(view, "The review queue", view.items, sum(verdicts.values()), order)
        suspects = view.items.filter(verdict=SUSPECT)
        why = "The final label can also leave the majority where camps differ, or the votes tell too little."
        yield _items(view, "The majority label is suspect", suspects, verdicts.get(SUSPECT, 0), why)
        yield from (_outliers(view), _remarks(view), _verdicts(verdicts))
    yield from (*_scores(stored), *_confusions(stored), *_outlook(stored))


def theme_name(theme: Row, texts: bool) -> str:
    return str(theme["name"] if texts else theme["rank"])


def with_examples(view: View, about: Cells, items: Sequence[str]) -> Iterator[Cells]:
    """A row for each example, of which only the first says what it is an example of."""
    links = list(filter(None, map(view.link, items)))
    yield {**about, "Examples": next(iter(links), None)}
    yield from ({"Examples": link} for link in links[1:])


def _themes(view: View) -> Listing:
    def about(row: Row) -> Cells:
        heading, inside, outside = "Votes that match", row["agreement"], row["agreement_elsewhere"]
        if view.stored.is_scale:
            heading, inside, outside = "Share of the scale between votes", 1 - inside, 1 - outside
        return {
            "Theme": theme_name(row, view.privacy.texts),
            "Items": whole(row["items"]),
            heading: percent(inside),
            "Elsewhere": percent(outside),
            "Split between": f'"{row["label"]}" and "{row["other_label"]}"',
        }

    themes = view.stored.rows(DISAGREEMENT_THEMES)
    return Listing(
        "What people disagree about",
        "A theme is the texts that hold its first word. It was found on half of the texts, and holds on the others.",
        (cells for row in themes for cells in with_examples(view, about(row), row["examples"])),
        folds=False,
    )


def _confused_pairs(view: View) -> Listing:
    rows = (
        cells
        for pair in confused_pairs(view.stored)
        for about in [{"Classes": f'"{pair[0]["true_label"]}" or "{pair[0]["label"]}"'}]
        for cells in with_examples(view, about, [row["item_id"] for row in pair])
    )
    caption = "`annomap export guideline-sheet` writes all the disputed items, to talk over with the team."
    return Listing("Classes that are mixed up", caption, rows)


def _items(view: View, title: str, items: pl.DataFrame, total: int, remark: str) -> Listing:
    """`items` are those of the `total` that the page holds."""
    label, fault = ("Score", "far off") if view.stored.kind == "interval" else ("Final label", "wrong")
    rows = [
        {
            "Rank": whole(item["number"]),
            "Item": link_to(item),
            label: item["label"],
            f"Chance that it is {fault}": percent(item["probability_error"]),
            "Why": item["reason"],
        }
        for item in items.head(MOST_ITEMS).to_dicts()
    ]
    far = " Far off means by over a tenth of the votes' range." * (view.stored.kind == "interval")
    return Listing(title, f"This lists {len(rows)} of {counted(total, 'item')}. {remark}{far}", rows)


def _outliers(view: View) -> Listing:
    votes = view.stored.scan(OUTLYING_VOTES).sort(-pl.col("deviations"), "item_id", "value")
    rows = (
        {
            "Item": row["link"],
            "Annotator": view.privacy.name(row["annotator_id"]),
            "Their vote": rating(row["value"]),
            "The others' mean": rating(row["others"]),
        }
        for row in view.held(votes)
    )
    caption = "These may be slips. The furthest come first, and the table outlying_votes has them all."
    return Listing("Votes that lie far from the others", caption, rows)


def _remarks(view: View) -> Listing:
    """A note can quote a text or name an annotator, so a copy without texts has none, and names are replaced."""
    has_remark = pl.any_horizontal(pl.col("cause", "note").is_not_null())
    noted = view.stored.scan(REVIEWS).filter(has_remark).collect()
    items = {cause: noted.filter(cause=cause)["item_id"].n_unique() for cause in CAUSES}
    causes = [f"{counted(count, 'item')} to {CAUSE_WORDS[cause]}" for cause, count in items.items() if count]
    names = {} if view.privacy.real_names else view.privacy.pseudonyms
    rows = (
        {
            "Item": row["link"],
            "Cause": renamed(row["cause"] or "", names),
            "Note": renamed(row["note"] or "", names) if view.privacy.texts else None,
        }
        for row in view.held(noted.lazy().sort(pl.col("cause").ne_missing("guidelines"), "item_id"))
    )
    caption = f"They traced {listed(causes)}. " * bool(causes)
    caption += "Add to the guidelines where they were the cause."
    return Listing("What the reviewers noted", caption, rows)


def _verdicts(counts: dict[str, int]) -> Figure:
    colours = {verdict: colour for verdict, colour in style.VERDICT_COLOURS.items() if verdict in counts}
    marks = [Mark(capital(each), counts[each], whole(counts[each]), series=capital(each)) for each in colours]
    chart = bars(marks, "Items", list(colours.values()))
    caption = "A verdict says why the votes differ. Whether the label is wrong is for the queue to say."
    return Figure("verdicts", "Items by verdict", caption, chart)


def _scores(stored: Stored) -> Iterator[Figure]:
    scores = stored.scan(ITEM_SCORES).sort("score", "item_id").select("score", "ci_low", "ci_high").collect()
    if scores.height:
        placed = scores.with_columns(place=(pl.int_range(pl.len()) + 0.5) / pl.len())
        drawn = placed.gather_every(-(-scores.height // MOST_SCORES_DRAWN)).to_dicts()
        caption = f"Each bar is the 95% interval of one of {counted(len(drawn), 'item')}, evenly spaced."
        yield Figure("scores", "The items' scores", caption, points.score_curve(drawn))


def _confusions(stored: Stored) -> Iterator[Figure]:
    rows = stored.scan(CONFUSIONS).filter(pl.col("annotator_id").is_null()).sort("true_label", "label")
    is_drawn = stored.kind != "interval" and len(stored.labels) <= MOST_CLASSES_DRAWN
    if is_drawn and (cells := rows.collect().to_dicts()):
        caption = "Each row shows how all annotators voted on the items with that right answer."
        chart = confusion_matrix(cells, stored.labels, "The vote")
        yield Figure("confusions", "How the votes fall", caption, chart)


def _outlook(stored: Stored) -> Iterator[Figure]:
    if rows := stored.rows(REVIEW_YIELDS):
        caption = "How many wrong labels to expect, by how many items are reviewed."
        yield Figure("review-yield", "What a review should find", caption, points.yield_curve(rows))
    if rows := stored.rows(VOTE_FORECASTS):
        caption = "A guess that can be off by the whole rise. Past the dot, it takes over 50 votes to mend one item."
        of_scores = stored.kind == "interval"
        title = "Scores within a tenth of the range" if of_scores else "Labels expected to be right"
        chart = lines.forecast_curve(rows, where(rows, is_worthwhile=True)[-1], title)
        yield Figure("more-votes", "What more votes might buy", caption, chart)
