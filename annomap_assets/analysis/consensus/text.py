"""What an item's text says about its position, learnt from the other items' votes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.votes import Floats, Integers, sample, slices

FOLDS = 10
FEWEST_ITEMS = 50
TRAINING_ITEMS = 20_000
MOST_CHARACTERS = 2_000
BUCKETS = 2**18
PENALTY = 6.0


def predict_from_text(content: Content, targets: Floats) -> Floats:
    """Ridge predictions of the targets, each from a model that did not see that item."""
    count, axes = targets.shape
    is_training = sample(count, min(TRAINING_ITEMS, 10 * TRAINING_ITEMS // axes))
    training, others = np.flatnonzero(is_training), np.flatnonzero(~is_training)
    centre = content.embedded(training).mean(axis=0)
    blocks = _features(content, training, centre)
    used = [_shared_columns(block) for block in blocks]
    blocks = [block[:, columns] for block, columns in zip(blocks, used, strict=True)]
    centred = (targets[training] - targets[training].mean(axis=0)).astype(np.float32)
    fold = np.random.default_rng(0).permutation(len(training)) % FOLDS
    predictions = np.zeros_like(targets)
    average = [np.zeros((block.shape[1], axes), np.float32) for block in blocks]
    for held_out in (fold == number for number in range(FOLDS)):
        weights = _ridge([block[~held_out] for block in blocks], centred[~held_out])
        predictions[training[held_out]] = _apply([block[held_out] for block in blocks], weights)
        average = [mean + part / FOLDS for mean, part in zip(average, weights, strict=True)]
    for span in slices(len(others), 50):
        blocks = _features(content, others[span], centre)
        blocks = [block[:, columns] for block, columns in zip(blocks, used, strict=True)]
        predictions[others[span]] = _apply(blocks, average)
    return predictions


def _features(content: Content, rows: Integers, centre: Floats) -> list[Any]:
    """Words and their pairs, pieces of words, the topic and the embedding."""
    words = (
        content.texts.gather(rows).fill_null("").str.slice(0, MOST_CHARACTERS).str.to_lowercase()
    ).str.extract_all(r"\w+|[^\w\s]")
    tokens = (
        pl.DataFrame({"word": words}).with_row_index("row").explode("word").drop_nulls()
        .with_columns(code=pl.col("word").rank("dense").cast(pl.Int64) - 1)
    )  # fmt: skip
    vocabulary = tokens["word"].unique().sort().to_list()
    row, code = tokens["row"].to_numpy().astype(np.int32), tokens["code"].to_numpy().astype(np.int32)
    present = sparse.csr_array((np.ones(len(row), np.float32), (row, code)), (len(rows), len(vocabulary)))
    # Each distinct word is cut up and hashed once, which is many times faster than each text.
    pieces = present @ _hash(vocabulary, analyzer="char_wb", ngram_range=(2, 5))
    bucket = _hash(vocabulary, analyzer=lambda word: [word]).indices[code].astype(np.int64)
    follows = np.flatnonzero(row[1:] == row[:-1])
    pairs = (bucket[follows] * 1_000_003 + bucket[follows + 1]) % BUCKETS
    cells = np.concatenate([row, row[follows]]), np.concatenate([bucket, pairs]).astype(np.int32)
    phrases = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(rows), BUCKETS))
    topics = _hash(content.topics.gather(rows).fill_null("").to_list(), analyzer=lambda topic: [topic])
    return [
        _unit_rows(pieces),
        0.7 * _unit_rows(phrases),
        0.3 * topics,
        0.8 * (content.embedded(rows) - centre),
    ]


def _hash(strings: list[str], **options: object) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    if not strings:
        return sparse.csr_array((0, BUCKETS), dtype=np.float32)
    hasher = HashingVectorizer(
        n_features=BUCKETS, alternate_sign=False, norm=None, dtype=np.float32, **options
    )
    return sparse.csr_array(hasher.transform(strings))


def _unit_rows(counts: Any) -> Any:
    from sklearn.preprocessing import normalize

    counts.data[:] = 1
    return normalize(counts, copy=False)


def _shared_columns(block: Any) -> Integers:
    """A feature of a single item cannot help to predict another."""
    return np.flatnonzero((block != 0).sum(axis=0) > 1)


def _apply(blocks: Sequence[Any], weights: Sequence[Floats]) -> Floats:
    return np.asarray(sum(block @ part for block, part in zip(blocks, weights, strict=True)))


def _relevance(block: Any, targets: Floats) -> Floats:
    """Prior variances that favour the words whose items lie off-centre (after Wang and Manning 2012)."""
    if not sparse.issparse(block):
        return np.ones((block.shape[1], 1), np.float32)
    shape = block.shape
    present = sparse.csr_array((np.ones_like(block.data), block.indices, block.indptr), shape)
    lean = np.linalg.norm(present.T @ targets, axis=1) / (present.sum(axis=0) + 10)
    energy = np.bincount(block.indices, block.data**2, shape[1])
    return np.asarray(lean * energy.sum() / (lean @ energy + 1e-12), np.float32)[:, None]


def _ridge(blocks: Sequence[Any], targets: Floats, iterations: int = 20) -> list[Floats]:
    """Conjugate gradients on the dual problem, for all the targets at once."""
    variances = [_relevance(block, targets) for block in blocks]

    def weights(dual: Floats) -> list[Floats]:
        return [variance * (block.T @ dual) for block, variance in zip(blocks, variances, strict=True)]

    def times_kernel(dual: Floats) -> Floats:
        return np.ravel(_apply(blocks, weights(dual.reshape(targets.shape)))) + PENALTY * dual

    kernel = LinearOperator((targets.size, targets.size), times_kernel, dtype=np.float32)
    return weights(cg(kernel, targets.ravel(), rtol=1e-6, maxiter=iterations)[0].reshape(targets.shape))
