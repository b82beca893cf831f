"""Fits the crowd model by L-BFGS, learning from the data how much annotators differ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.consensus.descent import minimise
from annomap_assets.analysis.consensus.item_response import Crowd, Parameters
from annomap_assets.analysis.consensus.states import States
from annomap_assets.analysis.votes import Floats, Votes, sample

SLOPE_VARIANCE = 0.3**2
BIAS_VARIANCE = 0.6**2
# The starting variances count for as much as this many well-observed annotators.
PRIOR_ANNOTATORS = 3
SAMPLED_VOTES = 200_000


@dataclass(frozen=True)
class Fit:
    """A model, and the variances of the normal priors on its parameters."""

    crowd: Crowd
    variances: Parameters


def fit_crowd(
    votes: Votes, states: States, covariates_from: Callable[[Crowd], Floats] | None
) -> tuple[Crowd, Floats]:
    """Alternates between the most probable parameters and the spread among annotators.

    Covariates are made from a first fit without any, and are returned too. Large data is fitted on a sample of
    its items, and then polished on all of them.
    """
    keep = sample(votes.n_items, votes.n_items * SAMPLED_VOTES // len(votes))
    some_votes = votes.on_items(keep)

    def on_the_sample(covariates: Floats, rounds: int) -> Fit:
        fit = _start(votes, states, covariates.shape[1])
        for turn in range(rounds):
            if turn < 2:  # From then on it hardly changes.
                information = fit.crowd.information(some_votes, covariates[keep])
            fit = _round(fit, some_votes, covariates[keep], information, iterations=30)
        return fit

    covariates = no_covariates(votes, states)
    if covariates_from:
        covariates = covariates_from(on_the_sample(covariates, rounds=2).crowd)
    fit = on_the_sample(covariates, rounds=2 if covariates_from else 3)
    if not keep.all():
        fit = _round(fit, votes, covariates, fit.crowd.information(votes, covariates), iterations=10)
    return fit.crowd, covariates


def no_covariates(votes: Votes, states: States) -> Floats:
    return np.zeros((votes.n_items, 0, states.positions.shape[1]))


def _start(votes: Votes, states: States, n_covariates: int) -> Fit:
    means = _prior_means(votes, states, n_covariates)
    # Only overlap can tell how far annotators agree. Without it, the starting values stand.
    freedom = 1.0 if votes.per_item.max() > 1 else 1e-6
    variances = Parameters(
        slopes=np.full_like(means.slopes, SLOPE_VARIANCE),
        biases=np.full_like(means.biases, BIAS_VARIANCE),
        intercepts=np.full_like(means.intercepts, 9.0),
        loadings=np.full_like(means.loadings, freedom * np.abs(states.loadings).max() ** 2 / 4),
        shape_weights=np.full_like(means.shape_weights, freedom),
        covariate_weights=np.full_like(means.covariate_weights, 9.0),
    )
    return Fit(Crowd(states, means), variances)


def _round(fit: Fit, votes: Votes, covariates: Floats, information: Parameters, iterations: int) -> Fit:
    if votes.per_item.max() == 1 and not covariates.size:
        # Nothing tells who follows the items. Left free, the slopes would fall to zero, for the biases' sake.
        fit = Fit(fit.crowd, fit.variances._replace(slopes=np.full(votes.n_annotators, 1e-6)))
    crowd = _maximise(fit, votes, covariates, information, iterations)
    return Fit(crowd, _spreads(Fit(crowd, fit.variances), information, votes.is_ordinal))


def _maximise(fit: Fit, votes: Votes, covariates: Floats, information: Parameters, iterations: int) -> Crowd:
    states, layout = fit.crowd.states, fit.crowd.parameters
    means = _pack(_prior_means(votes, states, covariates.shape[1]))
    origin, precision = _pack(layout), 1 / _pack(fit.variances)
    # Steps are measured in standard errors, or busy annotators would set the pace for all.
    unit = (_pack(information) + precision) ** -0.5

    def loss(step: Floats) -> tuple[float, Floats]:
        point = origin + unit * step
        value, gradient = Crowd(states, _unpack(point, layout)).likelihood(votes, covariates)
        pull = precision * (point - means)
        return 0.5 * float(pull @ (point - means)) - value, unit * (pull - _pack(gradient))

    return Crowd(states, _unpack(origin + unit * minimise(loss, np.zeros_like(origin), iterations), layout))


def _prior_means(votes: Votes, states: States, n_covariates: int) -> Parameters:
    shares = np.log(votes.by_annotator.sum(axis=0) + 1)
    return Parameters(
        slopes=np.ones(votes.n_annotators),
        biases=np.zeros((votes.n_annotators, states.contrasts.shape[0])),
        intercepts=shares - shares.mean(),
        loadings=states.loadings,
        shape_weights=np.zeros(states.shapes.shape[1]),
        covariate_weights=np.zeros(n_covariates),
    )


def _spreads(fit: Fit, information: Parameters, is_ordinal: bool) -> Parameters:
    """MacKay's update of the variances of slopes and biases; on a scale, one for each contrast."""

    def update(offsets: Floats, known: Floats, first: float, axis: int | None) -> Floats:
        squares = (offsets**2).sum(axis) + PRIOR_ANNOTATORS * first
        variance = squares / ((known / (1 + known)).sum(axis) + PRIOR_ANNOTATORS)
        return np.broadcast_to(variance, offsets.shape)

    slopes, biases, *_ = fit.crowd.parameters
    old, axis = fit.variances, 0 if is_ordinal else None
    return old._replace(
        slopes=update(slopes - 1, old.slopes * information.slopes, SLOPE_VARIANCE, None),
        biases=update(biases, old.biases * information.biases, BIAS_VARIANCE, axis),
    )


def _pack(parameters: Parameters) -> Floats:
    return np.concatenate([part.ravel() for part in parameters])


def _unpack(vector: Floats, layout: Parameters) -> Parameters:
    parts = np.split(vector, np.cumsum([part.size for part in layout])[:-1])
    return Parameters(*(new.reshape(old.shape) for new, old in zip(parts, layout, strict=True)))
