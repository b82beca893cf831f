"""The words for forecasts and for cleaning claim no more than their numbers hold."""

from collections import defaultdict
from types import SimpleNamespace

import polars as pl

from annomap_assets.report.findings import progress
from annomap_assets.report.sections.progress import section
from annomap_assets.report.stored import Stored
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.progress import CLEANING_SCORES, VOTE_FORECASTS


def stored_of(rows):
    def scan(table):
        return frame_of(table, rows.get(table, [])).with_columns(model=pl.lit("quick")).lazy()

    return Stored(SimpleNamespace(scan=scan, inputs=defaultdict(list)), "study", [])


def test_a_forecast_is_called_a_guess_and_given_in_round_numbers():
    curve = [
        {"votes": votes, "expected_accuracy": share, "is_worthwhile": votes < 2000}
        for votes, share in ((0, 0.971), (1234, 0.974), (5000, 0.975))
    ]
    [finding] = progress.outlook(stored_of({VOTE_FORECASTS: curve}))
    for words in (
        "Roughly 1,200 more votes may",
        "rough guess",
        "add 0.3 points",
        "off by as much as that gain",
    ):
        assert words in repr(finding)


def test_the_cleaning_table_gives_each_difference_before_its_interval():
    score = {"metric": "vote_accuracy", "training_items": 280}
    gain = {"difference": 0.012, "difference_ci_low": -0.01, "difference_ci_high": 0.047}
    rows = [
        score | {"trained_on": "majority", "value": 0.5},
        score | gain | {"trained_on": "soft", "value": 0.512},
    ]
    shown = repr(section(SimpleNamespace(stored=stored_of({CLEANING_SCORES: rows}))))
    assert "51%, +1.2 points (−1.0 to 4.7)" in shown
