"""The user's embeddings or probabilities in place of the encoder's."""

import numpy as np
import polars as pl
import pytest

import annomap as library

ITEMS = 200
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=ITEMS)
VECTORS = (RNG.normal(size=(ITEMS, 8)) + 2 * TRUTH[:, None] * [1, 1, 1, 0, 0, 0, 0, 0]).round(3)
ITEM = np.arange(ITEMS).repeat(3)
# Synthetic votes with no text, each of which is wrong three times in ten.
VOTES = pl.DataFrame(
    {
        "item": ITEM,
        "annotator": np.tile([*"abc"], ITEMS),
        "label": TRUTH[ITEM] ^ (RNG.random(len(ITEM)) < 0.3),
    }
)
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)


def in_order(rows):
    return rows.sort(pl.col("item_id").cast(int))


def stored(result):
    return np.array(in_order(result["item_embeddings"])["embedding"].to_list())


def accuracy(result):
    return (
        in_order(result["inferred_labels"].filter("is_top"))["label"].cast(int) == pl.Series(TRUTH)
    ).mean()


def test_they_bring_the_inferred_labels_nearer_to_the_truth():
    chances = 1 / (1 + np.exp(6 - 2 * VECTORS[:, :3].sum(axis=1)))
    without = accuracy(library.analyze(VOTES))
    assert accuracy(library.analyze(VOTES, embeddings=VECTORS)) > without + 0.04
    assert accuracy(library.analyze(VOTES, probabilities=np.c_[1 - chances, chances])) > without + 0.04


def test_disco_maps_items_that_have_no_text():
    result = library.analyze(VOTES, embeddings=VECTORS, models="disco")
    assert result["data_maps"].height == VOTES.height
    assert result["silhouettes"].height == ITEMS


@pytest.mark.parametrize(
    "form", ["parquet", "json", "numpy's text", "npy by row", "npy by item", "item file"]
)
def test_the_command_reads_each_form_alike(annomap, form):
    folder, rows = (
        annomap.folder,
        RNG.permutation(len(ITEM)) if form != "npy by item" else np.arange(len(ITEM)),
    )
    votes, vectors, path, options = VOTES[rows], VECTORS[ITEM[rows]], folder / "v.csv", []
    if form == "parquet":
        votes.with_columns(embedding=pl.Series(vectors)).write_parquet(path := folder / "v.parquet")
    elif form in ("json", "numpy's text"):
        cells = [str(each.tolist() if form == "json" else each) for each in vectors]
        votes.with_columns(Embeddings=pl.Series(cells)).write_csv(path)
    elif form == "item file":
        votes.write_csv(path)
        pl.DataFrame({"item": range(ITEMS), "clip": VECTORS.tolist()}).reverse().write_ndjson(
            folder / "i.jsonl"
        )
        options = ["--item-file", folder / "i.jsonl", "--embeddings", "clip"]
    else:
        votes.write_csv(path)
        np.save(folder / "e.npy", vectors if form == "npy by row" else VECTORS)
        options = ["--embeddings", folder / "e.npy"]
    assert "  embeddings" in annomap("add", path, "--name", "v", *options)
    annomap("run", "--asset", "item_embeddings")
    np.testing.assert_allclose(stored(library.open(folder)), UNIT, atol=1e-5)


@pytest.mark.parametrize(
    ("votes", "keywords", "message"),
    [
        (VOTES.reverse(), {"embeddings": VECTORS}, "not sorted by item"),
        (
            VOTES,
            {
                "embeddings": VECTORS[::-1],
                "item_file": pl.DataFrame({"item": range(ITEMS), "text": "a"}).reverse(),
            },
            "the votes and item_file.parquet have the items in different orders",
        ),
        (VOTES, {"embeddings": VECTORS[1:]}, "199 rows, but votes.parquet has 600"),
        (VOTES, {"embeddings": np.tile(VECTORS, (3, 1))}, "those of one item differ"),
        (
            VOTES,
            {"embeddings": np.where(np.arange(ITEMS)[:, None] == 4, np.nan, VECTORS)},
            "row 5: .* missing",
        ),
        (VOTES, {"probabilities": VECTORS}, "given as --embeddings"),
        (VOTES.with_columns(e=pl.lit("[0.1 ... 0.2]")), {"embeddings": "e"}, "not a whole list"),
    ],
)
def test_what_could_be_misread_is_refused(votes, keywords, message):
    with pytest.raises(library.AnnomapError, match=message):
        library.analyze(votes, **keywords)
