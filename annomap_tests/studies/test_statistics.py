"""The coefficients, scores and rankings against independent libraries and simulations."""

from itertools import combinations

import choix
import krippendorff
import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from nltk.metrics import AnnotationTask, jaccard_distance, masi_distance
from scipy.special import expit

from annomap_assets.analysis.agreement.intervals import interval_coefficients
from annomap_assets.analysis.agreement.tag_sets import set_alphas
from annomap_assets.analysis.annotators.pooling import pooled_rows, vote_distances
from annomap_assets.analysis.rankings.bradley_terry import Comparisons, strengths
from annomap_assets.analysis.rankings.tables import Ranking, annotator_sides
from annomap_assets.analysis.scales import raters, scores

seeds = st.integers(0, 10**6)
NOBODY = pl.DataFrame(schema={"item_id": str, "rater": str, "value": float})


def long(matrix):
    """From (items, raters), with NaN for no vote."""
    item, rater = np.nonzero(~np.isnan(matrix))
    ids = {"item_id": [f"i{each:04}" for each in item], "rater": [f"r{each:02}" for each in rater]}
    return pl.DataFrame({**ids, "value": matrix[item, rater]})


def by_name(rows):
    return {row["coefficient"]: row["value"] for row in rows}


@given(seeds, st.floats(0, 0.4))
def test_interval_alpha_is_krippendorffs(seed, missing):
    rng = np.random.default_rng(seed)
    matrix = (rng.normal(50, 20, (12, 1)) + rng.normal(0, 15, (12, 4))).round(1)
    matrix[rng.random(matrix.shape) < missing] = np.nan
    expected = krippendorff.alpha(matrix.T, level_of_measurement="interval")
    assert by_name(interval_coefficients(long(matrix)))["alpha_interval"] == pytest.approx(expected)


@settings(max_examples=10)
@given(seeds, st.integers(2, 5))
def test_the_iccs_are_pingouins(seed, people):
    import pingouin

    rng = np.random.default_rng(seed)
    votes = long(rng.normal(0, 1, (10, 1)) + rng.normal(0, 1, (10, people)))
    expected = pingouin.intraclass_corr(votes.to_pandas(), "item_id", "rater", "value")["ICC"]
    found = by_name(interval_coefficients(votes))
    assert [found["icc_1"], found["icc_1k"]] == pytest.approx([expected[0], expected[3]])


@given(seeds, st.integers(2, 5))
def test_alpha_on_sets_is_nltks(seed, tags):
    rng = np.random.default_rng(seed)
    ticks, items = rng.random((30, tags)) < 0.35, rng.integers(10, size=30)
    data = [
        (at, item, frozenset(np.flatnonzero(row)))
        for at, (item, row) in enumerate(zip(items, ticks, strict=True))
    ]
    found = by_name(set_alphas(pl.Series(items).cast(str), ticks))
    for name, distance in (("alpha_jaccard", jaccard_distance), ("alpha_masi", masi_distance)):
        # nltk divides by zero on two empty sets.
        task = AnnotationTask(
            data, lambda one, other, distance=distance: distance(one, other) if one | other else 0
        )
        assert found[name] == pytest.approx(task.alpha())


def pairs(rows):
    return pl.DataFrame(rows, ["given_id", "left_system", "right_system", "label"], orient="row")


def contest(rng, truth, items, votes=3, left_bonus=0.0):
    """An item's votes share a draw, as they do when one answer happens to be the better."""
    left = rng.integers(len(truth), size=items)
    right = (left + rng.integers(1, len(truth), size=items)) % len(truth)
    draws = np.where(rng.random((items, votes)) < 0.7, rng.random((items, 1)), rng.random((items, votes)))
    chance = expit(truth[left] - truth[right] + left_bonus)[:, None]
    half_tie = 0.2 * np.minimum(chance, 1 - chance)
    labels = np.select([draws < chance - half_tie, draws < chance + half_tie], ["left", "tie"], "right")
    rows = [
        (str(at), f"s{left[at]:02}", f"s{right[at]:02}", str(label))
        for at in range(items)
        for label in labels[at]
    ]
    return Comparisons.of(pairs(rows))


@given(seeds, st.integers(2, 7))
def test_bradley_terry_is_choixs(seed, systems):
    rng = np.random.default_rng(seed)
    votes = contest(rng, rng.normal(0, 0.7, systems), 60)
    assume(not votes.tiers().any())
    wins = np.zeros((systems, systems))
    np.add.at(wins, (votes.left, votes.right), votes.outcome)
    np.add.at(wins, (votes.right, votes.left), 1 - votes.outcome)
    expected = choix.ilsr_pairwise_dense(wins, max_iter=1000, tol=1e-10)
    assert strengths(votes).values == pytest.approx(expected - expected.mean(), abs=1e-6)


