"""The consensus, the verdicts on annotators, and the test of whether to believe them."""

import polars as pl

from annomap_assets.analysis.codebook import Codebook, codebook_of
from annomap_assets.analysis.votes import Floats, Votes
from annomap_assets.errors import NotApplicable
from annomap_assets.steps import kinds, spans
from annomap_assets.steps.context import Context
from annomap_assets.steps.embeddings import embedding_settings, encoder_files, item_embeddings
from annomap_assets.steps.step import Output, Outputs, Step, writes
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.consensus import (
    ANNOTATOR_REPORTS,
    CAMPS,
    CONSENSUS,
    HIDDEN_VOTE_SCORES,
    HIDDEN_VOTE_YIELDS,
    LABEL_RISKS,
)
from annomap_assets.store.tables.labels import MAJORITY_LABELS, SILHOUETTES
from annomap_assets.store.tables.studies import PAIRS, RATINGS
from annomap_assets.store.tables.votes import (
    ANNOTATIONS,
    CLASSES,
    ITEM_EMBEDDINGS,
    ITEMS,
    MACHINE_LABELS,
    REFERENCE_LABELS,
    REVIEWS,
    VOTE_TIMES,
)

BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
MOST_VOTES_TESTED = 1_000_000


def coded_votes(ctx: Context, embeddings: Floats | None = None) -> tuple[Codebook, Votes]:
    codebook = codebook_of(ctx.scan(ANNOTATIONS), ctx.read(ITEMS), ctx.read(CLASSES), embeddings)
    return codebook, codebook.encode(ctx.scan(ANNOTATIONS))


def _settings(ctx: Context) -> object:
    unused = set() if REVIEWS in ctx.question.consensus_reads else {"reviewer_accuracy"}
    return embedding_settings(ctx), ctx.project.settings.consensus.model_dump(exclude=unused)


@writes(CONSENSUS, LABEL_RISKS, ANNOTATOR_REPORTS, CAMPS)
def _consensus(ctx: Context) -> Outputs:
    """One model of the crowd, and what it says about each item and each annotator."""
    from annomap_assets.analysis.annotators.reports import annotator_tables
    from annomap_assets.analysis.consensus.estimate import estimate
    from annomap_assets.analysis.consensus.tables import item_tables

    settings = ctx.project.settings.consensus
    codebook, votes = coded_votes(ctx, item_embeddings(ctx, warns=True))
    found = estimate(votes, codebook.content, for_everyone=settings.crowd == "everyone")
    if votes.per_item.max() == 1:
        ctx.warn(
            "No item has two votes, so the consensus has to assume how often annotators agree. "
            "Its ranking is of use, but its probabilities are not calibrated."
        )
    majority = codebook.label_of_each_item(ctx.read(MAJORITY_LABELS))
    probabilities, risks = item_tables(found, codebook, majority, settings.reviewers)
    times = codebook.by_vote(votes, ctx.scan(VOTE_TIMES), "voted_at")
    reports, camps = annotator_tables(found, codebook, times)
    return {CONSENSUS: probabilities, LABEL_RISKS: risks, ANNOTATOR_REPORTS: reports, CAMPS: camps}


@writes(SILHOUETTES, of=MAJORITY_LABELS)
def _silhouettes(ctx: Context) -> Output:
    from annomap_assets.analysis.agreement.silhouette import silhouette_scores

    items = ctx.scan(ITEMS).select("item_id")
    labels = items.join(ctx.scan(MAJORITY_LABELS), on="item_id", maintain_order="left").collect()
    if labels["label"].n_unique() < 2:
        raise NotApplicable("A silhouette needs two classes among the majority labels.")
    embeddings = item_embeddings(ctx)
    if embeddings is None:
        raise NotApplicable("A silhouette needs texts and a sentence encoder.")
    scores = silhouette_scores(embeddings, labels["label"].rank("dense").to_numpy())
    return labels.select("item_id", silhouette=pl.Series(scores))


@writes(HIDDEN_VOTE_SCORES, HIDDEN_VOTE_YIELDS)
def _hidden_votes(ctx: Context) -> Outputs:
    """The consensus, vote share and Dawid-Skene, each shown some votes and scored on the rest."""
    from annomap_assets.analysis.consensus.estimate import estimate
    from annomap_assets.analysis.consensus.hidden_votes import FEWEST_SCORED, hide_votes

    dealt = ctx.query("consensus/dealt_votes", most_votes=MOST_VOTES_TESTED)
    if dealt.select((pl.col("turn") == 2).sum()).item() < FEWEST_SCORED:
        raise NotApplicable(f"Fewer than {FEWEST_SCORED} items have a second vote to hide.")
    codebook = codebook_of(dealt.lazy(), ctx.read(ITEMS), ctx.read(CLASSES), item_embeddings(ctx))
    test = hide_votes(dealt, codebook)
    settings = ctx.project.settings.consensus
    found = estimate(test.visible, codebook.content, for_everyone=settings.crowd == "everyone")
    ours = test.predict(found, settings.reviewers)
    return {
        HIDDEN_VOTE_SCORES: test.score_rows({"consensus": ours, **test.baselines()}),
        HIDDEN_VOTE_YIELDS: test.yield_rows(found, ours, BUDGETS),
    }


_VOTES = [ANNOTATIONS, ITEMS, ITEM_EMBEDDINGS, CLASSES]


def _unused(ctx: Context) -> list[Table]:
    """Neither a review nor a machine's labels fit the consensus of classes again."""
    optional = (REFERENCE_LABELS, REVIEWS, MACHINE_LABELS)
    return [table for table in optional if table not in ctx.question.consensus_reads]


consensus = Step(
    "consensus",
    [_consensus, _silhouettes, kinds.item_scores, kinds.rankings, spans.final_spans],
    reads=[*_VOTES, MAJORITY_LABELS, VOTE_TIMES, RATINGS, PAIRS, MACHINE_LABELS, REFERENCE_LABELS, REVIEWS],
    unused=_unused,
    settings=_settings,
    files=encoder_files,
)
hidden_vote_scores = Step(
    "hidden_vote_scores", [_hidden_votes], reads=_VOTES, settings=_settings, files=encoder_files
)
