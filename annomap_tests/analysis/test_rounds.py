"""Synthetic rounds, each with items of its own."""

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.agreement.rounds import by_round
from annomap_assets.analysis.votes import Votes

ITEMS, ANNOTATORS, PER_ITEM = 200, 8, 4


def rounds_of(seed, errors, prevalences=(0.5,) * 3, hard_shares=(0,) * 3, knows_topics=True):
    """`errors` is by round and annotator. A hard item belongs to topic 1, and adds guessing for everyone."""
    rng, errors = np.random.default_rng(seed), np.broadcast_to(errors, (3, ANNOTATORS))
    round_of = np.arange(3).repeat(ITEMS)
    truth, is_hard = (rng.random(3 * ITEMS) < np.array(each)[round_of] for each in (prevalences, hard_shares))
    item = np.arange(3 * ITEMS).repeat(PER_ITEM)
    annotator = np.sort(rng.random((3 * ITEMS, ANNOTATORS)).argsort(axis=1)[:, :PER_ITEM]).ravel()
    # Whoever errs draws a label as the round's items have them, so their skill does not depend on that mix.
    guesses = (rng.random(len(item)) < errors[round_of[item], annotator]) | (
        is_hard[item] & (rng.random(len(item)) < 0.4)
    )
    label = np.where(guesses, rng.random(len(item)) < np.array(prevalences)[round_of[item]], truth[item])
    votes = Votes(item, annotator, label.astype(int), 3 * ITEMS, ANNOTATORS, 2)
    return by_round(votes, round_of[item], is_hard.astype(int) * knows_topics)


def changes(rows):
    return set(rows.drop_nulls("change")["round", "annotator", "change"].rows())


@pytest.mark.parametrize(
    "items",
    [{}, {"prevalences": (0.5, 0.3, 0.15)}, {"hard_shares": (0.2, 0.5, 0.8)}],
    ids=["alike", "another mix of classes", "more of a hard topic"],
)
def test_at_most_one_unchanged_run_in_twenty_raises_a_finding(items):
    errors = np.linspace(0.05, 0.5, ANNOTATORS)
    assert sum(bool(changes(rounds_of(seed, errors, **items))) for seed in range(100)) <= 5


def test_harder_items_are_never_laid_at_an_annotators_door():
    found = [
        changes(rounds_of(seed, 0.15, hard_shares=(0, 0, 0.9), knows_topics=False)) for seed in range(20)
    ]
    assert all((2, None, "fell") in each for each in found)
    assert sum(len(each) > 1 for each in found) <= 1


def test_a_fall_in_one_annotators_quality_is_found():
    errors = np.full((3, ANNOTATORS), 0.15)
    errors[2, 5] = 0.85
    found = [{each for each in changes(rounds_of(seed, errors)) if each[1] is not None} for seed in range(20)]
    assert sum(each == {(2, 5, "fell")} for each in found) >= 18


def test_agreement_is_the_square_of_the_share_who_know():
    overall = rounds_of(0, [[0.1], [0.1], [0.4]]).filter(pl.col("annotator").is_null()).sort("round")
    assert overall["agreement"].to_list() == pytest.approx([0.81, 0.81, 0.36], abs=0.06)
    assert overall["change"][-1] == "fell"