@pytest.mark.parametrize(("systems", "items"), [(4, 40), (8, 300), (20, 300)])
def test_ranking_intervals_cover_the_truth_about_95_times_in_100(systems, items):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1200 // systems):
        truth = rng.normal(0, 0.7, systems)
        found = strengths(contest(rng, truth, items))
        covered += list(abs(found.values - truth + truth.mean()) <= found.margins())
    print(f"{systems} systems, {items} items: {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= 0.97


def test_systems_that_never_met_are_ranked_apart_and_an_unbeaten_one_stays_finite():
    rows = [(str(at), "a", "b", "left") for at in range(20)] + [
        ("x", "b", "c", "tie"),
        ("y", "d", "e", "right"),
    ]
    found = {row["system"]: row for row in Ranking(None, Comparisons.of(pairs(rows))).rows()}
    assert {name: (row["league"], row["rank"]) for name, row in found.items() if name in "ade"} == {
        "a": (1, 1),
        "e": (2, 1),
        "d": (2, 2),
    }
    assert 1 < found["a"]["score"] < 5
    assert found["e"]["beats_next"] is False


def test_an_undefeated_system_is_ahead_of_a_runner_up_that_wins_nearly_all_else():
    rng, rows = np.random.default_rng(0), []
    for one, other in combinations(range(20), 2):
        for turn in range(3):
            wins = one == 0 or (one == 1 and (other, turn) != (2, 0)) or (one > 1 and rng.random() < 0.5)
            rows.append((str(len(rows)), f"s{one}", f"s{other}", "left" if wins else "right"))
    found = list(Ranking(None, Comparisons.of(pairs(rows))).rows())
    assert [row["system"] for row in found[:2]] == ["s0", "s1"]
    assert found[0]["beats_next"] is False


@given(seeds, st.integers(3, 12), st.integers(3, 60))
def test_a_win_that_no_chain_of_results_reverses_puts_the_winner_ahead(seed, systems, items):
    rng = np.random.default_rng(seed)
    votes = contest(rng, rng.normal(0, 4, systems), items)
    scores, tiers = strengths(votes).values, votes.tiers()
    leads = (scores[votes.left] - scores[votes.right]) * (votes.outcome - 0.5)
    assert (leads[tiers[votes.left] != tiers[votes.right]] > 0).all()


def test_a_preference_for_the_left_is_measured_apart_from_the_systems():
    rng = np.random.default_rng(0)
    for bonus in (0, 0.5):
        contests = (contest(rng, rng.normal(0, 1, 6), 500, left_bonus=bonus) for _ in range(20))
        rows = [Ranking(None, each).side_row() for each in contests]
        assert np.mean([row["left_advantage"] for row in rows]) == pytest.approx(expit(bonus), abs=0.015)
        assert sum(row["ci_low"] < expit(bonus) < row["ci_high"] for row in rows) >= 17
    fixed = pairs([(str(at), "a", "b", ("left", "left", "right")[at % 3]) for at in range(30)])
    assert Ranking(None, Comparisons.of(fixed)).side_row()["left_advantage"] is None


def test_always_clicking_left_is_a_fault_only_where_the_others_do_not():
    def habits(of_the_others):
        rows = [
            (str(at), who, of_the_others(at) if who != "lazy" else "left")
            for at in range(30)
            for who in ("a", "b", "lazy")
        ]
        found = annotator_sides(pl.DataFrame(rows, ["item_id", "rater", "label"], orient="row"))
        return {row["rater"]: row["always"] for row in found if row["always"]}

    assert habits(lambda at: ("left", "right")[at % 2]) == {"lazy": "left"}
    assert habits(lambda _: "left") == {}


def test_scores_take_out_annotators_biases_and_their_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    truth, biases = rng.normal(50, 15, 1500), rng.normal(0, 10, 30)
    matrix = truth[:, None] + biases - biases.mean() + rng.normal(0, 8, (1500, 30))
    matrix[rng.random(matrix.shape).argsort(axis=1) >= 3] = np.nan
    ratings = scores.Ratings.of(long(matrix))
    found = scores.score_frame(ratings, ratings, NOBODY).sort("item_id")
    errors = {name: np.std(found[name].to_numpy() - truth) for name in ("score", "mean")}
    assert errors["score"] < 0.7 * errors["mean"]
    assert 0.93 < np.mean((found["ci_low"].to_numpy() < truth) & (truth < found["ci_high"].to_numpy())) < 0.98


def test_planted_raters_and_a_slip_are_found():
    rng = np.random.default_rng(0)
    truth = rng.uniform(20, 80, 150)
    matrix = truth[:, None] + rng.normal(0, 5, (150, 14))
    matrix[:, 0] += 15
    matrix[:, 1], matrix[:, 2], matrix[:, 3] = rng.uniform(20, 80, 150), 50, 100 - truth
    matrix[truth.argmin(), 5] = 100
    ratings = scores.Ratings.of(long(matrix))
    found = scores.fit(ratings)
    verdicts = [row["verdict"] for row in raters.rater_rows(ratings, found, NOBODY, {})]
    assert verdicts == ["rates high", "random", "constant", "reversed", *["reliable"] * 10]
    honest = scores.outlier_frame(ratings, found).filter(pl.col("annotator_id") > "r03")
    assert honest["item_id", "annotator_id"].rows() == [(f"i{truth.argmin():04}", "r05")]


def test_a_loose_rater_who_is_near_the_others_is_shown_by_the_correlation():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 10, 1000)
    matrix = truth[:, None] + rng.normal(0, 12, (1000, 8))
    matrix[:, 0] = 0.1 * truth + rng.normal(0, 4, 1000)
    ratings = scores.Ratings.of(long(matrix))
    loose, *others = raters.rater_rows(ratings, scores.fit(ratings), NOBODY, {})
    assert loose["verdict"] == "erratic"
    assert loose["distance"] < min(row["distance"] for row in others)
    assert f"{loose['correlation']:.2f}" in loose["evidence"]


def test_pooling_finds_a_spammer_whom_no_single_question_shows():
    rng = np.random.default_rng(0)

    def question():
        matrix = (rng.integers(2, size=(12, 1)) ^ (rng.random((12, 6)) < 0.15)).astype(float)
        matrix[:, 0] = rng.integers(2, size=12)
        return vote_distances(long(matrix).rename({"rater": "annotator_id"}), is_numeric=False)

    questions = [question() for _ in range(20)]
    assert [row["verdict"] for row in pooled_rows(questions, {})] == ["ignores the items", *["reliable"] * 5]
    assert next(pooled_rows(questions[:1], {}))["verdict"] == "too few votes"
