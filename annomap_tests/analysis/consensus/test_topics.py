import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.annotators.topics import find_topics
from annomap_assets.analysis.codebook import Content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("distinct", "clusters"), [(1, 0), (3, 3)])
def test_texts_are_clustered_only_if_their_embeddings_differ(distinct, clusters):
    texts = pl.Series([f"text {at}" for at in range(300)])
    topics = find_topics(Content(texts, texts.clear(300), np.eye(3), np.arange(300) % distinct))
    assert len(topics.names) == clusters
    assert len(set(topics.of_item)) == distinct
