"""Seconds and memory up to the findings, on synthetic studies of unusual shapes, under a cap of 4 GB.

python -m annomap_tests.benchmarks.odd_studies
"""

import multiprocessing
import resource
import time
import warnings

import annomap
from annomap_tests.analysis.test_odd_studies import accuracy, shapes, study

CAP = 4 * 10**9


def measure(shape, size):
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    warnings.simplefilter("ignore")
    votes, truth = study(**shapes(size)[shape])
    started = time.perf_counter()
    result = annomap.analyze(votes, yes=True)
    assert result["findings"].height
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{votes.height:,} votes, {seconds:.1f} s, {peak:.1f} GB, {accuracy(result, truth):.1%} right"


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for shape in shapes(1):
            print(
                f"| {shape} | {' | '.join(pool.apply(measure, (shape, size)) for size in (10, 100))} |",
                flush=True,
            )
