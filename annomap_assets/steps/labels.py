"""Steps that need the votes and no model."""

import polars as pl

from annomap_assets.engine.context import Context
from annomap_assets.engine.step import step
from annomap_assets.errors import NotApplicable
from annomap_assets.project.kinds import why_unmet
from annomap_assets.steps.embeddings import embedding_settings, encoder_files, item_embeddings
from annomap_assets.steps.spans import unused_by_kind
from annomap_assets.store.frames import Rows, frame_of
from annomap_assets.store.sql import stream_sql
from annomap_assets.store.tables.labels import (
    AGREEMENT_COEFFICIENTS,
    AGREEMENT_LEVELS,
    ANNOTATOR_PAIRS,
    CLASS_SHARES,
    DATASET_STATISTICS,
    MAJORITY_LABELS,
    MOST_PAIRED_ANNOTATORS,
    MOST_VOTE_PAIRS,
    SILHOUETTES,
)
from annomap_assets.store.tables.studies import RATINGS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEM_EMBEDDINGS, ITEMS


@step(writes=[MAJORITY_LABELS], reads=[ANNOTATIONS, CLASSES, RATINGS])
def majority_labels(ctx: Context) -> Rows:
    return ctx.sql("scales/majority_labels" if ctx.dataset.interval else "agreement/majority_labels")


@step(
    writes=[AGREEMENT_LEVELS],
    reads=[ANNOTATIONS, CLASSES, RATINGS],
    settings=lambda ctx: ctx.project.settings.analysis.count_single_votes,
)
def agreement_levels(ctx: Context) -> Rows:
    levels = ctx.sql(
        "agreement/agreement_levels", count_single_votes=ctx.project.settings.analysis.count_single_votes
    )
    if ctx.dataset.interval:
        return stream_sql("scales/agreement_levels", ctx.sources() | {"levels": pl.concat(levels)})
    return levels


@step(
    writes=[DATASET_STATISTICS],
    reads=[ITEMS, CLASSES, ANNOTATIONS, MAJORITY_LABELS],
    unused=unused_by_kind(of_labels=[MAJORITY_LABELS]),
)
def dataset_statistics(ctx: Context) -> Rows:
    return stream_sql(
        "agreement/dataset_statistics", {MAJORITY_LABELS.name: frame_of(MAJORITY_LABELS)} | ctx.sources()
    )


@step(writes=[CLASS_SHARES], reads=[CLASSES, ANNOTATIONS, MAJORITY_LABELS])
def class_shares(ctx: Context) -> Rows:
    return ctx.sql("agreement/class_shares")


@step(writes=[AGREEMENT_COEFFICIENTS], reads=[ANNOTATIONS, CLASSES, RATINGS])
def agreement_coefficients(ctx: Context) -> Rows:
    from annomap_assets.analysis.agreement.coefficients import PAIRED, coefficients
    from annomap_assets.analysis.agreement.intervals import interval_coefficients

    if ctx.dataset.interval:
        return frame_of(AGREEMENT_COEFFICIENTS, interval_coefficients(ctx.read(RATINGS).filter(role="vote")))
    rows = coefficients(
        ctx.query("agreement/coincidences"), ctx.query("agreement/paired_votes"), ctx.read(CLASSES)
    )
    if reason := why_unmet(ctx.dataset.kind, ["annotators"]):
        rows = [row for row in rows if row["coefficient"] not in PAIRED]
        rows += [{"coefficient": name, "reason": reason} for name in PAIRED]
    return frame_of(AGREEMENT_COEFFICIENTS, rows)


@step(writes=[ANNOTATOR_PAIRS], reads=[ANNOTATIONS, CLASSES])
def annotator_pairs(ctx: Context) -> Rows:
    return ctx.sql(
        "agreement/annotator_pairs", most_annotators=MOST_PAIRED_ANNOTATORS, most_vote_pairs=MOST_VOTE_PAIRS
    )


@step(
    writes=[SILHOUETTES],
    reads=[ITEMS, ITEM_EMBEDDINGS, MAJORITY_LABELS],
    settings=embedding_settings,
    files=encoder_files,
)
def silhouettes(ctx: Context) -> Rows:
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
