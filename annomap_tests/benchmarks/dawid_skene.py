"""Seconds per iteration of our Dawid-Skene and crowd-kit's, interleaved, on synthetic votes.

python -m annomap_tests.benchmarks.dawid_skene
"""

import time
from dataclasses import replace

import numpy as np
from crowdkit.aggregation import DawidSkene

from annomap_assets.analysis.dawid_skene import dawid_skene
from annomap_tests.analysis.consensus.crowds import simulate
from annomap_tests.benchmarks.consensus_peers import fit_crowd_kit, print_table

ITERATIONS = 10
REPEATS = 3
SIZES = ((10_000, 800, 2), (10_000, 800, 6), (200_000, 5_000, 2), (200_000, 5_000, 6))


def timed(function, *arguments, **options):
    """Set-up is included on both sides."""
    start = time.perf_counter()
    result = function(*arguments, **options)
    return (time.perf_counter() - start) / ITERATIONS, result


def compare(items, annotators, classes):
    votes, _ = simulate(items, annotators, classes)
    times = []
    for _ in range(REPEATS):
        ours, found = timed(dawid_skene, replace(votes), iterations=ITERATIONS, tolerance=0)
        theirs, expected = timed(fit_crowd_kit, DawidSkene(n_iter=ITERATIONS, tol=-np.inf), votes)
        times.append((ours, theirs, theirs / ours))
    ours, theirs, ratio = np.median(times, axis=0)
    low, high = np.min(times, axis=0)[2], np.max(times, axis=0)[2]
    same = (found.argmax(axis=1) == expected.argmax(axis=1)).mean()
    return [
        f"{len(votes):,}",
        classes,
        f"{1000 * ours:.1f}",
        f"{1000 * theirs:.1f}",
        f"{ratio:.1f} ({low:.1f}-{high:.1f})",
        f"{same:.2%}",
    ]


if __name__ == "__main__":
    header = ["Votes", "Classes", "annomap, ms", "crowd-kit, ms", "Times faster", "Same top class"]
    print_table(header, [compare(*size) for size in SIZES])
