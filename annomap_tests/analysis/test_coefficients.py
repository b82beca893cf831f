import krippendorff
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from annomap_assets.store.sql import run_sql
from annomap_tests.analysis.steps import Dataset, votes_of

BLOCK = ["a,a", "a,a", "b,b", "b,b", "a,b"]
SCALE = ["low,low", "low,mid", "mid,mid", "mid,high", "high,high"]


def coefficients(dataset):
    return {row["coefficient"]: row for row in dataset("agreement_coefficients").to_dicts()}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["p,p,_", "n,_,n", "_,p,p", "n,p,n"], {"alpha_nominal": 3 / 5}),
        (["p,p", "n,n", "p,n", "n,n"], {"alpha_nominal": 8 / 15, "cohen_kappa": 0.5}),
        (
            ["ok,ok"] * 9 + ["ok,toxic"],
            {
                "raw_agreement": 0.9,
                "alpha_nominal": 0,
                "cohen_kappa": 0,
                "fleiss_kappa": -1 / 19,
                "gwet_ac1": 161 / 181,
            },
        ),
        (
            ["a,a,a", "a,b", "b,b,b,b", "a,a,b", "b"],
            {"raw_agreement": 7 / 12, "alpha_nominal": 7 / 18, "fleiss_kappa": 1 / 6},
        ),
        (["a,b", "b,a"], {"alpha_nominal": -0.5}),
        (["a,a,_", "b,b,_", "a,b,_"], {"alpha_nominal": 4 / 9}),
    ],
)
def test_coefficients_worked_by_hand(items, expected):
    found = coefficients(Dataset(votes_of(*items)))
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)


def test_ordinal_alpha_follows_the_declared_order():
    found = coefficients(Dataset(votes_of(*SCALE), order=["low", "mid", "high"]))
    assert found["alpha_ordinal"]["value"] == pytest.approx(0.7)
    assert found["alpha_nominal"]["value"] == pytest.approx(5 / 11)


def test_no_order_is_made_up_from_the_alphabet():
    found = coefficients(Dataset(votes_of(*SCALE)))
    for name in ("alpha_ordinal", "alpha_interval", "weighted_kappa"):
        assert found[name]["value"] is None
        assert "order" in found[name]["reason"]


@pytest.mark.parametrize("order", [None, ["ok"]])
def test_one_class_has_raw_agreement_and_nothing_beyond_chance(order):
    dataset = Dataset(votes_of(*["ok,ok"] * 3), order=order)
    found = coefficients(dataset)
    assert found.pop("raw_agreement")["value"] == 1
    assert all(row["value"] is None and row["ci_low"] is None and row["reason"] for row in found.values())
    [pair] = dataset("annotator_pairs").to_dicts()
    assert (pair["raw_agreement"], pair["cohen_kappa"]) == (1, None)
    assert "same label" in pair["reason"]


def test_one_vote_per_item_gives_nulls_with_a_reason():
    dataset = Dataset(votes_of("a", "b", "_,a"))
    assert all(
        row["value"] is None and "two votes" in row["reason"] for row in coefficients(dataset).values()
    )
    assert dataset("annotator_pairs").is_empty()


@pytest.mark.parametrize(
    ("copies", "value", "ends"), [(10, 0.604, (0.37, 0.80)), (160, 0.60025, (0.54, 0.65))]
)
def test_interval_narrows_with_more_items(copies, value, ends):
    alpha = coefficients(Dataset(votes_of(*BLOCK * copies)))["alpha_nominal"]
    assert alpha["value"] == pytest.approx(value)
    assert (alpha["ci_low"], alpha["ci_high"]) == pytest.approx(ends, abs=0.02)


def test_interval_keeps_its_width_when_items_are_resampled_in_blocks():
    raw = coefficients(Dataset(votes_of(*BLOCK * 4000)))["raw_agreement"]
    assert raw["ci_high"] - raw["ci_low"] == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 20_000), rel=0.1)


def test_row_order_changes_no_value_or_interval():
    votes = votes_of(*SCALE * 4, "low,mid,high")
    one, other = (coefficients(Dataset(each))["alpha_nominal"] for each in (votes, votes.reverse()))
    assert one == pytest.approx(other)


def random_ratings(seed, blanks):
    """A dataset on an uneven scale, and its (items, annotators) positions with NaN for blanks."""
    rng = np.random.default_rng(seed)
    items, annotators, classes = rng.integers(25, 60), 2 + seed % 4, rng.integers(2, 7)
    ratings = np.clip(
        rng.integers(classes, size=(items, 1)) + rng.integers(-1, 2, (items, annotators)), 0, classes - 1
    )
    is_blank = rng.random(ratings.shape) < blanks
    cells = np.where(is_blank, "_", ratings.astype(str))
    dataset = Dataset(votes_of(*map(",".join, cells)), order=list(map(str, range(classes))))
    dataset.put("classes", dataset("classes").with_columns(value=pl.col("position") ** 2))
    return dataset, np.where(is_blank, np.nan, ratings)


@pytest.mark.parametrize("seed", range(12))
def test_alpha_and_cohen_match_other_libraries_on_random_sparse_votes(seed):
    dataset, ratings = random_ratings(seed, blanks=0.3)
    found = coefficients(dataset)
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(ratings.T**2, level_of_measurement=level)
        assert found[f"alpha_{level}"]["value"] == pytest.approx(expected)
    pairs = dataset("annotator_pairs").to_dicts()
    assert len(pairs) == ratings.shape[1] * (ratings.shape[1] - 1) / 2
    for pair in pairs:
        both = ratings[:, [int(pair["annotator_id"][1:]), int(pair["other_annotator_id"][1:])]]
        x, y = both[~np.isnan(both).any(axis=1)].T.astype(int)
        assert pair["items"] == len(x)
        for name, weights in (("cohen_kappa", None), ("weighted_kappa", "quadratic")):
            expected = cohen_kappa_score(x, y, labels=range(len(dataset.labels)), weights=weights)
            assert pair[name] == pytest.approx(expected)
            assert found[name]["value"] == (pytest.approx(expected) if len(pairs) == 1 else None)


@pytest.mark.parametrize("seed", range(6))
def test_fleiss_matches_statsmodels_on_random_complete_votes(seed):
    dataset, ratings = random_ratings(seed, blanks=0)
    expected = fleiss_kappa(aggregate_raters(ratings)[0])
    assert coefficients(dataset)["fleiss_kappa"]["value"] == pytest.approx(expected)


def test_pairs_are_the_same_to_the_last_digit_in_any_order_of_the_votes():
    rng = np.random.default_rng(0)
    labels = list("abcdefg")
    votes = votes_of(*(",".join(row) for row in rng.choice(labels, (300, 6))))
    one, other = (
        Dataset(each, order=labels)("annotator_pairs").sort("annotator_id", "other_annotator_id")
        for each in (votes, votes.reverse())
    )
    assert one.equals(other)


@pytest.mark.parametrize("limits", [(2, 100), (100, 5)])
def test_pairs_are_limited_to_the_busiest_annotators(limits):
    dataset = Dataset(votes_of("a,a,b", "b,a,b", "_,b,a"))
    sources = {name: dataset(name) for name in ("annotations", "classes")}
    pairs = run_sql(
        "agreement/annotator_pairs", sources, most_annotators=limits[0], most_vote_pairs=limits[1]
    )
    assert pairs.select("annotator_id", "other_annotator_id", "items").rows() == [("a1", "a2", 3)]
