"""A slider from week to week, on synthetic votes: rounds, next votes and their forecast."""

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.scales.next_votes import next_vote_tables
from annomap_assets.analysis.scales.scores import Ratings, fit
from annomap_tests.studies.support import add, built, write
from annomap_tests.studies.test_statistics import long


def weeks(noises=(5, 5, 5), careless=None, offset=0):
    """In the last week, the `careless` annotator reads nothing."""
    rng = np.random.default_rng(0)
    yield "item", "annotator", "week", "score"
    for week, noise in enumerate(noises):
        for item in range(80):
            truth = rng.normal(50, 15)
            for who in "abcde":
                seen = rng.normal(50, 15) if (who, week) == (careless, len(noises) - 1) else truth
                yield f"i{week}-{item}", who, f"week {week}", round(offset + seen + rng.normal(0, noise), 1)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_rounds_agreement_is_the_share_of_variance_that_lies_between_items(annomap, offset):
    add(annomap, write(annomap, "v.csv", weeks((3, 3, 15), offset=offset)), "--interval", "--round", "week")
    overall = built(annomap, "round_agreements").filter(pl.col("annotator_id").is_null()).sort("position")
    assert overall["agreement"][:2].to_list() == pytest.approx([225 / 234] * 2, abs=0.015)
    assert overall["agreement"][2] == pytest.approx(0.5, abs=0.1)
    assert overall["change"].to_list() == [None, None, "fell"]


def test_a_careless_week_is_found_and_the_next_tasks_read_back(annomap):
    rows = [*weeks(careless="e"), ("split", "a", "week 2", 20), ("split", "b", "week 2", 80)]
    (annomap.folder / "votes").mkdir()
    write(annomap, "votes/1.csv", rows)
    add(annomap, "votes", "--interval", "--round", "week")
    said = " ".join(annomap("run").split())
    assert 'e (in "week 2") got worse' in said
    assert "Agreement by round" in (annomap.folder / "reports/s.html").read_text()

    sheet = annomap.folder / "votes/2.csv"
    annomap("export", "next-tasks", sheet, "--budget", 1)
    [task] = pl.read_csv(sheet).to_dicts()
    assert (task["item"], task["annotator"] in "cde") == ("split", True)
    assert built(annomap, "next_votes")["expected_gain"].min() > 0  # Most are settled, and still gain.
    pl.read_csv(sheet).with_columns(score=61.5).write_csv(sheet)
    assert built(annomap, "ratings").filter(item_id="split")["value"].sort().to_list() == [20, 61.5, 80]


def test_a_fall_in_agreement_since_the_last_refresh_warns(annomap):
    add(annomap, write(annomap, "v.csv", weeks((5,))), "--label", "score", "--interval")
    annomap("run", "--asset", "agreement_coefficients", "--asset", "refresh_history")
    write(annomap, "v.csv", weeks((20,)))
    assert "alpha fell from 0.9" in annomap(
        "run", "--asset", "agreement_coefficients", "--asset", "refresh_history"
    )


def test_a_studys_findings_open_with_a_fall(annomap):
    header, *rows = weeks(careless="e")
    write(annomap, "v.csv", [(*header, "again"), *((*row, row[-1]) for row in rows)])
    add(annomap, "v.csv", "--question", "score", "--question", "again", "--round", "week")
    built(annomap, "round_agreements")
    first = built(annomap, "study_reports")["findings"][0][0]
    assert "agreement fell on 2 questions" in first
    assert '"again" (in "week 2")' in first
    assert ", e got worse" in first


def tables_of(matrix, unvoted=0, trusted=()):
    places = np.arange(len(matrix) + unvoted)
    ids = pl.Series([f"i{at:04}" for at in places])
    return next_vote_tables(Ratings.of(long(matrix)), np.isin(places, trusted), ids)


def test_votes_go_to_unrated_items_then_to_the_few_and_far_apart():
    rng = np.random.default_rng(0)
    matrix = rng.normal(50, 15, (60, 1)) + rng.normal(0, 5, (60, 4))
    matrix[0, 1:], matrix[1], matrix[2] = np.nan, [20, 40, 60, 80], [10, 40, 60, 90]
    ranking, _ = tables_of(matrix, unvoted=1, trusted=[2])
    assert ranking["item_id"][0] == "i0060"
    assert set(ranking["item_id"][1:3]) == {"i0000", "i0001"}
    assert ranking.filter(expected_gain=0)["item_id"].to_list() == ["i0002"]


def test_with_one_vote_each_every_item_is_wanted_and_nothing_is_forecast():
    ranking, forecasts = tables_of(np.arange(20.0)[:, None])
    assert ranking["expected_gain"].min() > 0
    assert forecasts.is_empty()


def test_the_forecast_is_near_the_share_of_scores_that_end_up_close():
    rng = np.random.default_rng(0)
    truth = rng.normal(50, 15, 2000)
    matrix = (truth[:, None] + rng.normal(0, 18, (2000, 5))).clip(0, 100)
    forecasts = dict(tables_of(matrix[:, :2])[1]["votes", "expected_accuracy"].rows())
    for votes in (2, 5):
        is_close = np.abs(fit(Ratings.of(long(matrix[:, :votes]))).scores - truth) <= 10
        assert forecasts[2000 * (votes - 2)] == pytest.approx(is_close.mean(), abs=0.08)
