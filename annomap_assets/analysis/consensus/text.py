"""What an item's text says about its position, learnt from the other items' votes."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from annomap_assets.analysis.codebook import Content
from annomap_assets.analysis.votes import Flags, Floats, Integers, sample, slices

FOLDS = 10
FEWEST_ITEMS = 50
TRAINING_ITEMS = 20_000
MOST_CHARACTERS = 2_000
BUCKETS = 2**18
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier, which spreads a number over the high bits.
PENALTY = 6.0
MOST_COLUMNS = 64
MOST_ITERATIONS, TOLERANCE = 40, 3e-3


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
    intercept = np.zeros(axes)
    average = [np.zeros((block.shape[1], axes), np.float32) for block in blocks]
    # A sparse product costs little more for many columns than for one, so folds are fitted side by side.
    for folds in np.array_split(np.arange(FOLDS), min(FOLDS, -(-FOLDS * axes // MOST_COLUMNS))):
        is_seen = fold[:, None] != folds
        weights, intercepts = _ridge(blocks, centred, is_seen)
        fitted = (_apply(blocks, weights) + intercepts).reshape(len(training), len(folds), axes)
        predictions[training[~is_seen.all(axis=1)]] = fitted[~is_seen]
        intercept += intercepts.reshape(-1, axes).sum(axis=0) / FOLDS
        for mean, part in zip(average, weights, strict=True):
            mean += part.reshape(len(part), len(folds), axes).sum(axis=1) / FOLDS
    for span in slices(len(others), 50):
        blocks = _features(content, others[span], centre)
        blocks = [block[:, columns] for block, columns in zip(blocks, used, strict=True)]
        predictions[others[span]] = _apply(blocks, average) + intercept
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
    row, code = tokens["row"].to_numpy(), tokens["code"].to_numpy()
    # Each distinct word is cut up and hashed once, which is many times faster than each text.
    pieces = _ones(row, code, (len(rows), len(vocabulary))) @ _pieces(vocabulary)
    bucket, shape = _buckets(vocabulary)[code], (len(rows), BUCKETS)
    follows = np.flatnonzero(row[1:] == row[:-1])
    pairs = (bucket[follows] * 1_000_003 + bucket[follows + 1]) % BUCKETS
    phrases = _ones(np.concatenate([row, row[follows]]), np.concatenate([bucket, pairs]), shape)
    topics = _ones(np.arange(len(rows)), _buckets(content.topics.gather(rows).fill_null("")), shape)
    embeddings = content.embedded(rows) - centre
    return [_unit_rows(pieces), 0.7 * _unit_rows(phrases), 0.3 * topics, 0.8 * embeddings]


def _buckets(words: Iterable[str]) -> Integers:
    return np.fromiter((zlib.crc32(word.encode()) % BUCKETS for word in words), np.int64)


def _pieces(words: Sequence[str]) -> Any:
    """By word and bucket, its runs of two to five characters, with a space at either end."""
    characters = np.frombuffer("".join(f" {word} " for word in words).encode("utf-32-le"), np.uint32)
    owner = np.arange(len(words)).repeat([len(word) + 2 for word in words])
    hashes, rows, columns = characters.astype(np.uint64) * _GOLDEN, [], []
    for last in range(1, 5):
        hashes = ((hashes[:-1] >> np.uint64(7)) + characters[last:]) * _GOLDEN
        is_within = owner[:-last] == owner[last:]
        rows.append(owner[last:][is_within])
        columns.append((hashes[is_within] >> np.uint64(40)) % np.uint64(BUCKETS))
    return _ones(np.concatenate(rows), np.concatenate(columns), (len(words), BUCKETS))


def _ones(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Any:
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), shape)


def _unit_rows(counts: Any) -> Any:
    present = np.diff(counts.indptr)
    counts.data[:] = np.repeat(present.clip(1) ** -0.5, present)
    return counts


def _shared_columns(block: Any) -> Integers:
    """A feature of a single item cannot help to predict another."""
    return np.flatnonzero((block != 0).sum(axis=0) > 1)


def _apply(blocks: Sequence[Any], weights: Sequence[Floats]) -> Floats:
    return np.asarray(sum(block @ part for block, part in zip(blocks, weights, strict=True)))


def _relevance(block: Any, targets: Floats, is_seen: Floats) -> Floats:
    """By feature and fold, prior variances that favour words whose items lie off-centre (Wang and Manning 2012)."""
    if not sparse.issparse(block):
        return np.ones((block.shape[1], is_seen.shape[1]), np.float32)
    present = sparse.csr_array((np.ones_like(block.data), block.indices, block.indptr), block.shape).T
    sums = (present @ targets).reshape(block.shape[1], is_seen.shape[1], targets.shape[1] // is_seen.shape[1])
    lean = np.linalg.norm(sums, axis=2) / (present @ is_seen + 10)
    energy = block.power(2).T @ is_seen
    return np.asarray(lean * energy.sum(axis=0) / ((lean * energy).sum(axis=0) + 1e-12), np.float32)


def _ridge(blocks: Sequence[Any], targets: Floats, is_seen: Flags) -> tuple[list[Floats], Floats]:
    """Weights and intercepts, with a column for each fold and target, from the dual problem."""
    seen, axes = is_seen.astype(np.float32), targets.shape[1]
    mask = seen.repeat(axes, axis=1)
    shares = mask / mask.sum(axis=0)

    def centred(values: Floats) -> Floats:
        return np.asarray(mask * (values - _dots(shares, values)))

    targets = centred(np.tile(targets, seen.shape[1]))
    variances = [_relevance(block, targets, seen).repeat(axes, axis=1) for block in blocks]

    def weights(dual: Floats) -> list[Floats]:
        return [variance * (block.T @ dual) for block, variance in zip(blocks, variances, strict=True)]

    found = weights(_solve(lambda dual: centred(_apply(blocks, weights(dual))) + PENALTY * dual, targets))
    return found, -_dots(shares, _apply(blocks, found))


def _solve(multiply: Callable[[Floats], Floats], targets: Floats) -> Floats:
    """Conjugate gradients with a step size for each column. scipy's has one for all, and takes half again as long."""
    solution, residual, direction = np.zeros_like(targets), targets, targets
    first = error = _dots(residual, residual)
    for _ in range(MOST_ITERATIONS):
        if (error <= TOLERANCE**2 * first).all():
            break
        image = multiply(direction)
        step = error / (_dots(direction, image) + 1e-30)
        solution, residual = solution + step * direction, residual - step * image
        before, error = error, _dots(residual, residual)
        direction = residual + error / (before + 1e-30) * direction
    return solution


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))
