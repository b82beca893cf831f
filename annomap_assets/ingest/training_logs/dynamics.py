"""A training log made elsewhere: cartography's dynamics_epoch_N.jsonl, or any table of probabilities."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.paths import log_files
from annomap_assets.ingest.sheet import Sheet, combine
from annomap_assets.ingest.spelling import clean, converted, label_key, spelled_as, whole_ids
from annomap_assets.ingest.training_logs.outputs import OWN_LABEL, refuse_rows, scores_of
from annomap_assets.store.sql import run_sql

_KEY = ["item_id", "annotator_id"]


def read_dynamics(
    path: Path,
    annotations: pl.DataFrame,
    classes: pl.DataFrame,
    warn: Callable[[str], None],
    secret: Callable[[], bytes] | None = None,
) -> pl.DataFrame:
    """The rows of epoch_probabilities. `secret` is the project's, if the dataset is anonymized."""
    if not (files := log_files(path)):
        raise AnnomapError(
            f"There is no training log at {path}.\nName its file, or the folder of its epochs."
        )
    sheet = combine(
        [_with_epoch(each) for each in read_sheets(files, ReadOptions(expected=["epoch", "gold"]))]
    )
    labels = classes.sort("position")["label"].to_list()
    rows = _identified(sheet, Pseudonyms(secret), annotations["item_id"])
    rows, sheet = _of_dataset(rows, sheet, annotations, warn)
    _check_complete(rows, sheet)
    scores = scores_of(sheet, labels)
    position, order = _own_classes(rows, sheet, annotations, labels, is_indexed=scores.is_indexed)
    if order != sorted(order):
        warn(f"The log numbers its classes as {quote_all(labels[at] for at in order)}, judging by the votes.")
    logs = scores.log_probabilities(position, order)
    return rows.select(
        *_KEY,
        pl.col("epoch").rank("dense").cast(pl.Int32),
        label=pl.Series(labels).gather(position),
        probability=pl.Series(np.exp(logs[np.arange(len(logs)), position])),
        log_probabilities=pl.Series(logs).cast(pl.List(pl.Float32)),
    ).sort(*_KEY, "epoch")


def _with_epoch(sheet: Sheet) -> Sheet:
    """cartography has the epoch in the name of a column, and others in the name of the file."""
    for column in sheet.columns:
        if match := re.fullmatch(r"logits_epoch_(\d+)", column):
            return sheet.with_columns(sheet.rows[column].alias("logits"), pl.lit(match[1]).alias("epoch"))
    if not sheet.find("epoch") and (match := re.search(r"epoch\D?(\d+)", sheet.path.stem)):
        return sheet.with_columns(pl.lit(match[1]).alias("epoch"))
    return sheet


def _identified(sheet: Sheet, pseudonyms: Pseudonyms, known: pl.Series) -> pl.DataFrame:
    items = names.named(sheet.columns, names.ITEM) or [sheet.column("item_id", "the name of the id column")]
    people = names.named(sheet.columns, names.ANNOTATOR)
    epoch = sheet.column("epoch", "the name of the epoch column")
    epochs = clean(sheet.rows[epoch]).cast(pl.Float64, strict=False)
    refuse_rows(sheet, ~epochs.is_finite().fill_null(False), "the epoch is not a number")
    rows = pl.DataFrame({"item_id": spelled_as(sheet.rows[items[0]], known), "epoch": epochs})
    who = pseudonyms(whole_ids(clean(sheet.rows[people[0]]))) if people else pl.lit(None, pl.String)
    return rows.with_columns(annotator_id=who)


def _of_dataset(
    rows: pl.DataFrame, sheet: Sheet, annotations: pl.DataFrame, warn: Callable[[str], None]
) -> tuple[pl.DataFrame, Sheet]:
    key = _KEY if rows["annotator_id"].count() else _KEY[:1]
    known = annotations.select(*key, known=True).unique()
    is_known = rows.join(known, on=key, how="left", maintain_order="left")["known"].fill_null(False)
    unknown = rows.filter(~is_known).unique(key, maintain_order=True)["item_id"].fill_null("")
    if not is_known.any():
        raise AnnomapError(
            f"{sheet.name}: none of its {' and '.join(key)} values, such as {quote(unknown[0])}, is in the dataset, "
            f"which has {quote(annotations['item_id'][0])}.\nLog the dataset's own ids."
        )
    if len(unknown):
        warn(f"{len(unknown):,} rows of each epoch are not in the dataset, such as {quote(unknown[0])}.")
    rows = rows.filter(is_known)
    if unlogged := known.height - rows.select(key).n_unique():
        warn(f"{unlogged:,} of the dataset's {'votes' if len(key) > 1 else 'items'} are not in the log.")
    return rows, sheet.filter(pl.lit(is_known))


def _check_complete(rows: pl.DataFrame, sheet: Sheet) -> None:
    refuse_rows(sheet, rows.is_duplicated(), "this item is logged more than once in its epoch")
    epochs = rows["epoch"].unique().sort()
    is_short = rows.select(pl.len().over(_KEY) < len(epochs)).to_series()
    refuse_rows(sheet, is_short, f"this item is not in all {len(epochs)} epochs, so a file may be cut short")
    if len(gaps := epochs.diff().drop_nulls()) and gaps.min() == 1 and gaps.max() != 1:
        missing = epochs[int(gaps.arg_max() or 0)] + 1
        raise AnnomapError(f"The log beside {sheet.name} lacks epoch {missing:g}.\nPut its file back.")


def _own_classes(
    rows: pl.DataFrame, sheet: Sheet, annotations: pl.DataFrame, labels: list[str], *, is_indexed: bool
) -> tuple[NDArray[Any], list[int]]:
    """Each row's class by position, and the position of each of the log's outputs."""
    key = _KEY if rows["annotator_id"].count() else _KEY[:1]
    voted = (
        annotations if len(key) > 1 else run_sql("agreement/majority_labels", {"annotations": annotations})
    )
    usual = rows.join(voted, on=key, how="left", maintain_order="left")["label"]
    usual = usual.replace_strict(labels, range(len(labels)))
    column = next(iter(names.named(sheet.columns, OWN_LABEL)), None)
    as_declared = list(range(len(labels)))
    if column is None:
        return usual.to_numpy(), as_declared
    keys = converted(clean(sheet.rows[column]).fill_null(""), label_key)
    named = keys.replace_strict(list(map(label_key, labels)), as_declared, default=None)
    numbered = keys.replace_strict(list(map(str, as_declared)), as_declared, default=None)
    # cartography's gold is always an index, even where the classes are named 1, 2 and 3.
    is_cartography = any(each.startswith("logits_epoch_") for each in sheet.columns)
    if is_indexed and not numbered.has_nulls() and (is_cartography or named.has_nulls()):
        order = _matching_order(numbered.to_numpy(), usual.to_numpy(), len(labels))
        return np.array(order)[numbered.to_numpy()], order
    refuse_rows(sheet, named.is_null(), f"the label is not one of {quote_all(labels, 12)}")
    return named.to_numpy(), as_declared


def _matching_order(logged: NDArray[Any], voted: NDArray[Any], count: int) -> list[int]:
    """A log gives its classes only numbers. Each is the class that the votes most often gave the same rows."""
    from scipy.optimize import linear_sum_assignment

    together = 0.5 * np.eye(count)  # settles a tie in favour of the dataset's own order
    np.add.at(together, (logged, voted), 1)
    return [int(position) for position in linear_sum_assignment(together, maximize=True)[1]]
