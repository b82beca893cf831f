"""The words for forecasts and for cleaning claim no more than their numbers hold."""

from types import SimpleNamespace

import pytest

from annomap_assets.report.findings import progress
from annomap_assets.report.sections.progress import blocks
from annomap_assets.store.tables.progress import CLEANING_SCORES, VOTE_FORECASTS
from annomap_tests.report.stored import stored_of


@pytest.mark.parametrize(
    ("shares", "said"),
    [
        ((0.971, 0.974, 0.975), "add little"),
        ((0.8, 0.81, 0.9), None),
        ((0.8, 0.852, 0.86), "1,200 more votes"),
    ],
)
def test_more_votes_are_advised_only_for_a_gain_beyond_the_forecasts_own_error(shares, said):
    curve = [
        {"votes": votes, "expected_accuracy": share, "is_worthwhile": votes < 2000}
        for votes, share in zip((0, 1234, 5000), shares, strict=True)
    ]
    found = [each.conclusion for each in progress.outlook(stored_of({VOTE_FORECASTS: curve}))]
    assert [said in each for each in found] == [True] * bool(said)


def test_the_cleaning_table_gives_each_difference_before_its_interval():
    score = {"metric": "vote_accuracy", "training_items": 280}
    gain = {"difference": 0.012, "difference_ci_low": -0.01, "difference_ci_high": 0.047}
    rows = [
        score | {"trained_on": "majority", "value": 0.5},
        score | gain | {"trained_on": "soft", "value": 0.512},
    ]
    [listing] = blocks(SimpleNamespace(stored=stored_of({CLEANING_SCORES: rows})))
    assert [row["Votes predicted"] for row in listing.rows] == ["50%", "51%, +1.2 points (−1.0 to 4.7)"]
