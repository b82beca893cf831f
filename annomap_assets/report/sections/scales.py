"""The sections of an interval question's page that speak of distance where the others count matches."""

import polars as pl

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Notice, Section, missing
from annomap_assets.report.charts.scales import RATER_STYLES, rater_map, score_curve
from annomap_assets.report.sections.agreement import coefficient_figure
from annomap_assets.report.sections.annotators import MOST_DRAWN, MOST_LISTED
from annomap_assets.report.sections.review import QUEUE_ROWS, verdict_figure
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.view import View, link_to
from annomap_assets.report.wording import decimal, estimate, percent, rating, whole
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.studies import ITEM_SCORES, OUTLYING_VOTES, RATER_SCALES

MOST_SCORES_DRAWN = 200


def review(view: View) -> Section:
    stored = view.stored
    blocks: list[Block] = [missing(stored, REVIEW_QUEUE, "The review queue")]
    if verdicts := stored.counts(REVIEW_QUEUE, "verdict"):
        blocks = [
            Figures([score_figure(stored), verdict_figure(verdicts)]),
            _outliers(view),
            _least_certain(view),
        ]
    return Section(
        "review",
        "Scores, and what to review",
        "An item's score is the mean that many annotators would give it. One vote far from the rest may be a slip. "
        "Votes that all lie far apart are honest disagreement.",
        blocks,
    )


def score_figure(stored: Stored) -> Figure:
    scores = stored.scan(ITEM_SCORES).sort("score", "item_id").select("score", "ci_low", "ci_high").collect()
    placed = scores.with_columns(place=(pl.int_range(pl.len()) + 0.5) / pl.len())
    drawn = placed.gather_every(-(-scores.height // MOST_SCORES_DRAWN))
    sample = (
        f" {drawn.height:,} of the {scores.height:,} items are drawn." if drawn.height < scores.height else ""
    )
    caption = f"Each bar is a score's 95% interval.{sample}"
    return Figure("scores", "The items' scores", caption, score_curve(drawn.to_dicts()), ITEM_SCORES)


def _outliers(view: View) -> Listing:
    rows = view.stored.scan(OUTLYING_VOTES).sort(-pl.col("deviations"), "item_id", "value").head(QUEUE_ROWS)
    return Listing(
        "Votes that lie far from the others",
        "The furthest come first. The table outlying_votes has them all.",
        ["Item", "Annotator", "Their vote", "The others' mean"],
        [
            [link, view.privacy.name(row["annotator_id"]), rating(row["value"]), rating(row["others"])]
            for row in rows.collect().to_dicts()
            if (link := view.link(row["item_id"]))
        ],
        prose=["Item"],
    )


def _least_certain(view: View) -> Listing:
    return Listing(
        "The least certain scores",
        "Far off means by over a tenth of the votes' range. `annomap export review-sheet` writes the first 100.",
        ["Rank", "Item", "Score", "Chance that it is far off", "Why"],
        [
            [
                whole(item["number"]),
                link_to(item),
                item["label"],
                percent(item["probability_error"]),
                item["reason"],
            ]
            for item in view.items.filter(pl.col("verdict") != "settled").head(QUEUE_ROWS).to_dicts()
        ],
        prose=["Item", "Why"],
    )


def annotators(view: View) -> Section:
    rows = sorted(
        view.stored.rows(RATER_SCALES, role="annotator"),
        key=lambda row: (-list(RATER_STYLES).index(row["verdict"]), -(row["distance"] or 0)),
    )
    blocks: list[Block] = [missing(view.stored, RATER_SCALES, "The annotators' verdicts")]
    if rows:
        names = [view.privacy.name(row["rater"]) for row in rows]
        blocks = [_raters("Each annotator", "Annotator", names, rows)]
    if drawn := sorted((row for row in rows if row["spread"] is not None), key=lambda row: -row["votes"]):
        chart = rater_map(drawn[:MOST_DRAWN])
        blocks.insert(
            0,
            Figures(
                [Figure("annotators", "Bias and spread", "One mark per annotator.", chart, RATER_SCALES)]
            ),
        )
    return Section(
        "annotators",
        "Annotators",
        "Bias is how far above the others someone rates, on the same items. Spread is how much of the scale they "
        "use. Neither is a fault. Someone whose numbers do not rise and fall with the others' ignores the items.",
        blocks,
    )


def labellers(view: View) -> Section:
    rows = sorted(view.stored.rows(RATER_SCALES, role="machine"), key=lambda row: row["distance"] or 0)
    listing = _raters("Each machine", "Machine", [row["rater"] for row in rows], rows)
    absent = Notice("There is no machine labeller to judge. Name one with `annomap add --machine`.")
    introduction = "Each is set against the people's mean, and the nearest comes first."
    return Section("labellers", "Machine labellers", introduction, [listing if rows else absent])


def _raters(title: str, noun: str, names: list[str], rows: list[Row]) -> Listing:
    return Listing(
        title,
        f"These are the first {MOST_LISTED} of {len(rows):,}." if len(rows) > MOST_LISTED else "",
        [noun, "Verdict", "Votes", "Bias", "Spread", "Evidence"],
        [
            [
                name,
                row["verdict"],
                whole(row["votes"]),
                estimate(row, "bias", rating),
                decimal(row["spread"]),
                row["evidence"],
            ]
            for name, row in zip(names, rows[:MOST_LISTED], strict=False)
        ],
        prose=["Evidence"],
    )


def agreement(view: View) -> Section:
    rows = view.stored.rows(AGREEMENT_COEFFICIENTS)
    blocks: list[Block] = [missing(view.stored, AGREEMENT_COEFFICIENTS, "The coefficients")]
    if rows:
        figure = coefficient_figure(rows)
        alpha = view.stored.rows(AGREEMENT_COEFFICIENTS, coefficient="alpha_interval")[0]
        blocks = [Figures([figure]) if figure else Notice(f"They have no value. {alpha['reason']}")]
    return Section(
        "agreement",
        "Agreement",
        "These set the distance between votes on one item against that between any two votes: 0 is guessing and 1 is "
        "perfect. If you use the scores and not single votes, go by the ICC of the mean.",
        blocks,
    )
