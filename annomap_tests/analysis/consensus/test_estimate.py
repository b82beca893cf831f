from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from annomap_assets.analysis.annotators.camps import find_camps
from annomap_assets.analysis.consensus.choices import Choices, SparseChoices
from annomap_assets.analysis.consensus.estimate import _risks, estimate
from annomap_assets.analysis.consensus.item_response import Crowd, Parameters
from annomap_assets.analysis.dawid_skene import dawid_skene
from annomap_assets.analysis.votes import Votes
from annomap_assets.errors import NotApplicable
from annomap_tests.analysis.consensus.crowds import content_of, crowd, no_content, simulate


def probabilities(votes, content=None):
    found = estimate(votes, content or no_content(votes))
    return found.forecast(votes.counts().argmax(axis=1), np.full(votes.n_items, 2)).probabilities


def accuracy(scores, truth):
    return (scores.argmax(axis=1) == truth).mean()


def split(votes, shown):
    """Hides all but `shown` random votes of each item's five."""
    order = np.random.default_rng(0).random((votes.n_items, 5)).argsort(axis=1).ravel()
    return votes.where(order < shown), votes.where(order >= shown)


@pytest.mark.parametrize(("classes", "is_ordinal"), [(2, False), (4, False), (4, True), (25, False)])
def test_the_gradient_is_the_likelihoods(classes, is_ordinal):
    votes = replace(simulate(60, 10, classes)[0], is_ordinal=is_ordinal)
    fitted = estimate(votes, no_content(votes)).crowd
    rng = np.random.default_rng(0)
    # At the fit itself, the gradient is nearly zero.
    moved = Parameters(*(part + rng.normal(0, 0.3, part.shape) for part in fitted.parameters))
    model = Crowd(fitted.states, moved._replace(covariate_weights=np.array([0.5])))
    covariates = rng.normal(size=(votes.n_items, 1, model.states.positions.shape[1]))
    gradient = model.likelihood(votes, covariates)[1]
    for name in Parameters._fields:
        value = getattr(model.parameters, name)
        nudge = rng.normal(size=value.shape)
        nudge *= 0.02 / np.linalg.norm(nudge)  # Large enough for single precision.
        up, down = (
            Crowd(model.states, model.parameters._replace(**{name: moved})).likelihood(votes, covariates)[0]
            for moved in (value + nudge, value - nudge)
        )
        assert (up - down) / 2 == pytest.approx((getattr(gradient, name) * nudge).sum(), rel=1e-2, abs=5e-5)


def test_with_many_classes_the_sparse_sums_are_the_full_ones():
    votes = crowd("confusable", 300, 12, 25, 4)[0]
    fitted = estimate(votes, no_content(votes)).crowd
    ours, full = fitted.choices, Choices.of(fitted.signal, fitted.parameters.slopes, fitted.bias)
    assert isinstance(ours, SparseChoices)
    assert 25 < len(fitted.parameters.loadings) < 25 * 6
    weights = np.random.default_rng(0).random(full.log_normalisers.shape)
    for name in ("log_normalisers", "mean_signal"):
        assert getattr(ours, name) == pytest.approx(getattr(full, name), abs=1e-4)
    for name in ("by_state", "by_annotator"):
        assert getattr(ours, name)(weights) == pytest.approx(getattr(full, name)(weights), abs=1e-4)


@pytest.mark.parametrize("reviewers", [1, 2, 3, 6, 99])
def test_the_risk_of_being_overturned_is_the_binomials_tail(reviewers):
    shares = np.array([0.4, 0.55, 0.05], np.float32).reshape(3, 1, 1)
    risk = _risks(shares, np.array([0]), np.array([reviewers]))[0].item()
    assert risk == pytest.approx(binom.sf(reviewers // 2, reviewers, [0.55, 0.05]).sum(), rel=1e-4)


@pytest.mark.parametrize(
    ("items", "annotators", "limit"), [(50, 4001, "4,000 annotators"), (50_001, 9, "50,000 items")]
)
def test_too_many_classes_for_the_studys_size_are_declined_in_words(items, annotators, limit):
    votes, _ = simulate(items, annotators, 1000)
    with pytest.raises(NotApplicable, match=f"at most {limit}"):
        estimate(votes, no_content(votes))


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("method", [probabilities, dawid_skene])
def test_weighing_annotators_beats_counting_votes(method, classes):
    votes, truth = simulate(6000, 20, classes)
    assert accuracy(method(votes), truth) > accuracy(votes.counts(), truth) + 0.005


@pytest.mark.parametrize("classes", [2, 5, 25])
def test_probabilities_are_calibrated_for_votes_not_seen(classes):
    shown, hidden = split(simulate(3000, 60, classes)[0], 3)
    found = probabilities(shown)[hidden.item]
    came_true = found.argmax(axis=1) == hidden.label
    for third in np.array_split(found.max(axis=1).argsort(), 3):
        assert found.max(axis=1)[third].mean() == pytest.approx(came_true[third].mean(), abs=0.04)


def test_an_ordinal_scale_puts_the_rest_beside_the_votes():
    rng = np.random.default_rng(0)
    item, annotator = np.divmod(np.arange(2000), 4)
    label = (rng.uniform(0, 4, 500)[item] + rng.normal(0, 0.7, 2000)).round().clip(0, 4).astype(int)
    votes = Votes(item, annotator, label, 500, 4, 5, is_ordinal=True)
    all_lowest = probabilities(votes)[votes.counts()[:, 0] == 4]
    assert len(all_lowest) > 5
    assert (np.diff(all_lowest, axis=1) < 0).all()


def test_with_one_vote_per_item_the_text_finds_the_wrong_ones():
    votes, truth = simulate(600, 20, 2, per_item=1)
    texts = [f"the room was {('awful', 'lovely')[label]} on day {at}" for at, label in enumerate(truth)]
    belief = probabilities(votes, content_of(texts))[votes.item, votes.label]
    is_wrong = votes.label != truth
    assert is_wrong[belief.argsort()[: is_wrong.sum()]].mean() > 0.9


def test_pure_noise_gives_no_confidence():
    votes, _ = simulate(500, 20, 2)
    noise = replace(votes, label=np.random.default_rng(1).integers(2, size=len(votes)))
    assert probabilities(noise).max() < 0.65


def test_one_class_is_declined_in_words():
    votes, _ = simulate(20, 10, 1)
    with pytest.raises(NotApplicable, match="only one class"):
        estimate(votes, no_content(votes))


@pytest.mark.parametrize("disputed", [0, 0.15])
def test_with_many_classes_camps_are_found_only_where_there_are_some(disputed):
    votes, truth = crowd("confusable", 1500, 24, 30, 6)
    rng = np.random.default_rng(0)
    departs = (rng.random(1500) < disputed)[votes.item] & (votes.annotator % 2 == 0)
    theirs = (truth + rng.integers(1, 4, 1500))[votes.item] % 30
    votes = replace(votes, label=np.where(departs, theirs, votes.label))
    camps = find_camps(estimate(votes, no_content(votes))).membership
    assert (np.median(camps[::2]) != np.median(camps[1::2])) == (disputed > 0)
