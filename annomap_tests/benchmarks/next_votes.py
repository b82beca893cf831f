"""Replays public datasets, buying each next vote where annomap, cleanlab's ActiveLab or chance would.

python -m annomap_tests.benchmarks.next_votes [SEEDS]

From one random vote per item, eight rounds buy unused votes until the mean is three.
"""

import sys
import warnings
from contextlib import redirect_stdout

import numpy as np
from cleanlab.multiannotator import get_active_learning_scores

from annomap_assets.analysis.truth.answers import possible_labels
from annomap_assets.analysis.truth.next_votes import BUDGETS, VoteModel
from annomap_tests.analysis.consensus.crowds import inferred
from annomap_tests.benchmarks.consensus_peers import crowdlab, print_table, wide_frame
from annomap_tests.benchmarks.truth import EBCC, TruthSet

ROUNDS = 8


def final(votes, probabilities=None):
    """With nothing left for a class that cannot be the item's label."""
    return (inferred(votes) if probabilities is None else probabilities) * possible_labels(votes)


def shares(votes):
    """With no texts there is no classifier, so cleanlab is given the vote's smoothed shares in its place."""
    return (votes.counts() + 1 / votes.n_classes) / (votes.per_item[:, None] + 1)


def by_annomap(votes, forecasts, left):
    truth = inferred(votes)
    model = VoteModel.of(votes, truth)
    curve = list(model.curve(truth, votes.per_item, np.ones(votes.n_items, bool)))
    gain = curve[BUDGETS.index(2 * left / ROUNDS)]["expected_accuracy"] - curve[0]["expected_accuracy"]
    forecasts.append((final(votes, truth), gain))
    return model.gains(truth, votes.per_item)


def by_activelab(votes, *_):
    with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
        return -get_active_learning_scores(wide_frame(votes), shares(votes))[0]


def replay(data, turns, priority, rng):
    """The votes that were bought, and at each round the labels so far and the gain that was forecast."""
    votes, cast, forecasts = data.votes, np.ones(data.votes.n_items, int), []
    for left in range(ROUNDS, 0, -1):
        scores = priority(votes.where(turns < cast[votes.item]), forecasts, left)
        order = np.lexsort((rng.random(votes.n_items), -scores))
        cast[order[(cast < votes.per_item)[order]][: 2 * votes.n_items // ROUNDS]] += 1
    return votes.where(turns < cast[votes.item]), forecasts


def measure(data, seed):
    votes, rng = data.votes, np.random.default_rng(seed)
    turns = np.empty(len(votes), int)
    turns[np.lexsort((rng.random(len(votes)), votes.item))] = np.arange(len(votes)) - votes.starts[votes.item]
    ours, forecasts = replay(data, turns, by_annomap, rng)
    theirs = replay(data, turns, by_activelab, rng)[0]
    at_random = replay(data, turns, lambda some, *_: rng.random(some.n_items), rng)[0]
    results = {
        "annomap, 3 votes": final(ours),
        "Majority of 5": shares(votes.where(turns < 5)),
        "ActiveLab with CROWDLAB, 3 votes": crowdlab(theirs, shares(theirs)),
        "ActiveLab with annomap's labels, 3 votes": final(theirs),
        "Random with the majority, 3 votes": shares(at_random),
        "Random with annomap's labels, 3 votes": final(at_random),
    }
    scores = {name: data.score(result)[0] for name, result in results.items()}
    reached = scores["annomap, 3 votes"]
    for at in (0, 4, 6):
        so_far, forecast = forecasts[at]
        scores[f"Gain from {1 + at / 4:g} votes, forecast"] = forecast
        scores[f"Gain from {1 + at / 4:g} votes, reached"] = reached - data.score(so_far)[0]
    return scores


def main(seeds):
    sets = {name: data for name in EBCC if np.percentile((data := TruthSet(name)).votes.per_item, 25) >= 5}
    found = [[measure(data, seed) for seed in range(seeds)] for data in sets.values()]
    means = {key: [np.mean([run[key] for run in runs]) for runs in found] for key in found[0][0]}
    rows = [[key, *(f"{each:.3f}" for each in (*values, np.mean(values)))] for key, values in means.items()]
    print_table(["Accuracy", *sets, "Mean"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
