"""Annotators who do not quite ignore the items, or only began to."""

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.annotators.reports import annotator_tables
from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import estimate
from annomap_assets.analysis.votes import Votes
from annomap_tests.analysis.consensus.crowds import no_content

ITEMS, ANNOTATORS = 300, 7


@pytest.fixture
def crowd():
    """The truth, and the labels of annotators who are right nine times in ten."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=ITEMS)
    return truth, truth[:, None] ^ (rng.random((ITEMS, ANNOTATORS)) < 0.1)


def reports_on(labels, times=None, keep=None):
    item, annotator = np.indices(labels.shape).reshape(2, -1)
    votes = Votes(item, annotator, labels.ravel(), *labels.shape, 2)
    votes = votes if keep is None else votes.where(keep.ravel())
    ids = (pl.Series(range(count)).cast(pl.String) for count in (*labels.shape, 2))
    codebook = Codebook(*ids, False, no_content(votes))
    found = estimate(votes, codebook.content)
    return annotator_tables(found, codebook, None if times is None else times[votes.item])[0]


def test_someone_who_gives_up_is_found_by_the_time_of_their_votes(crowd):
    truth, labels = crowd
    rng = np.random.default_rng(1)
    times = rng.permutation(ITEMS).astype(float)
    labels[times >= 200, 0] = (truth ^ (times % 2 == 0))[times >= 200]
    quitter, *others = reports_on(labels, times)
    assert quitter["verdict"] == "gave up"
    assert 170 <= int(quitter["evidence"].split("their first ")[1].split()[0]) <= 230
    assert all(times[int(item)] >= 170 for item in quitter["votes_to_check"])
    assert {each["verdict"] for each in others} == {"reliable"}
    assert reports_on(labels)[0]["verdict"] != "gave up"


def test_someone_half_careless_is_a_suspect_with_ten_wrong_votes_to_check(crowd):
    truth, labels = crowd
    rng = np.random.default_rng(1)
    labels[:, 0] = np.where(rng.random(ITEMS) < 0.5, rng.integers(2, size=ITEMS), labels[:, 0])
    careless, *others = reports_on(labels)
    assert careless["verdict"] == "probably careless"
    assert [labels[int(item), 0] != truth[int(item)] for item in careless["votes_to_check"]] == [True] * 10
    assert max(each["spam_probability"] for each in others) < 0.01


def test_a_spammer_with_too_few_votes_for_certainty_is_probably_random(crowd):
    truth, labels = crowd
    labels[:, 0] = truth ^ (np.arange(ITEMS) % 2)
    keep = np.ones(labels.shape, bool)
    keep[20:, 0] = False
    spammer = reports_on(labels, keep=keep)[0]
    assert spammer["verdict"] == "probably random"
    assert len(spammer["votes_to_check"]) == 10


def test_a_few_who_depart_on_the_same_items_dissent_and_are_no_suspects():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=ITEMS)
    labels = truth[:, None] ^ (rng.random((ITEMS, 30)) < 0.1)
    labels[:, :3] ^= rng.random((ITEMS, 1)) < 1 / 3
    assert [each["verdict"] for each in reports_on(labels)[:3]] == ["dissents"] * 3
