"""What to review first, and how far the queue can be trusted."""

from functools import partial

import polars as pl

from annomap_assets.project.pseudonyms import renamed
from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Section, missing
from annomap_assets.report.charts import points, style
from annomap_assets.report.charts.matrix import confusion_matrix
from annomap_assets.report.charts.rows import Mark, bars
from annomap_assets.report.findings.review import DISAGREEMENT, SUSPECT, confused_pairs
from annomap_assets.report.stored import Stored, distinct
from annomap_assets.report.view import View, link_to
from annomap_assets.report.wording import capital, counted, decimal, estimate, listed, percent, whole
from annomap_assets.store.tables.consensus import HIDDEN_VOTE_SCORES, REVIEW_QUEUE, REVIEW_YIELDS
from annomap_assets.store.tables.truth import CONFUSIONS, INFERENCE_SCORES
from annomap_assets.store.tables.votes import CAUSES, REVIEWS

QUEUE_ROWS = 50
CAUSE_WORDS = dict(zip(CAUSES, ("slips", "a gap in the guidelines", "an ambiguous text"), strict=True))
MOST_CLASSES_DRAWN, EXAMPLES = 12, 5
METHODS = {"consensus": "This consensus", "vote_share": "Vote share", "dawid_skene": "Dawid-Skene"}


def section(view: View) -> Section:
    stored = view.stored
    blocks: list[Block] = [missing(stored, REVIEW_QUEUE, "The review queue")]
    if verdicts := stored.counts(REVIEW_QUEUE, "verdict"):
        blocks = [
            Figures([verdict_figure(verdicts), *_yields(stored), *_confusions(stored)]),
            _items(
                "The top of the queue",
                view.items,
                sum(verdicts.values()),
                "Settle them in the browser with `annomap review`, or in a sheet from `annomap export review-sheet`.",
            ),
            _items(
                "The final label overrules the majority",
                view.items.filter(verdict=SUSPECT),
                verdicts.get(SUSPECT, 0),
                "Read a few, to see whether you agree.",
            ),
            _items(
                "People honestly disagree",
                view.items.filter(verdict=DISAGREEMENT),
                verdicts.get(DISAGREEMENT, 0),
                "Use these to sharpen the guidelines. `annomap export guideline-sheet` writes them all.",
            ),
            _confused_pairs(view),
            _remarks(view),
            _trusted(stored),
            _hidden_votes(stored),
        ]
    return Section(
        "review",
        "What to review",
        "When votes differ, someone may have slipped, or people may honestly see the item differently. Each item "
        "gets a verdict on which it is. The review queue starts with the labels that are most likely to be "
        "mistakes, so work down it from the top.",
        blocks,
    )


def verdict_figure(counts: dict[str, int]) -> Figure:
    verdicts = [verdict for verdict in style.VERDICT_COLOURS if verdict in counts]
    marks = [
        Mark(capital(each), counts[each], whole(counts[each]), series=capital(each)) for each in verdicts
    ]
    chart = bars(marks, "Items", [style.VERDICT_COLOURS[verdict] for verdict in verdicts])
    return Figure("verdicts", "Items by verdict", "", chart, REVIEW_QUEUE)


def _yields(stored: Stored) -> list[Figure]:
    if not (rows := stored.rows(REVIEW_YIELDS)):
        return []
    caption = "How many wrong labels to expect, by how many items are reviewed."
    return [
        Figure("review-yield", "What a review should find", caption, points.yield_curve(rows), REVIEW_YIELDS)
    ]


def _items(title: str, items: pl.DataFrame, total: int, advice: str) -> Listing:
    """`items` are those of the `total` that the page holds."""
    return Listing(
        title,
        f"This lists {min(items.height, QUEUE_ROWS)} of {counted(total, 'item')}. {advice}",
        ["Rank", "Item", "Final label", "Chance that it is wrong", "Why"],
        [
            [
                whole(item["number"]),
                link_to(item),
                item["label"],
                percent(item["probability_error"]),
                item["reason"],
            ]
            for item in items.head(QUEUE_ROWS).to_dicts()
        ],
        prose=["Item", "Why"],
    )


def _confusions(stored: Stored) -> list[Figure]:
    rows = stored.scan(CONFUSIONS).filter(pl.col("annotator_id").is_null()).sort("true_label", "label")
    if len(stored.labels) > MOST_CLASSES_DRAWN or not (cells := rows.collect().to_dicts()):
        return []
    caption = "Each row shows how all annotators voted on the items with that right answer."
    return [
        Figure(
            "confusions",
            "Which classes are mixed up",
            caption,
            confusion_matrix(cells, stored.labels),
            CONFUSIONS,
        )
    ]


def _confused_pairs(view: View) -> Listing:
    examples = (row for pair in confused_pairs(view.stored, EXAMPLES) for row in pair)
    return Listing(
        "Examples for the guidelines",
        "These items split the annotators between two classes that they often mix up.",
        ["Classes", "Item"],
        [
            [f'"{row["true_label"]}" or "{row["label"]}"', link]
            for row in examples
            if (link := view.link(row["item_id"]))
        ],
        prose=["Item"],
    )


def _remarks(view: View) -> Listing:
    """A note can quote a text or name an annotator, so a copy without texts has none, and names are replaced."""
    rows = (
        view.stored.scan(REVIEWS).filter(pl.any_horizontal(pl.col("cause", "note").is_not_null())).collect()
    )
    items = {cause: rows.filter(cause=cause)["item_id"].n_unique() for cause in CAUSES}
    causes = [f"{counted(count, 'item')} to {CAUSE_WORDS[cause]}" for cause, count in items.items() if count]
    names = {} if view.privacy.real_names else view.privacy.pseudonyms
    return Listing(
        "What the reviewers noted",
        (f"They traced {listed(causes)}. " if causes else "")
        + "Where the guidelines were the cause, add the case to them.",
        ["Item", "Cause", "Note"],
        [
            [
                link,
                renamed(row["cause"] or "", names),
                renamed(row["note"] or "", names) if view.privacy.texts else "",
            ]
            for row in rows.sort(pl.col("cause").ne_missing("guidelines"), "item_id")
            .head(QUEUE_ROWS)
            .to_dicts()
            if (link := view.link(row["item_id"]))
        ],
        prose=["Item", "Note"],
    )


def _trusted(stored: Stored) -> Listing:
    names = {"inferred": "The final labels", "majority": "The majority"}
    return Listing(
        "Which labels are right more often?",
        "Each of your trusted labels was hidden in its turn, and compared with what was inferred without it.",
        ["Labels", "Right (95% interval)", "Items"],
        [
            [names[row["method"]], estimate(row, form=percent), whole(row["n"])]
            for row in stored.rows(INFERENCE_SCORES, metric="accuracy")
        ],
    )


def _hidden_votes(stored: Stored) -> Listing:
    scored = distinct([row for row in stored.rows(HIDDEN_VOTE_SCORES) if row["value"] is not None], "method")
    cell = partial(estimate, form=partial(decimal, places=3))
    return Listing(
        "How well are further votes predicted?",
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
