"""Themes: words whose texts are more disputed than the rest, or more often mislabelled.

Words are picked on one half of the texts and tested on the other, and then the halves change places.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, stats
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags, Floats, sample

MOST_TEXTS, MOST_CHARACTERS = 50_000, 2_000
FEWEST_TEXTS, LARGEST_SHARE = 10, 1 / 3
PICKED, MOST_THEMES, EXAMPLES = 10, 6, 3
SIGNIFICANCE = 0.01
# In standard errors: how far a word must stand out to be tested, and how much of its gap is put down to luck.
PROMISING, LUCK = 2.5, 3
# With many texts any gap is significant. A theme is disputed at least this much more than the average text.
LEAST_EXCESS = 0.2

# Chinese has no spaces, so each of its characters stands for a word.
_WORDS = (
    pl.col("text")
    .str.slice(0, MOST_CHARACTERS)
    .str.to_lowercase()
    .str.replace_all(r"https?://\S+", " ")
    .str.replace_all(r"\p{Han}", " $0 ")
    .str.extract_all(r"\p{Han}|\b\p{L}\w+(?:['’]t\b)?")
    .list.unique()
    .alias("word")
)


@dataclass(frozen=True)
class _Texts:
    holds: Any  # sparse, by text and word
    length: Floats  # by text, on a log scale
    dispute: Floats  # by text

    def part(self, keep: Flags) -> "_Texts":
        return _Texts(self.holds[keep], self.length[keep], self.dispute[keep])

    def holding(self, word: int) -> Flags:
        return np.asarray(self.holds[:, [word]].toarray().ravel() > 0)

    def gaps(self) -> tuple[Floats, Floats]:
        """How much more each word's texts are disputed than others as long, and the standard error of that.

        A long text holds more of every word, so each is a regression on the word and the length.
        """
        length = self.length - self.length.mean()
        length /= max(np.linalg.norm(length), 1e-9)
        rest = self.dispute - self.dispute.mean() - length * (length @ self.dispute)
        inside = self.holds.sum(axis=0)
        spread = (inside - inside**2 / len(rest) - (self.holds.T @ length) ** 2).clip(1e-6)
        return self.holds.T @ rest / spread, max(rest.std(), 1e-6) / np.sqrt(spread)

    def allowing_for(self, word: int, gap: float) -> "_Texts":
        """So that the words which go with it do not make the same theme again."""
        return _Texts(self.holds, self.length, self.dispute - gap * self.holding(word))


def theme_rows(items: pl.DataFrame, disputes: pl.DataFrame) -> Iterator[Row]:
    """`disputes` has rows of item_id, label, other_label and weight. An item's weights add up to 1 - agreement."""
    totals = disputes.group_by("item_id").agg(agreement=(1 - pl.sum("weight")).round(9).clip(0, 1))
    items = items.select("item_id", "text").drop_nulls().join(totals, on="item_id").sort("item_id")
    names = dict(_names(items))
    if not names:
        return
    words = items.lazy().select("item_id", _WORDS).explode("word").filter(pl.col("word").is_in(list(names)))
    members = words.collect(engine="streaming")
    for rank, (word, name) in enumerate(names.items(), start=1):
        is_member = pl.col("item_id").is_in(members.filter(word=word)["item_id"].implode())
        own, split = items.filter(is_member), disputes.filter(is_member)
        pairs = split.group_by("label", "other_label").agg(pl.sum("weight").round(9))
        pair = pairs.sort(-pl.col("weight"), "label", "other_label").drop("weight").head(1)
        clearest = (
            split.join(pair, on=pair.columns, nulls_equal=True)
            .join(own, on="item_id")
            .sort(-pl.col("weight").round(2), pl.col("text").str.len_chars() // 200, "item_id")
            .unique("text", keep="first", maintain_order=True)
        )
        yield pair.row(0, named=True) | {
            "rank": rank,
            "name": name,
            "word": word,
            "items": own.height,
            "agreement": own["agreement"].mean(),
            "agreement_elsewhere": items.filter(~is_member)["agreement"].mean(),
            "examples": clearest["item_id"].head(EXAMPLES).to_list(),
        }


def _names(items: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Each theme's word and name, the most surely disputed first. A repeated text counts once."""
    distinct = items.group_by("text", maintain_order=True).agg(dispute=1 - pl.mean("agreement"))
    distinct = distinct.filter(sample(distinct.height, MOST_TEXTS))
    cells = distinct.select(_WORDS).with_row_index("row").explode("word").drop_nulls()
    cells = cells.filter(pl.len().over("word").is_between(FEWEST_TEXTS, LARGEST_SHARE * distinct.height))
    if cells.is_empty():
        return
    # Of words that mark the same texts, the first is taken, so the telling ones go first.
    vocabulary = sorted(cells["word"].unique(), key=lambda word: (word in ENGLISH_STOP_WORDS, word))
    places = cells["row"].to_numpy(), cells["word"].cast(pl.Enum(vocabulary)).to_physical().to_numpy()
    holds = sparse.csc_array((np.ones(cells.height), places), (distinct.height, len(vocabulary)))
    dispute = distinct["dispute"].to_numpy()
    length = np.log1p(distinct["text"].str.len_chars().clip(0, MOST_CHARACTERS).to_numpy())
    texts = _Texts(holds, length, dispute)
    holds_up = _holding_up(texts)
    for _ in range(MOST_THEMES):
        gaps, errors = texts.gaps()
        sure = np.where(holds_up & (gaps > LEAST_EXCESS * dispute.mean()), gaps - LUCK * errors, 0)
        if sure[word := int(sure.round(9).argmax())] <= 0:
            return
        yield vocabulary[word], ", ".join([vocabulary[word], *_companions(texts, word, vocabulary)])
        texts = texts.allowing_for(word, gaps[word])


def _holding_up(texts: _Texts) -> Flags:
    """By word: whether it stands out in one half, and passes the test in the other (Bonferroni)."""
    is_first = np.random.default_rng(1).permutation(len(texts.dispute)) % 2 == 0
    p_values, tests = np.ones(texts.holds.shape[1]), 0
    for half in (is_first, ~is_first):
        picked, unseen = list(_promising(texts.part(half))), texts.part(~half)
        if not picked or unseen.dispute.std() < 1e-9:
            continue
        gaps, errors = unseen.gaps()
        # Where disputes are rare, the mean of a few texts has a long upper tail.
        skew = max(stats.skew(unseen.dispute), 0) / np.sqrt(unseen.holds.sum(axis=0).clip(1))
        found = stats.pearson3.sf((gaps / errors)[picked], skew[picked])
        p_values[picked] = np.minimum(p_values[picked], found)
        tests += len(picked)
    return np.asarray(p_values * max(tests, 1) < SIGNIFICANCE)


def _promising(texts: _Texts) -> Iterator[int]:
    is_common = texts.holds.sum(axis=0) >= FEWEST_TEXTS / 2
    for _ in range(PICKED):
        gaps, errors = texts.gaps()
        scores = (is_common * gaps / errors).round(6)
        if scores[word := int(scores.argmax())] < PROMISING:
            return
        yield word
        texts = texts.allowing_for(word, gaps[word])


def _companions(texts: _Texts, word: int, vocabulary: list[str]) -> list[str]:
    """The two words that are most typical of its texts: in a fifth of them, and three times as common as elsewhere."""
    is_member = texts.holding(word)
    inside, outside = (texts.holds.T @ each / each.sum() for each in (is_member, ~is_member))
    typical = np.flatnonzero((inside >= 0.2) & (inside >= 3 * outside))
    ranked = [vocabulary[at] for at in sorted(typical, key=lambda at: outside[at] - inside[at]) if at != word]
    return [each for each in ranked if each not in ENGLISH_STOP_WORDS][:2]
