"""The data map of a dataset's spans."""

import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.steps.context import Context
from annomap_assets.steps.embeddings import encoder_of
from annomap_assets.steps.step import Output, writes
from annomap_assets.steps.training_sets import host_of, hyperparameters_of
from annomap_assets.store.tables.spans import SPAN_CANDIDATES, SPAN_MAPS
from annomap_assets.store.tables.votes import ITEMS


@writes(SPAN_MAPS)
def span_maps(ctx: Context) -> Output:
    if ctx.model.log or encoder_of(ctx, ctx.model) == "none":
        raise NotApplicable("A map of spans needs a model that is trained here, with an `encoder`.")
    items, share = ctx.read(ITEMS).with_row_index("place"), pl.col("votes") / pl.col("viewers")
    spans = ctx.read(SPAN_CANDIDATES).filter(share > 0 if ctx.model.is_multi_gt else "is_kept")
    spans = spans.join(items.drop("text"), on="item_id").sort(SPAN_MAPS.key)
    if spans["is_held_out"].all():
        raise NotApplicable("No text that is trained on has a span.")
    from annomap_assets.training.tagger import TaggedTexts, span_probabilities

    columns = spans.select(
        pl.col("place", "start_char", "end_char").cast(pl.Int64),
        pl.col("label").rank("dense").cast(pl.Int64) - 1,
        weight=share if ctx.model.is_multi_gt else 1.0,
    )
    texts, held_out = items["text"].fill_null("").to_list(), items["is_held_out"].to_numpy()
    data = TaggedTexts(texts, held_out, *(each.to_numpy() for each in columns))
    found = span_probabilities(data, hyperparameters_of(ctx), host_of(ctx), ctx.workspace)
    return spans.with_columns(
        probabilities=pl.Series(found).arr.to_list(),
        confidence=found.mean(1),
        variability=found.std(1),
        agreement=pl.when(pl.col("viewers") > 1).then(share),
    ).filter(pl.col("confidence").is_not_nan())
