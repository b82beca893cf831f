"""From one week to the next: what changed, and where the next votes should go."""

import polars as pl

from annomap_assets.steps.consensus import coded_votes
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Outputs, writes
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, MAJORITY_LABELS
from annomap_assets.store.tables.progress import (
    EXCLUSION_CHANGES,
    EXCLUSION_EFFECTS,
    NEXT_VOTES,
    ROUND_AGREEMENTS,
    VOTE_FORECASTS,
)
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, EXCLUDED_VOTES, UNVOTED_ITEMS, VOTE_ROUNDS


@writes(NEXT_VOTES, VOTE_FORECASTS, of=REVIEW_QUEUE)
def next_votes(ctx: Context) -> Outputs:
    """Which items one more vote would help most, and when to stop."""
    unvoted = ctx.read(UNVOTED_ITEMS)["item_id"].sort()
    ranking, curve = ctx.question.next_votes(ctx, unvoted)
    return {NEXT_VOTES: ranking, VOTE_FORECASTS: curve}


@writes(ROUND_AGREEMENTS)
def round_agreements(ctx: Context) -> Output:
    rounds = ctx.scan(VOTE_ROUNDS).select("position", "round").unique().sort("position").collect()["round"]
    if len(rounds) < 2:
        return []
    from annomap_assets.analysis.agreement.rounds import named_rounds

    codebook, votes = coded_votes(ctx)
    numbers = ctx.question.numbers(ctx)
    values = None if numbers is None else codebook.by_vote(votes, numbers, "value")
    places = codebook.by_vote(votes, ctx.scan(VOTE_ROUNDS), "position")
    return ctx.question.publishable(named_rounds(votes, places, codebook, rounds, values))


@writes(EXCLUSION_EFFECTS, EXCLUSION_CHANGES)
def exclusion_effects(ctx: Context) -> Outputs:
    """Agreement and the majority labels, with the excluded annotators and without."""
    if (excluded := ctx.read(EXCLUDED_VOTES)).is_empty():
        return {EXCLUSION_EFFECTS: [], EXCLUSION_CHANGES: []}
    from annomap_assets.analysis.agreement.coefficients import coefficients

    kept, classes = ctx.read(ANNOTATIONS), ctx.read(CLASSES)
    everyone = pl.concat([kept, excluded])
    sources = {"annotations": everyone, "classes": classes}
    before = coefficients(
        run_sql("agreement/coincidences", sources), run_sql("agreement/paired_votes", sources), classes
    )
    after = dict(ctx.read(AGREEMENT_COEFFICIENTS)["coefficient", "value"].rows())
    figures = [
        (row["coefficient"], row["value"], after[row["coefficient"]])
        for row in before
        if row["value"] is not None
    ]
    figures += [("votes", everyone.height, kept.height)]
    figures += [
        (f"{name}s", everyone[f"{name}_id"].n_unique(), kept[f"{name}_id"].n_unique())
        for name in ("annotator", "item")
    ]
    old = run_sql("agreement/majority_labels", sources).select("item_id", label_before="label")
    new = ctx.read(MAJORITY_LABELS).select("item_id", label_after="label")
    labels = old.join(new, on="item_id", how="left")
    return {
        EXCLUSION_EFFECTS: [{"metric": name, "before": was, "after": now} for name, was, now in figures],
        EXCLUSION_CHANGES: labels.filter(pl.col("label_before").ne_missing(pl.col("label_after"))),
    }
