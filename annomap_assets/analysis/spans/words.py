"""What the texts say of a span: how the same words, and words of the same shape, were marked in other places."""

import numpy as np
import polars as pl
from scipy.special import expit, logit

from annomap_assets.analysis.bootstrap import Array
from annomap_assets.analysis.spans.marks import WORD, codes, group_totals
from annomap_assets.analysis.votes import summing

PASSAGE_WORDS = 100
_WORD_CUES = (
    *(["word"], ["ending"], ["word_before"], ["word_after"], ["word_before", "word"], ["word", "word_after"]),
    *(["shape", "is_cased"], ["shape_before", "shape", "shape_after"]),
)
_NEWTON_STEPS = 8


class Words:
    """All the words of all the texts, in one row. A span is a range of them."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._items = {item: at for at, item in enumerate(texts)}
        places = np.fromiter(
            ((at, *word.span()) for at, text in enumerate(texts.values()) for word in WORD.finditer(text)),
            (np.int64, 3),
        )
        self.item, self.start, self.end = places.T
        written = pl.Series([word for text in texts.values() for word in WORD.findall(text)], dtype=pl.String)
        shape = written.str.replace(r"^\d+$", "0").str.replace(r"^\w*\p{Lu}$", "A")
        shape = shape.str.replace(r"^\p{Lu}\w+$", "Aa").str.replace(r"^[\w--[\p{Lu}0]]\w*$|^0\w+$", "a")
        word = written.str.to_lowercase()
        columns = {"word": word, "ending": word.str.slice(-3), "shape": shape}
        frame = pl.DataFrame(
            {name: each.rank("dense") for name, each in columns.items()}
            | {"item": self.item, "is_cased": written.str.contains(r"\p{Ll}")}
        )
        self.frame = frame.with_columns(
            pl.col("word", "shape").shift(1, fill_value=0).over("item").name.suffix("_before"),
            pl.col("word", "shape").shift(-1, fill_value=0).over("item").name.suffix("_after"),
            is_cased=pl.col("is_cased").any().over("item"),
            passage=pl.int_range(pl.len()).over("item") // PASSAGE_WORDS,
        )
        self._cues = [_cue(self.frame, columns) for columns in _WORD_CUES]

    def ranges(self, spans: pl.DataFrame) -> tuple[Array, Array]:
        """Each span's first word, and the one after its last."""
        text = spans["item_id"].replace_strict(self._items).cast(pl.Int64).to_numpy() << 32
        texts = self.item << 32
        first = np.searchsorted(texts + self.end, text + spans["start_char"].to_numpy(), "right")
        return first, np.searchsorted(texts + self.start, text + spans["end_char"].to_numpy())

    def covered(self, first: Array, stop: Array, weights: Array) -> Array:
        size = len(self.item) + 1
        return np.cumsum(np.bincount(first, weights, size) - np.bincount(stop, weights, size))[:-1].clip(0, 1)

    def learn(self, first: Array, stop: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The log-odds that each word is in a span, and that a span which it is in starts, or ends, there."""
        inside = self.covered(first, stop, weights)
        starts, ends = (
            self._regress((np.bincount(edge, weights, len(inside)) / inside.clip(1e-6)).clip(0, 1), inside)
            for edge in (first, stop - 1)
        )
        return self._regress(inside, np.ones(len(inside))), starts, ends

    def _regress(self, target: Array, weights: Array) -> Array:
        """A logistic regression on the target's mean under each cue, in the other passages."""
        mean = (target @ weights + 1) / (weights.sum() + 2)
        features, slopes = np.ones((len(self._cues) + 1, len(target))), np.zeros(len(self._cues) + 1)
        for at, (cue, here) in enumerate(self._cues):
            hits, cases = (
                group_totals(cue, each) - group_totals(here, each) for each in (target * weights, weights)
            )
            features[at] = logit(((hits + mean) / (cases + 1)).clip(1e-9, 1 - 1e-9)) - logit(mean)
        for _ in range(_NEWTON_STEPS):
            fitted = expit(slopes @ features)
            curvature = (features * (weights * fitted * (1 - fitted))) @ features.T + np.eye(len(slopes))
            slopes += np.linalg.solve(curvature, features @ (weights * (target - fitted)) - slopes)
        return np.asarray(slopes @ features)

    def runs(self, is_inside: Array, is_start: Array) -> pl.DataFrame:
        """The stretches of such words, as spans."""
        is_change = np.r_[True, (np.diff(self.item) > 0) | np.diff(is_inside)]
        first = np.flatnonzero(is_start | is_change)
        first, last = (each[is_inside[first]] for each in (first, np.r_[first[1:], len(is_inside)] - 1))
        items = pl.Series(list(self._items)).gather(self.item[first])
        return pl.DataFrame({"item_id": items, "start_char": self.start[first], "end_char": self.end[last]})

    def label_cues(self, first: Array, stop: Array) -> list[tuple[Array, Array]]:
        ends = self.frame[stop - 1].select("ending", "word_after", "shape_after", last="word")
        spans = self.frame[first].drop(ends.columns[:3]).hstack(ends).with_columns(words=stop - first)
        cues = [[each] for each in ("word", "last", "ending", "word_before", "word_after")]
        cues += [["word", "last", "words"], ["shape_before", "shape", "words", "shape_after"]]
        return [_cue(spans, columns) for columns in cues]


def _cue(frame: pl.DataFrame, columns: list[str]) -> tuple[Array, Array]:
    return codes(frame, *columns).astype(np.int32), codes(frame, *columns, "item", "passage").astype(np.int32)


def label_odds(cues: list[tuple[Array, Array]], labels: Array, shares: Array) -> Array:
    """The log of how much likelier each label is under each span's cues than overall, summed over the cues."""

    def totals(groups: Array) -> Array:
        members = summing(groups, groups.max() + 1)
        return np.asarray(members @ (members.T @ labels))

    counts = ((totals(cue) - totals(here)).clip(0) + shares for cue, here in cues)
    return np.asarray(sum(np.log(each / each.sum(1, keepdims=True) / shares) for each in counts))
