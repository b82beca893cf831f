"""The hidden-votes test beside cleanlab and crowd-kit, on the corpora in $ANNOMAP_CORPORA.

python -m annomap_tests.benchmarks.consensus [CORPUS...]
"""

import sys
from dataclasses import replace

from crowdkit.aggregation import MACE, DawidSkene

from annomap_assets.analysis.bootstrap import interval
from annomap_assets.analysis.consensus.estimate import estimate
from annomap_assets.analysis.consensus.hidden_votes import hide_votes
from annomap_assets.project.analysis import ConsensusSettings
from annomap_assets.store.sql import run_sql
from annomap_tests.benchmarks.consensus_peers import (
    CORPORA,
    classifiers,
    crowdlab,
    fit_crowd_kit,
    load,
    print_table,
)

BUDGETS = (0.05, 0.1, 0.2)
BETTER = {"log_loss": min, "auroc": max}


def peer_probabilities(votes, content):
    """By peer, its variants. Each is scored by its best."""
    return {
        "Vote share": [votes.counts() / votes.per_item[:, None]],
        "Dawid-Skene": [fit_crowd_kit(DawidSkene(), votes)],
        "MACE": [fit_crowd_kit(MACE(), votes)],
        "CROWDLAB": [crowdlab(votes, predictions) for predictions in classifiers(votes, content)],
    }


def best(scores):
    return {m: pick((each[m] for each in scores), key=lambda value: value[0]) for m, pick in BETTER.items()}


def pair(scores):
    return f"{scores['log_loss'][0]:.4f}, {scores['auroc'][0]:.3f}"


def gains(ours, peers):
    cells = (interval(ours[metric] - best(peers)[metric]) for metric in BETTER)
    return ["{value:+.3f} [{ci_low:+.3f}, {ci_high:+.3f}]".format(**cell) for cell in cells]


def measure(name):
    """Three columns: the scores, the differences from the best peer, and the yields."""
    codebook, annotations = load(name)
    dealt = run_sql("consensus/dealt_votes", {"annotations": annotations}, most_votes=len(annotations))
    test, reviewers = hide_votes(dealt, codebook), ConsensusSettings().reviewers
    peers = {
        peer: best([test.score(test.calibrate(variant)) for variant in variants])
        for peer, variants in peer_probabilities(test.visible, codebook.content).items()
    }
    found = estimate(test.visible, codebook.content)
    blank = codebook.content.texts.clear(len(codebook.item_ids))
    nothing = replace(codebook.content, texts=blank, topics=blank, embeddings=None)
    fits = {
        "annomap": found,
        'annomap, crowd = "everyone"': replace(found, colleagues=None),
        "annomap, no text": estimate(test.visible, nothing),
    }
    ours = {variant: test.score(test.predict(fit, reviewers)) for variant, fit in fits.items()}
    differences = {
        f"{variant}: {metric}": cell
        for variant in list(ours)[:2]
        for metric, cell in zip(("log loss", "AUROC"), gains(ours[variant], peers.values()), strict=True)
    }
    yields = {
        f"{row['budget']:.0%}": f"{row['expected_changes']:.0f} / {row['observed_changes']} "
        f"({row['expected_changes'] / row['observed_changes'] - 1:+.0%})"
        for row in test.yield_rows(found, test.predict(found, reviewers), BUDGETS)
    }
    return {method: pair(scores) for method, scores in (peers | ours).items()}, differences, yields


def main(names):
    titles = ("Log loss, AUROC", "Less the best peer's", "Changes predicted / seen")
    for title, columns in zip(titles, zip(*map(measure, names), strict=True), strict=True):
        print_table([title, *names], [[row, *(column[row] for column in columns)] for row in columns[0]])


if __name__ == "__main__":
    main(sys.argv[1:] or list(CORPORA))
