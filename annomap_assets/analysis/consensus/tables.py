"""A fitted consensus as rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.votes import NO_LABEL, Flags, Integers


def item_tables(
    consensus: Consensus, codebook: Codebook, majority: Integers, is_certain: Flags, reviewers: int
) -> tuple[Iterator[pl.DataFrame], pl.DataFrame]:
    """The rows of `consensus` and of `label_risks`."""
    is_trusted = consensus.trusted != NO_LABEL
    labels = np.where(is_trusted, consensus.trusted, majority)
    forecast = consensus.forecast(labels, np.full(len(labels), reviewers), is_certain)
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
    return codebook.class_rows(
        labels, probability=forecast.probabilities, probability_wins=consensus.crowd_choice()
    ), risks
