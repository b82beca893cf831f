"""The user's own embeddings and class probabilities, which take the encoder's place."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.coding import BLANK
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.paths import is_array_name, natural_key
from annomap_assets.ingest.sheet import ROW, Column, require_column
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.votes import ITEM_EMBEDDINGS

Vectors = NDArray[Any]
Place = Callable[[int], str]


def embedding_frame(voted: pl.Series, job: Cleaning) -> pl.DataFrame:
    """A vector of length one for each item with votes. Probabilities give their square roots, which have that."""
    items, parts = job.index.coded.codes_of(voted), []
    for kind in ("embeddings", "probabilities"):
        if not (name := getattr(job.roles.settings, kind)):
            continue
        if is_array_name(name):
            vectors, place = _of_file(job.folder / Path(name).expanduser(), job, items)
        else:
            column = require_column([job.roles.votes, *job.roles.item_tables], name, f"--{kind}")
            vectors, place = _of_column(column, job, items)
        _refuse(
            ~np.isfinite(vectors).all(axis=1), place, f"the {kind} hold a value that is missing or infinite."
        )
        if kind == "probabilities":
            vectors = np.hstack([1 - vectors, vectors]) if vectors.shape[1] == 1 else vectors
            _refuse(
                (vectors < 0).any(axis=1) | (abs(vectors.sum(axis=1) - 1) > 0.05),
                place,
                "the probabilities do not add up to 1, or one is negative. Logits can be given as --embeddings.",
            )
            vectors = np.sqrt(vectors)
        parts.append(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
    if not parts:
        return frame_of(ITEM_EMBEDDINGS)
    joined = (np.hstack(parts) / np.sqrt(len(parts))).astype(np.float32)
    return pl.DataFrame({"item_id": voted, "embedding": pl.Series(joined).arr.to_list()})


def _refuse(is_faulty: Vectors | np.bool, place: Place, fault: str) -> None:
    if is_faulty.any():
        raise AnnomapError(f"{place(int(is_faulty.argmax()))}: {fault}\nCorrect that row, and any like it.")


def _of_column(column: Column, job: Cleaning, items: Vectors) -> tuple[Vectors, Place]:
    """Lists as JSON, Python or NumPy write them."""
    cells, rows = job.index.values(column, quote(column.name), lambda cell: "".join(cell.split()))
    cells = cells.gather(items).str.strip_chars("[]() \n")
    if cells.has_nulls():
        item = job.index.ids[int(items[cells.is_null().arg_true()[0]])]
        raise AnnomapError(
            f"{column.table.sheet.name}: item {quote(item)} has nothing under {quote(column.name)}.\n"
            "Fill it in for every item that has a vote."
        )

    def place(at: int) -> str:
        return f"{column.table.sheet.place(rows[items[at]])}, under {quote(column.name)}"

    commas = cells if cells.str.contains(",").any() else cells.str.replace_all(r"\s+", ",")
    numbers = commas.str.split(",").list.eval(
        pl.element().str.strip_chars('" \n').cast(pl.Float32, strict=False)
    )
    lengths = numbers.list.len().to_numpy()
    _refuse(
        numbers.list.drop_nulls().list.len().to_numpy() != lengths,
        place,
        "this is not a whole list of numbers, such as [0.1, 0.9]. If it was cut short, save as Parquet.",
    )
    _refuse(
        lengths != lengths[0], place, f"this list does not have {lengths[0]} numbers, as the first one does."
    )
    return numbers.list.to_array(int(lengths[0])).to_numpy(), place


def _of_file(path: Path, job: Cleaning, items: Vectors) -> tuple[Vectors, Place]:
    """It has a row for each row of the votes, or for each item where their order is beyond doubt."""
    try:
        array = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise AnnomapError(
            f"{path} cannot be read as an array of numbers.\nWrite it with numpy.save."
        ) from error
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise AnnomapError(
            f"{path.name} has the shape {array.shape} and the type {array.dtype}.\nGive one row of numbers per item."
        )
    index, sheet = job.index, job.roles.votes.sheet
    codes, lines = index.coded.codes, (sheet.rows[ROW].rank("dense") - 1).to_numpy()
    count = lines.max() + 1
    codes, lines = codes[codes != BLANK], lines[codes != BLANK]
    known, first = np.unique(codes, return_index=True)
    source = np.zeros(len(index.ids), int)
    remedy = "Put the vectors in a column, beside the votes or in a table of items given as --item-file."
    if len(array) == count and len(np.unique(lines[first])) == len(known):
        source[known] = lines[first]
        one = np.asarray(array[:, 0])
        if not np.allclose(one[lines], one[source[codes]], atol=1e-3, equal_nan=True):
            raise AnnomapError(
                f"{path.name} has a row for each vote, but those of one item differ.\n{remedy}"
            )
    elif len(array) == len(known):
        in_order = known[np.argsort(first)]
        ids = index.ids.gather(in_order).to_list()
        if ids not in (sorted(ids), sorted(ids, key=natural_key)):
            raise AnnomapError(
                f"{path.name} has a row for each item, but the votes are not sorted by item, so it is unclear which "
                f"row is whose.\nSort both by item id. Or else: {remedy}"
            )
        for table in job.roles.item_tables:
            if len(table.ids) == len(array) and not np.array_equal(index.codes(table), in_order):
                raise AnnomapError(
                    f"{path.name} has a row for each item, but the votes and {table.sheet.name} have the items in "
                    f"different orders, so it is unclear which row is whose.\nSort all by item id. Or else: {remedy}"
                )
        source[in_order] = np.arange(len(known))
    else:
        raise AnnomapError(
            f"{path.name} has {len(array):,} rows, but {sheet.name} has {count:,} that are "
            f"read, on {len(known):,} items.\nGive one for each of either. Or else: {remedy}"
        )
    rows = source[items]
    return np.asarray(array[rows], np.float32), lambda at: f"{path.name}, row {rows[at] + 1}"
