"""The topics on which an annotator may dissent: the given ones, else clusters of the texts."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from annomap_assets.analysis.codebook import Content, positions
from annomap_assets.analysis.consensus.text import MOST_CHARACTERS
from annomap_assets.analysis.votes import Floats, Integers, sample, slices

MOST_CLUSTERS = 6
ITEMS_PER_CLUSTER = 100
SAMPLED_ITEMS = 20_000
DIMENSIONS = 32


@dataclass(frozen=True)
class Topics:
    names: list[str]
    of_item: Integers  # a place in `names`, or -1


def find_topics(content: Content) -> Topics:
    given = content.topics.drop_nulls().unique().sort()
    count = min(MOST_CLUSTERS, content.texts.drop_nulls().n_unique() // ITEMS_PER_CLUSTER)
    if len(given) > 1 or count < 2:
        return Topics(given.to_list(), positions(content.topics, given))
    return _clusters(content, count)


def _clusters(content: Content, count: int) -> Topics:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
    from sklearn.preprocessing import normalize

    texts = content.texts.fill_null("")
    chosen = np.flatnonzero(sample(len(texts), SAMPLED_ITEMS))

    def strings(rows: Integers) -> list[str]:
        # The marker gives the vectorizer a word even where the texts have none.
        return [f"{text} __" for text in texts.gather(rows).str.slice(0, MOST_CHARACTERS)]

    vectorizer = TfidfVectorizer(
        sublinear_tf=True, max_features=20_000, stop_words=sorted(ENGLISH_STOP_WORDS)
    )
    words = vectorizer.fit_transform(strings(chosen))
    if content.embeddings is None and words.shape[1] < 3:
        return Topics([], np.full(len(texts), -1))
    axes = TruncatedSVD(min(DIMENSIONS, words.shape[1] - 1), random_state=0)
    if content.embeddings is None:
        axes.fit(words)

    def vectors(rows: Integers) -> Floats:
        if content.embeddings is not None:
            return content.embedded(rows)
        return np.asarray(normalize(axes.transform(vectorizer.transform(strings(rows)))))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(count, n_init=2, random_state=0).fit(vectors(chosen))
    if len(set(clusters.labels_)) < count:  # As where the encoder knows none of the words.
        return Topics([], np.full(len(texts), -1))
    spans = (np.arange(span.start, span.stop) for span in slices(len(texts), 50))
    of_item = np.concatenate([clusters.predict(vectors(rows)) for rows in spans])
    vocabulary = vectorizer.get_feature_names_out()
    return Topics([_name(n, words, of_item[chosen] == n, vocabulary) for n in range(count)], of_item)


def _name(number: int, words: Any, is_member: Any, vocabulary: Any) -> str:
    """Names a cluster by the words that most set it apart."""
    excess = words.T @ (is_member - is_member.mean())
    keywords = [word for word in vocabulary[np.argsort(-excess, kind="stable")[:4]] if word != "__"]
    return f"cluster {number + 1} ({', '.join(word[:20] for word in keywords[:3])})"
