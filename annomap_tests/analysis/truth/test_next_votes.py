from collections import Counter

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.truth.next_votes import VoteModel, assign, next_vote_tables
from annomap_tests.analysis.consensus.crowds import simulate

MODEL = VoteModel(np.array([[0.8, 0.2], [0.2, 0.8]]))


def test_a_first_vote_on_an_even_item_gains_what_the_arithmetic_says():
    # The squared error falls from 2 * 0.5 * 0.5 to 2 * 0.8 * 0.2.
    assert MODEL.gains(np.array([[0.5, 0.5]]), np.array([0])) == pytest.approx([0.18])


def test_a_sure_item_and_one_that_many_votes_left_split_gain_little():
    doubtful, sure, split = MODEL.gains(
        np.array([[0.5, 0.5], [0.98, 0.02], [0.5, 0.5]]), np.array([2, 2, 30])
    )
    assert max(sure, split) < doubtful / 10


def test_unlabelled_texts_come_first_closed_items_last_and_the_curve_levels_off():
    votes, truth = simulate(200, 10, 2, per_item=3)
    chances = np.where(np.eye(2)[truth], 0.8, 0.2)
    ids = pl.Series([f"i{number:03}" for number in range(202)])
    ranking, curve = next_vote_tables(votes, chances, np.arange(200) >= 5, ids)
    assert ranking["item_id"][:2].to_list() == ["i200", "i201"]
    assert ranking.tail(5)["item_id", "expected_gain"].rows() == [(f"i00{number}", 0) for number in range(5)]
    assert curve["expected_accuracy"][0] == pytest.approx((200 * 0.8 + 2 * chances.mean(axis=0).max()) / 202)
    assert curve["is_worthwhile"][[0, -1]].to_list() == [True, False]


def test_one_vote_on_each_even_item_makes_the_labels_as_good_as_a_vote():
    curve = list(MODEL.curve(np.full((100, 2), 0.5), np.zeros(100, int), np.ones(100, bool)))
    assert {"votes": 100, "expected_accuracy": pytest.approx(0.8)} in curve


def test_work_is_shared_by_weight_and_never_goes_to_someone_who_has_seen_the_item():
    seen = [{"ann"}, {"ann", "bob"}, *[set()] * 29]
    chosen = list(assign(seen, {"ann": 2.0, "bob": 1.0}))
    assert chosen[:2] == ["bob", None]
    assert Counter(chosen) == {"ann": 20, "bob": 10, None: 1}
