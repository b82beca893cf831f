"""What only some kinds of question have: the scores of a slider, and the rankings from pairs."""

import polars as pl

from annomap_assets.analysis.codebook import codebook_of
from annomap_assets.errors import NotApplicable
from annomap_assets.project.studies import Member
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Outputs, writes
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables import studies as tables
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, MACHINE_LABELS, VOTE_TIMES

MOST_SYSTEMS = 2_000


def place(ctx: Context) -> dict[str, object]:
    own = ctx.dataset
    study, question = (own.study, own.question) if isinstance(own, Member) else (ctx.dataset_name, None)
    return {"study": study, "question": question, "tag": own.present, "kind": own.kind}


@writes(tables.QUESTIONS)
def questions(ctx: Context) -> Output:
    return [place(ctx)]


@writes(tables.ITEM_SCORES, tables.OUTLYING_VOTES, tables.RATER_SCALES)
def item_scores(ctx: Context) -> Outputs:
    from annomap_assets.analysis.scales import raters, scores

    given = ctx.read(tables.RATINGS)
    ratings = scores.Ratings.of(given.filter(role="vote"))
    found = scores.fit(ratings)
    rows = raters.rater_rows(ratings, found, given.filter(role="machine"), _attention(ctx))
    judged = frame_of(tables.RATER_SCALES, rows)
    is_blind = (pl.col("spam_probability") > 0.5) | (pl.col("verdict") == "reversed")
    counted = ratings.without(judged.filter(is_blind, role="annotator")["rater"])
    trusted = given.filter(role="reference", rater="trusted")
    return {
        tables.ITEM_SCORES: scores.score_frame(ratings, counted, trusted),
        tables.OUTLYING_VOTES: scores.outlier_frame(ratings, found),
        tables.RATER_SCALES: judged,
    }


def _attention(ctx: Context) -> dict[str, dict[str, object]]:
    """Who ignores the items, judged as on a scale of classes, from the rounded votes."""
    from annomap_assets.analysis.annotators.reports import annotator_tables
    from annomap_assets.analysis.consensus.estimate import estimate

    items = ctx.scan(ANNOTATIONS).select(pl.col("item_id").unique(), text=None, topic=None).collect()
    codebook = codebook_of(ctx.scan(ANNOTATIONS), items, ctx.read(CLASSES))
    if (votes := codebook.encode(ctx.scan(ANNOTATIONS))).n_classes < 2:
        return {}
    times = codebook.by_vote(votes, ctx.scan(VOTE_TIMES), "voted_at")
    reports, _ = annotator_tables(estimate(votes, codebook.content), codebook, times)
    return {str(row["annotator_id"]): row for row in reports}


@writes(tables.RANKINGS, tables.RANKING_COMPARISONS, tables.SIDE_PREFERENCES)
def rankings(ctx: Context) -> Outputs:
    from annomap_assets.analysis.rankings.bradley_terry import Comparisons
    from annomap_assets.analysis.rankings.tables import Ranking, annotator_sides

    pairs = ctx.read(tables.PAIRS).filter(pl.col("left_system") != pl.col("right_system"))
    if (votes := ctx.read(ANNOTATIONS).join(pairs, on="item_id")).is_empty():
        raise NotApplicable("No pair shows two different systems. Check --pair.")
    if (systems := len({*pairs["left_system"], *pairs["right_system"]})) > MOST_SYSTEMS:
        raise NotApplicable(f"{systems:,} systems are over the limit of {MOST_SYSTEMS:,}. Check --pair.")
    humans = Ranking(None, Comparisons.of(votes))
    judged = ctx.read(MACHINE_LABELS).drop_nulls("label").join(pairs, on="item_id").sort("labeller")
    machines = [Ranking(own["labeller"][0], Comparisons.of(own)) for own in judged.partition_by("labeller")]
    sides = annotator_sides(ctx.read(ANNOTATIONS).rename({"annotator_id": "rater"}))
    return {
        tables.RANKINGS: [row for each in (humans, *machines) for row in each.rows()],
        tables.RANKING_COMPARISONS: [each.compared_with(humans) for each in machines],
        tables.SIDE_PREFERENCES: [*(each.side_row() for each in (humans, *machines)), *sides],
    }
