"""The verdict of each kind of item, on literal rows."""

import polars as pl
import pytest

from annomap_assets.store.frames import frame_of
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS
from annomap_assets.store.tables.votes import REVIEWS
from annomap_tests.analysis.steps import votes_of


def sources_of(votes, error, wrong, is_trusted=False, camps=()):
    """One item, whose label is y."""
    annotations, item = votes_of(votes), {"item_id": "i0000"}
    camp_of = dict(zip(annotations["annotator_id"], camps, strict=False))
    reports = [
        {"annotator_id": who, "verdict": "reliable", "camp": camp_of.get(who)}
        for who in annotations["annotator_id"]
    ]
    chances = {
        **item,
        "label": ["y", "n"],
        "probability": [1.0 - error, error],
        "is_top": [error <= 0.5, error > 0.5],
    }
    return {
        "annotations": annotations,
        "items": pl.DataFrame({**item, "topic": "rooms"}),
        "label_risks": pl.DataFrame(
            {**item, "label": "y", "is_trusted": is_trusted, "probability_wrong": wrong}
        ),
        "consensus": pl.DataFrame(chances),
        "inferred_labels": pl.DataFrame(chances),
        "annotator_reports": frame_of(ANNOTATOR_REPORTS, reports),
        "reviews": frame_of(REVIEWS),
    }


def queue_of(*case, **options):
    return run_sql("truth/review_queue", sources_of(*case, **options)).row(0, named=True)


@pytest.mark.parametrize(
    ("votes", "error", "wrong", "verdict"),
    [
        ("y,y,n", 0.65, 0.3, "majority label suspect"),
        ("y", 0.65, 0.3, "majority label suspect"),
        ("y,y,y", 0.02, 0.01, "settled"),
        ("y,y", 0.08, 0.05, "too few votes"),
        (",".join("y" * 10), 0.08, 0.05, "settled"),
        ("y,y,n", 0.4, 0.2, "too few votes"),
        (",".join("yn" * 5), 0.5, 0.25, "honest disagreement"),
        ("y,y,y,n,n", 0.15, 0.15, "honest disagreement"),
        ("y,y,y,y,n", 0.05, 0.04, "minority vote suspect"),
    ],
)
def test_the_verdict_follows_from_the_two_chances(votes, error, wrong, verdict):
    row = queue_of(votes, error, wrong)
    assert (row["verdict"], row["probability_error"]) == (verdict, pytest.approx(error))


def test_a_vote_that_divides_along_camps_is_honest_disagreement():
    assert queue_of("y,y,y,n,n", 0.7, 0.3, camps=(1, 1, 1, 2, 2))["verdict"] == "honest disagreement"
    assert queue_of("y,y,y,n,n", 0.7, 0.3, camps=(1, 2, 2, 1, 2))["verdict"] == "majority label suspect"


def test_likely_mistakes_come_before_honest_disagreement_with_a_higher_chance_of_error():
    cases = {
        "camps": ("y,y,y,n,n", 0.9),
        "suspect": ("y,n,y,n,y", 0.7),
        "split": (",".join("yn" * 5), 0.5),
        "undecided": ("y,y,n", 0.3),
        "thin": ("y,y", 0.08),
    }
    each = {name: sources_of(*case, 0.3, camps=(1, 1, 1, 2, 2)) for name, case in cases.items()}
    sources = each["camps"] | {
        table: pl.concat(tables[table].with_columns(item_id=pl.lit(name)) for name, tables in each.items())
        for table in ("annotations", "items", "label_risks", "consensus", "inferred_labels")
    }
    queue = run_sql("truth/review_queue", sources).sort("rank")
    assert queue["item_id"].to_list() == ["suspect", "undecided", "camps", "split", "thin"]
    assert queue["expected_errors"].to_list() == pytest.approx([0.7, 1.0, 1.9, 2.4, 2.48])


def test_a_reviewed_label_is_settled_unless_the_votes_outweigh_it():
    assert queue_of("y,n,n", 0.1, 0.4, is_trusted=True)["verdict"] == "settled"
    suspect = queue_of("y,n,n,n,n,n,n", 0.8, 0.7, is_trusted=True)
    assert (suspect["verdict"], suspect["inferred_label"]) == ("majority label suspect", "n")
