"""A fitted consensus as rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.votes import Integers


def item_tables(
    consensus: Consensus, codebook: Codebook, majority: Integers, reviewers: int
) -> tuple[Iterator[pl.DataFrame], pl.DataFrame]:
    """The rows of `consensus` and of `label_risks`."""
    forecast = consensus.forecast(majority, np.full(len(majority), reviewers))
    risks = pl.DataFrame(
        {
            "item_id": codebook.item_ids,
            "label": codebook.labels.gather(majority),
            "probability_overturned": forecast.overturned,
            "probability_outvoted": forecast.outvoted,
            "probability_contested": forecast.contested,
        }
    )
    # Between equals, the majority's class is on top.
    is_majority = np.arange(len(codebook.labels)) == majority[:, None]
    top = (forecast.probabilities + 1e-6 * is_majority).argmax(axis=1)
    wins = consensus.crowd_choice()
    return codebook.class_rows(top, probability=forecast.probabilities, probability_wins=wins), risks
