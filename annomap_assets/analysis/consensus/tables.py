"""A fitted consensus as rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import NO_LABEL, Consensus
from annomap_assets.analysis.votes import Floats, Integers, slices


def item_tables(
    consensus: Consensus, codebook: Codebook, majority: Integers, reviewers: int
) -> tuple[Iterator[pl.DataFrame], pl.DataFrame]:
    """The rows of `consensus` and of `label_risks`."""
    is_trusted = consensus.trusted != NO_LABEL
    labels = np.where(is_trusted, consensus.trusted, majority)
    forecast = consensus.forecast(labels, np.full(len(labels), reviewers))
    risks = pl.DataFrame(
        {
            "item_id": codebook.item_ids,
            "label": codebook.labels.gather(labels),
            "is_trusted": is_trusted,
            "probability_wrong": forecast.wrong,
            "probability_outvoted": forecast.outvoted,
            "probability_contested": forecast.contested,
        }
    )
    return _probability_rows(codebook, forecast.probabilities, labels), risks


def _probability_rows(codebook: Codebook, probabilities: Floats, labels: Integers) -> Iterator[pl.DataFrame]:
    classes = np.arange(len(codebook.labels))
    for rows in slices(*probabilities.shape):
        block = probabilities[rows]
        # Between classes that are equally probable, the item's label stands.
        top = (block + 1e-6 * (classes == labels[rows, None])).argmax(axis=1)
        yield pl.DataFrame(
            {
                "item_id": codebook.item_ids.gather(np.arange(rows.start, rows.stop).repeat(len(classes))),
                "label": codebook.labels.gather(np.tile(classes, len(block))),
                "probability": block.ravel().clip(0, 1),
                "is_top": (classes == top[:, None]).ravel(),
            }
        )
