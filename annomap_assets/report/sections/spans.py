"""The sections of a page about spans."""

import polars as pl

from annomap_assets.report.aligned import marked_texts
from annomap_assets.report.blocks import (
    Block,
    Figure,
    Figures,
    Listing,
    MarkedTexts,
    Notice,
    Section,
    missing,
)
from annomap_assets.report.charts.points import data_map
from annomap_assets.report.charts.rows import Mark, bars, intervals
from annomap_assets.report.findings.spans import DISPUTES, examples
from annomap_assets.report.stored import Row
from annomap_assets.report.view import View
from annomap_assets.report.wording import (
    capital,
    clipped,
    counted,
    decimal,
    estimate,
    interval,
    percent,
    whole,
)
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.spans import (
    SPAN_AGREEMENTS,
    SPAN_CANDIDATES,
    SPAN_COMPARISONS,
    SPAN_MAPS,
    SPAN_RATERS,
)

QUEUE_HEAD, OPENED, EXAMPLES, MOST_LISTED, MOST_DRAWN, MOST_DOTS = 200, 5, 3, 300, 12, 5_000
COEFFICIENTS = {"f1_exact": "Exact F1", "f1_overlap": "Overlap F1", "alpha_unitized": "Unitized alpha"}
_RATES = {"missed": "Missed", "extra": "Extra", "other_edges": "Other edges", "other_label": "Other label"}


def review(view: View) -> Section:
    first = view.stored.scan(REVIEW_QUEUE).sort("rank").head(QUEUE_HEAD).collect()["item_id"].to_list()
    block: Block = Notice("The texts are left out of this page.")
    if not first:
        block = missing(view.stored, REVIEW_QUEUE, "The review queue")
    elif view.privacy.texts:
        block = MarkedTexts(
            f"The first {counted(len(first), 'text')}", list(marked_texts(view, first)), OPENED
        )
    return Section(
        "review",
        "What to review",
        "The texts whose final spans most likely need a change come first. Under the final spans is what each "
        "annotator marked. `annomap export review-sheet` writes them out, to accept or to correct.",
        [block],
    )


def agreement(view: View) -> Section:
    stored, rows = view.stored, view.stored.rows(SPAN_AGREEMENTS)
    found = {(row["label"], row["coefficient"]): row for row in rows}
    exact = sorted(stored.rows(SPAN_AGREEMENTS, coefficient="f1_exact"), key=lambda row: -row["spans"])
    blocks: list[Block] = [Notice("No text with a span was seen by two annotators.")]
    if rows:
        marks = [
            Mark(
                clipped(row["label"] or "All labels", 44),
                one["value"],
                decimal(one["value"]),
                one["ci_low"],
                one["ci_high"],
                name,
            )
            for row in exact[:MOST_DRAWN]
            for key, name in COEFFICIENTS.items()
            if (one := found[row["label"], key])["value"] is not None
        ]
        shares = [
            Mark(capital(what), share := exact[0][f"differ_on_{each}"], percent(share))
            for each, (what, _) in DISPUTES.items()
        ]
        table = [
            [
                row["label"] or "All labels",
                whole(row["spans"]),
                *(estimate(found[row["label"], key]) for key in COEFFICIENTS),
            ]
            for row in exact
        ]
        caption = "Of all the spans, each set beside every other annotator of its text."
        blocks = [
            Figures(
                [
                    Figure(
                        "span-agreement",
                        "Agreement by label",
                        "",
                        intervals(marks, "Agreement"),
                        SPAN_AGREEMENTS,
                    ),
                    Figure(
                        "disagreements", "What they differ on", caption, bars(shares, "Share", axis=".0%")
                    ),
                ]
            ),
            Listing("Each label", "", ["Label", "Spans", *COEFFICIENTS.values()], table),
        ]
    for each, (what, _) in DISPUTES.items() if view.privacy.texts else ():
        items = [row["item_id"] for row in examples(stored, each, EXAMPLES)]
        blocks.append(MarkedTexts(f"Examples of differing on {what}", list(marked_texts(view, items)), 1))
    return Section(
        "agreement",
        "Agreement",
        "F1 is how often a second annotator marks the same span: with the same edges for exact F1, or anywhere on it "
        "for overlap F1. Unitized alpha allows for chance, and counts a long span for more. Brackets and lines are "
        "95% intervals.",
        blocks,
    )


def _scores(row: Row) -> list[str]:
    return [
        whole(row["items"]),
        whole(row["spans"]),
        estimate(row, "f1"),
        *(percent(row[each]) for each in _RATES),
    ]


