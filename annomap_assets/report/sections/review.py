"""What to review first, and how far the queue can be trusted."""

from functools import partial

import polars as pl

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Section, missing
from annomap_assets.report.charts import points, style
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.review import SUSPECT
from annomap_assets.report.stored import Stored, distinct
from annomap_assets.report.view import View, link_to
from annomap_assets.report.wording import capital, counted, decimal, estimate, percent, whole
from annomap_assets.store.tables.consensus import HIDDEN_VOTE_SCORES, REVIEW_QUEUE, REVIEW_YIELDS

QUEUE_ROWS = 50
EXPORT = (
    " `annomap export review-sheet` writes the first 100 for reviewers, or as many as you ask for with --top."
)
METHODS = {"consensus": "This consensus", "vote_share": "Vote share", "dawid_skene": "Dawid-Skene"}


def section(view: View) -> Section:
    stored = view.stored
    blocks: list[Block] = [missing(stored, REVIEW_QUEUE, "The review queue")]
    if verdicts := stored.counts(REVIEW_QUEUE, "verdict"):
        suspects = view.items.filter(verdict=SUSPECT)
        blocks = [
            Figures([_verdicts(verdicts), *_yields(stored)]),
            _items("The majority label is suspect", suspects, verdicts.get(SUSPECT, 0), ""),
            _items("The top of the queue", view.items, sum(verdicts.values()), EXPORT),
            _hidden_votes(stored),
        ]
    return Section(
        "review",
        "What to review",
        "When votes differ, someone may have slipped, or people may honestly see the item differently. Each item "
        "gets a verdict on which it is. The review queue ranks all items by the chance that fresh reviewers would "
        "change the label, so work down it from the top.",
        blocks,
    )


def _verdicts(counts: dict[str, int]) -> Figure:
    verdicts = [verdict for verdict in style.VERDICT_COLOURS if verdict in counts]
    marks = [
        Mark(capital(each), counts[each], whole(counts[each]), series=capital(each)) for each in verdicts
    ]
    chart = bars(marks, "Items", [style.VERDICT_COLOURS[verdict] for verdict in verdicts])
    return Figure("verdicts", "Items by verdict", "", chart, REVIEW_QUEUE)


def _yields(stored: Stored) -> list[Figure]:
    if not (rows := stored.rows(REVIEW_YIELDS)):
        return []
    caption = "The band is the 95% interval."
    return [
        Figure("review-yield", "What a review should find", caption, points.yield_curve(rows), REVIEW_YIELDS)
    ]


def _items(title: str, items: pl.DataFrame, total: int, more: str) -> Listing:
    """`items` are those of the `total` that the page holds."""
    return Listing(
        title,
        f"This lists {min(items.height, QUEUE_ROWS)} of {counted(total, 'item')}. Choose one to see its votes.{more}",
        ["Rank", "Item", "Label", "Chance of change", "Verdict", "Why"],
        [
            [
                whole(item["number"]),
                link_to(item),
                item["label"],
                percent(item["probability_wrong"]),
                item["verdict"],
                item["reason"],
            ]
            for item in items.head(QUEUE_ROWS).to_dicts()
        ],
        prose=["Item", "Why"],
    )


def _hidden_votes(stored: Stored) -> Listing:
    scored = distinct([row for row in stored.rows(HIDDEN_VOTE_SCORES) if row["value"] is not None], "method")
    cell = partial(estimate, form=partial(decimal, places=3))
    return Listing(
        "Does the queue work on this dataset?",
        "Some of each item's votes were hidden. Log loss scores the prediction of those votes, and lower is "
        "better. AUROC scores the ranking of the items that they overturn, and chance gives 0.5.",
        ["Method", "Log loss", "AUROC"],
        [
            [
                name,
                *(
                    cell(stored.first(HIDDEN_VOTE_SCORES, method=key, metric=m))
                    for m in ("log_loss", "auroc")
                ),
            ]
            for key, name in METHODS.items()
            if key in scored
        ],
    )
