"""Sentence embeddings of a dataset's items, for any step."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.project.models import DEFAULT_ENCODER, TUNED_ENCODER, ModelSettings
from annomap_assets.steps.context import Context
from annomap_assets.store.tables.votes import ITEM_EMBEDDINGS, ITEMS
from annomap_assets.training.conventions import conventions_of
from annomap_assets.training.encodings import Encodings, parts_of_name
from annomap_assets.training.inputs import Array, Host
from annomap_assets.training.suitability import warn_if_not_english


def item_embeddings(ctx: Context, warns: bool = False) -> Array | None:
    """Unit rows aligned with `ctx.read(ITEMS)`, or None with no text or no encoder."""
    if ctx.dataset.vectors:
        return own_embeddings(ctx, ctx.read(ITEMS))
    texts = ctx.scan(ITEMS).select(pl.col("text").fill_null("")).collect()["text"]
    if ctx.encoder == "none" or not has_text(texts):
        return None
    quantize = ctx.project.settings.analysis.quantizes(ctx.encoder)
    warn = ctx.warn if warns else lambda _: None
    host = Host(encoder_cache(ctx), progress=ctx.progress, warn=warn, quantize=quantize)
    encodings = Encodings(resolved(ctx, ctx.encoder), host)
    warn_if_not_english(encodings, texts.to_list())
    sharing = _models_sharing(ctx, encodings)
    return encodings.embeddings(
        texts.to_list(),
        [depth - model.trained_layers for model, depth in sharing if model.trained_layers],
        lower_means=any(model.lower_layer and depth == encodings.depth for model, depth in sharing),
    )


def _models_sharing(ctx: Context, encodings: Encodings) -> list[tuple[ModelSettings, int]]:
    """Those that would send the same tokens through the same lowest layers, each with its encoder's depth."""
    has_pairs = ctx.scan(ITEMS).select(pl.col("second_text_start").is_not_null().any()).collect().item()
    names = ctx.project.models_of(ctx.dataset_name) if ctx.project.will_train and not has_pairs else []
    alike = {ctx.encoder} | ({TUNED_ENCODER} if ctx.encoder == DEFAULT_ENCODER else set())
    return [
        (model, parts_of_name(encoder)[1] or encodings.depth)
        for model in map(ctx.project.settings.models.__getitem__, names)
        if (encoder := encoder_of(ctx, model)) in alike
        and model.max_tokens == encodings.max_tokens
        and model.precision == encodings.host.precision
        and not model.log
    ]


def encoder_of(ctx: Context, model: ModelSettings) -> str:
    follows = ctx.encoder != DEFAULT_ENCODER or ctx.dataset.spans  # A model of spans trains no layer of it.
    return model.encoder or (ctx.encoder if follows else model.default_encoder)


def embedding_settings(ctx: Context) -> object:
    return ctx.encoder, ctx.project.settings.analysis.quantizes(ctx.encoder)


def own_embeddings(ctx: Context, items: pl.DataFrame) -> Array:
    aligned = items.select("item_id").join(ctx.read(ITEM_EMBEDDINGS), on="item_id", maintain_order="left")
    rows = aligned["embedding"]
    return rows.list.to_array(len(rows[0])).to_numpy(writable=True)


def has_text(texts: pl.Series) -> bool:
    return bool((texts.str.strip_chars() != "").any())


def encoder_cache(ctx: Context) -> Path:
    return ctx.project.cache / "encoders"


def encoder_files(ctx: Context, encoder: str | None = None, pools: bool = True) -> list[Path]:
    """Those of an encoder in a folder, which can change under the same name. By default, the analysis's."""
    folder = Path(parts_of_name(resolved(ctx, encoder or ctx.encoder))[0])
    if not folder.is_absolute():
        return []
    paths = sorted(path for path in folder.glob("*") if path.is_file())
    with suppress(AnnomapError):  # The step says what is wrong with it.
        paths += sorted(folder.glob("*/config.json")) if pools else []
        for _, place in conventions_of(folder).modules if pools else ():
            paths += sorted(path for path in (folder / place).glob("*") if path.is_file())
    return paths


def resolved(ctx: Context, encoder: str) -> str:
    """A folder as an absolute path, counted from the project's; a name on the Hub as it is."""
    name = parts_of_name(encoder)[0]
    folder = ctx.project.folder / Path(name).expanduser()
    is_folder = folder.is_dir() or name.startswith((".", "~", "/"))
    return f"{folder}{encoder.removeprefix(name)}" if is_folder else encoder