def annotators(view: View) -> Section:
    last = {"like the others": 1, "too few spans": 2}
    people = view.stored.rows(SPAN_RATERS, role="annotator")
    people.sort(
        key=lambda row: (last.get(row["verdict"], 0), row["f1"] or 0, view.privacy.name(row["rater"]))
    )
    rows = [[view.privacy.name(row["rater"]), row["verdict"], *_scores(row)] for row in people[:MOST_LISTED]]
    headings = ["Annotator", "Verdict", "Texts", "Spans", "Exact F1", *_RATES.values()]
    return Section(
        "annotators",
        "Annotators",
        "Each is set against the final spans, on the texts that somebody else saw too. Missed is a share of the final "
        "spans, and the other shares are of their own. Where only two saw a text, one's miss may be the other's extra.",
        [
            Listing("Each annotator", "Those who need a look come first.", headings, rows)
            if rows
            else Notice("No text was seen by two annotators.")
        ],
    )


def labellers(view: View) -> Section:
    machines = [[row["rater"], *_scores(row)] for row in view.stored.rows(SPAN_RATERS, role="machine")]
    pairs = [
        [
            row["labeller"],
            view.privacy.name(row["annotator_id"]),
            whole(row["items"]),
            *(decimal(row[each]) for each in ("f1_together", "labeller_f1", "annotator_f1")),
            decimal(row["difference"]) + interval(row, prefix="difference_"),
        ]
        for row in sorted(
            view.stored.rows(SPAN_COMPARISONS), key=lambda row: (row["labeller"], -row["items"])
        )
    ]
    headings = [
        "Machine",
        "Annotator",
        "Texts",
        "With each other",
        "Machine with the rest",
        "Annotator with the rest",
        "Difference",
    ]
    return Section(
        "labellers",
        "Machine labellers",
        "A machine has no say in the final spans. The annotators do, so to compare the two fairly, each is scored "
        "against the other annotators.",
        [
            Listing(
                "Against the final spans",
                "",
                ["Machine", "Texts", "Spans", "Exact F1", *_RATES.values()],
                machines,
            ),
            Listing("Beside each annotator", "All are exact F1.", headings, pairs[:MOST_LISTED]),
        ]
        if machines
        else [Notice("To score a machine's spans, give them with `annomap add --machine`.")],
    )


def maps(view: View) -> Section:
    stored, blocks = view.stored, list[Block]()
    spans = stored.scan(SPAN_MAPS).join(
        stored.scan(SPAN_CANDIDATES).select(*SPAN_MAPS.key, "text"), on=SPAN_MAPS.key
    )
    spans = spans.with_columns(final_probability=pl.col("probabilities").list.last()).sort(
        "model", *SPAN_MAPS.key
    )
    for (model,), own in spans.collect().group_by("model", maintain_order=True):
        dots = own.sample(min(own.height, MOST_DOTS), seed=0)[
            "confidence", "variability", "final_probability"
        ]
        note = f"{dots.height:,} of " * (dots.height < own.height) + counted(own.height, "span")
        bands = own.drop_nulls("agreement").group_by(band=(pl.col("agreement") * 4).ceil().clip(1))
        marks = [
            Mark(f"Marked by up to {percent(band / 4)} ({count:,})", mean, decimal(mean))
            for band, count, mean in bands.agg(pl.len(), pl.mean("confidence")).sort("band").rows()
        ]
        figures = [
            Figure(
                f"span-map-{model}",
                f"The data map of {model}",
                "",
                data_map(dots.to_dicts(), None, note),
                SPAN_MAPS,
                model,
            )
        ]
        if marks:
            chart = bars(marks, "Mean confidence", axis="~f", top=1)
            figures.append(
                Figure(
                    f"confidence-by-agreement-{model}", "Confidence by agreement", "", chart, SPAN_MAPS, model
                )
            )
        hardest = (
            own.filter(pl.col("agreement").fill_null(1) >= 0.5)
            .sort("confidence", maintain_order=True)
            .head(20 * view.privacy.texts)
        )
        rows = [
            [
                clipped(row["text"], 200),
                row["label"],
                decimal(row["confidence"]),
                percent(row["agreement"]),
                clipped(row["item_id"], 80),
            ]
            for row in hardest.to_dicts()
        ]
        headings = ["Span", "Label", "Confidence", "Marked by", "Item"]
        blocks += [
            Figures(figures),
            Listing(f"What most marked, and {model} finds hardest", "", headings, rows, ["Span"]),
        ]
    return Section(
        "confidence",
        "Confidence and agreement",
        "A small model learns to tag each token, on the frozen encoder. A span's confidence is the probability of its "
        "tags, averaged over the epochs, and its variability is how much that changed.",
        blocks or [missing(stored, SPAN_MAPS, "The data map")],
    )
