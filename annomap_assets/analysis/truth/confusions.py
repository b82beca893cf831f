"""What label each annotator gives to the items of each true class."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import betaincinv

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.votes import Floats, Votes

MOST_ROWS = 1_000_000
# An annotator's rates lean on everyone's as firmly as this many votes on each class would show.
PRIOR_VOTES = 4


def listed_annotators(n_annotators: int, n_classes: int) -> int:
    """How many get a matrix of their own. The busiest come first."""
    return min(n_annotators, MOST_ROWS // n_classes**2)


def confusion_rows(votes: Votes, truth: Floats, codebook: Codebook) -> Iterator[pl.DataFrame]:
    """Each vote counts towards every class by its probability. An annotator's rates lean on everyone's."""
    classes = votes.n_classes
    pooled = (votes.by_item(votes.label, classes).T @ truth).T[None]  # 1, true class, given label
    everyone = pooled + 1 / classes
    yield _rows(pl.Series([None], dtype=pl.String), pooled, everyone, codebook.labels)

    busiest = np.argsort(-votes.by_annotator.sum(axis=1), kind="stable")
    listed = np.sort(busiest[: listed_annotators(votes.n_annotators, classes)])
    theirs = votes.where(np.isin(votes.annotator, listed))
    cells = np.searchsorted(listed, theirs.annotator) * classes + theirs.label
    counts = (theirs.by_item(cells, len(listed) * classes).T @ truth).reshape(-1, classes, classes).mT
    prior = PRIOR_VOTES * everyone / everyone.sum(axis=2, keepdims=True)
    yield _rows(codebook.annotator_ids.gather(listed), counts, counts + prior, codebook.labels)


def _rows(annotators: pl.Series, counts: Floats, dirichlet: Floats, labels: pl.Series) -> pl.DataFrame:
    who, true, given = np.indices(counts.shape).reshape(3, -1)
    own, rest = dirichlet.ravel(), (dirichlet.sum(axis=2, keepdims=True) - dirichlet).ravel()
    probability = own / (own + rest)
    low = np.zeros_like(own)
    is_visible = own > 0.1  # The others' lower limits are under 1e-15, and slow to find.
    low[is_visible] = betaincinv(own[is_visible], rest[is_visible], 0.025)
    return pl.DataFrame(
        {
            "annotator_id": annotators.gather(who),
            "true_label": labels.gather(true),
            "label": labels.gather(given),
            "probability": probability,
            "ci_low": np.minimum(low, probability),
            "ci_high": np.maximum(betaincinv(own, rest, 0.975), probability),
            "votes": counts.ravel(),
        }
    )
