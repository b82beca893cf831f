import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import silhouette_samples

from annomap_assets.analysis.agreement.silhouette import silhouette_scores
from annomap_assets.errors import NotApplicable
from annomap_tests.analysis.steps import Dataset, votes_of


def test_majority_is_the_most_frequent_label():
    majority = Dataset(votes_of("a,b,b", "a,a,b,c", "c"))("majority_labels").sort("item_id")
    assert majority.select("label", "is_tie").rows() == [("b", False), ("a", False), ("c", False)]


def test_tie_is_flagged_and_settled_alike_in_any_order():
    orders = [votes_of("safe,toxic"), votes_of("toxic,safe"), votes_of("safe,toxic").reverse()]
    [(label, is_tie)] = {
        Dataset(votes)("majority_labels").select("label", "is_tie").row(0) for votes in orders
    }
    assert is_tie
    assert label in ("safe", "toxic")


def test_ties_favour_no_spelling_and_never_go_to_a_trailing_label():
    labels = Dataset(votes_of(*["aaa,aaa,zzz,zzz,mmm"] * 2000))("majority_labels")["label"]
    assert set(labels) == {"aaa", "zzz"}
    assert (labels == "aaa").mean() == pytest.approx(0.5, abs=0.04)


def test_agreement_is_exact_and_entropy_is_normalised_by_the_classes():
    levels = Dataset(votes_of("a,a,b", "a,b,c", "c,c"))("agreement_levels").sort("item_id")
    assert levels["votes"].to_list() == [3, 3, 2]
    assert levels["agreement"].to_list() == pytest.approx([2 / 3, 1 / 3, 1])
    assert levels["entropy"].to_list() == pytest.approx([stats.entropy([2, 1], base=3), 1, 0])


@pytest.mark.parametrize(("setting", "expected"), [(False, (None, None)), (True, (1, 0))])
def test_one_vote_has_no_agreement_unless_the_papers_convention_is_set(setting, expected):
    levels = Dataset(votes_of("a", "a,b"), count_single_votes=setting)("agreement_levels")
    assert levels.filter(votes=1).select("agreement", "entropy").row(0) == expected


def test_statistics_count_the_dataset():
    votes = votes_of("a,a,a,b", "a,b", "b").with_columns(text=pl.col("item_id").replace("i0002", "i0001"))
    [row] = Dataset(votes, held_out=["i0000"])("dataset_statistics").drop("dataset").to_dicts()
    assert row == pytest.approx(
        {
            "items": 3,
            "distinct_texts": 2,
            "classes": 2,
            "annotators": 4,
            "votes": 7,
            "votes_per_item_mean": 7 / 3,
            "votes_per_item_sd": np.std([4, 2, 1]),
            "votes_per_annotator_mean": 7 / 4,
            "votes_per_annotator_sd": np.std([3, 2, 1, 1]),
            "single_vote_items": 1,
            "tied_items": 1,
            "held_out_items": 1,
        }
    )


def test_class_shares_include_a_class_that_nobody_chose():
    shares = Dataset(votes_of("lo,lo,hi", "hi"), order=["lo", "mid", "hi"])("class_shares")
    assert shares.select("label", "vote_share", "items").rows() == [
        ("lo", 0.5, 1),
        ("mid", 0, 0),
        ("hi", 0.5, 1),
    ]


def test_silhouettes_match_scikit_learn(monkeypatch):
    monkeypatch.setattr("annomap_assets.analysis.agreement.silhouette.ROWS_AT_ONCE", 16)
    rng = np.random.default_rng(0)
    labels = np.append(rng.integers(3, size=60), 7)
    points = rng.normal(size=(61, 8)) + np.eye(8)[labels] * 2
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    assert silhouette_scores(points, labels) == pytest.approx(
        silhouette_samples(points, labels, metric="cosine")
    )


def test_silhouettes_are_skipped_without_text():
    with pytest.raises(NotApplicable, match="texts"):
        Dataset(votes_of("a,a", "b,b"))("silhouettes")
