"""Which items no model trains on: by the user's own split, else a share that is drawn by each item's text."""

import re
import zlib
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.spelling import label_key

_TRAINING = re.compile(r"(train|training|trn|tr)(set|data|split)?")
_HELD_OUT = re.compile(
    r"(dev|devel|development|val|valid|validate|validation|test|testing|tst|te|eval|evaluation|holdout|heldout)"
    r"(set|data|split)?"
)


def with_split(items: pl.DataFrame, job: Cleaning) -> pl.DataFrame:
    """The items that have a vote, with `split` and `is_held_out`."""
    settings, column, notes = job.roles.settings, job.roles.split, job.notes
    drawn = _uniform(items["text"].fill_null(items["item_id"])) < settings.held_out
    items = items.with_columns(is_held_out=drawn, split=pl.lit(None, pl.String))
    if column is None:
        return items
    parts = job.index.values(column, "split", label_key)[0].gather(job.index.coded.codes_of(items["item_id"]))
    items = items.with_columns(split=parts)
    # The built-in corpora hold out what the paper does.
    if "held_out" in settings.model_fields_set or (settings.builtin and not settings.split):
        return items
    sides = {part: _is_training(part) for part in parts.drop_nulls().unique().sort()}
    if all(side is None for side in sides.values()):
        if not settings.split:
            return items
        raise AnnomapError(
            f"{column.table.sheet.name}: {quote(column.name)} holds {quote_all(sides, 6) or 'nothing'}, so it cannot "
            'be told which items are for training.\nCall that part "train". Or give --held-out 0.2, which keeps '
            "the parts as they are and holds out a fifth of all items."
        )
    # A file may mark only its test items, and leave the others' cells empty.
    training = [part for part, side in sides.items() if side]
    is_training = parts.is_in(training).fill_null(not training)
    if is_training.all() or not is_training.any():
        notes.add("one_sided_split", items.height if settings.split else 0, map(quote, sides))
        return items
    unknown = [part for part, side in sides.items() if side is None]
    notes.add("unknown_split", int(parts.is_in(unknown).sum()), map(quote, unknown))
    notes.add("no_split", parts.null_count() if training else 0)
    return items.with_columns(is_held_out=~is_training)


def _is_training(part: str) -> bool | None:
    """None if the name does not tell. `train_dev`, which is carved out of the training data, is held out."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=hold|held)[ _-](?=out)", "", label_key(part)))
    if any(map(_HELD_OUT.fullmatch, words)):
        return False
    return any(map(_TRAINING.fullmatch, words)) or None


def _uniform(keys: pl.Series) -> NDArray[Any]:
    """A number in [0, 1) for each key. It must never change, or old and new runs would split differently."""
    checksums = np.fromiter(map(zlib.crc32, keys.cast(pl.Binary).to_list()), np.uint32, len(keys))
    # Checksums of similar texts are related, which MurmurHash3's finaliser hides.
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        checksums = (checksums ^ (checksums >> shift)) * np.uint32(factor)
    return checksums / 2**32
