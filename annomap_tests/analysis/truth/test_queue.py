"""The verdict of each kind of item, on literal rows."""

import polars as pl
import pytest

from annomap_assets.store.frames import frame_of
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS
from annomap_assets.store.tables.votes import REFERENCE_LABELS, REVIEWS
from annomap_tests.analysis.steps import votes_of


def sources_of(votes, error, overturned=0.3, *, is_reviewed=False, camps=(), verdicts=()):
    """One item, whose final label is y."""
    annotations, item = votes_of(votes), {"item_id": "i0000"}
    people = annotations["annotator_id"]
    camp_of, verdict_of = (dict(zip(people, each, strict=False)) for each in (camps, verdicts))
    reports = [
        {"annotator_id": who, "verdict": verdict_of.get(who, "too few votes"), "camp": camp_of.get(who)}
        for who in people
    ]
    chances = pl.DataFrame(
        {**item, "label": ["y", "n"], "probability": [1 - error, error], "is_top": [True, False]}
    )
    answers = [
        {**item, "annotator_id": "r", "kind": "trusted", "label": "y", "standing": "settles"}
    ] * is_reviewed
    return {
        "annotations": annotations,
        "items": pl.DataFrame({**item, "topic": "rooms", "split": "dev"}),
        "classes": pl.DataFrame({"label": ["y", "n"], "is_ordinal": False}),
        "label_risks": pl.DataFrame({**item, "label": "y", "probability_overturned": overturned}),
        "consensus": chances,
        "inferred_labels": chances,
        "annotator_reports": frame_of(ANNOTATOR_REPORTS, reports),
        "reviews": frame_of(REVIEWS, answers),
        "reference_labels": frame_of(REFERENCE_LABELS, answers),
    }


def verdict_of(*case, is_telling=True, **options):
    return run_sql("truth/review_queue", sources_of(*case, **options), is_telling=is_telling)[
        "verdict"
    ].item()


@pytest.mark.parametrize(
    ("votes", "error", "overturned", "verdict"),
    [
        ("y,n,n", 0.35, 0.3, "majority label suspect"),
        ("y", 0.02, 0.01, "too few votes"),
        ("y,y,y", 0.02, 0.01, "settled"),
        ("y,y", 0.15, 0.05, "too few votes"),
        (",".join("y" * 10), 0.15, 0.05, "settled"),
        ("y,y,n", 0.4, 0.2, "too few votes"),
        (",".join("yn" * 5), 0.5, 0.25, "honest disagreement"),
        ("y,y,y,n,n", 0.15, 0.15, "honest disagreement"),
        ("y,y,y,y,n", 0.05, 0.04, "minority vote suspect"),
    ],
)
def test_the_verdict_follows_from_the_votes_and_the_chances(votes, error, overturned, verdict):
    assert verdict_of(votes, error, overturned) == verdict


def test_a_vote_that_divides_along_camps_is_honest_disagreement():
    assert verdict_of("n,n,n,y,y", 0.3, camps=(1, 1, 1, 2, 2)) == "honest disagreement"
    assert verdict_of("n,n,n,y,y", 0.3, camps=(1, 2, 2, 1, 2)) == "majority label suspect"


def test_neither_spammers_nor_noise_make_disagreement_honest():
    votes = ",".join("yn" * 5)
    assert verdict_of(votes, 0.4, verdicts=["random"] * 7) == "too few votes"
    assert verdict_of(votes, 0.1, verdicts=["reliable", "random"] * 5) == "minority vote suspect"
    assert verdict_of(votes, 0.4, is_telling=False) == "too few votes"


def test_the_queue_goes_by_the_chance_of_error_and_ends_with_what_is_reviewed():
    each = {
        "reviewed": sources_of("n,n,n", 0.05, is_reviewed=True),
        "plain": sources_of("y,y,y", 0.01),
        "overruled": sources_of("y,n,n", 0.3),
        "split": sources_of(",".join("yn" * 5), 0.5),
    }
    sources = each["split"] | {
        table: pl.concat(tables[table].with_columns(item_id=pl.lit(name)) for name, tables in each.items())
        for table, rows in each["split"].items()
        if "item_id" in rows.columns
    }
    queue = run_sql("truth/review_queue", sources, is_telling=True).sort("rank")
    assert queue["item_id"].to_list() == ["split", "overruled", "plain", "reviewed"]
    assert queue["expected_errors"].to_list() == pytest.approx([0.5, 0.8, 0.81, 0.86])
    assert queue["verdict", "source"].row(3) == ("settled", "review")
