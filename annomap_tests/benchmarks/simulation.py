"""10,000 replications of the study, beside a loop that draws items and scores them with scikit-learn.

python -m annomap_tests.benchmarks.simulation
"""

import timeit

import numpy as np
from sklearn.metrics import accuracy_score, cohen_kappa_score, precision_score, recall_score

from annomap_assets.judging.simulation import scores, sweep
from annomap_assets.project.simulation import Scenario

LOOPED = 20


def one_replication(study, rng):
    """Only the machines' scores, which favours the loop."""
    truth = rng.random(study.items) < study.prevalence

    def code(ability):
        return rng.random(study.items) < np.where(truth, ability.sensitivity, 1 - ability.specificity)

    first, second, third, fourth = map(code, [study.coder_1, study.coder_2, study.tie_breaker, study.recoder])
    gold = np.where(first == second, first, third)
    for machine in map(code, study.machines.values()):
        for reference in (
            truth,
            gold,
            *(np.where(gold == machine, gold, other) for other in (truth, fourth)),
        ):
            for metric in (recall_score, precision_score, cohen_kappa_score, accuracy_score):
                metric(reference, machine)


def main():
    study, rng = Scenario(), np.random.default_rng(0)

    def seconds(work, number=1):
        return np.median(timeit.repeat(work, number=number, repeat=5)) / number

    times = {
        "annomap": seconds(lambda: list(scores(study))),
        "annomap, with the sweep": seconds(lambda: [*scores(study), *sweep(study)]),
        f"A loop over scikit-learn, scaled up from {LOOPED}": study.replications
        * seconds(lambda: one_replication(study, rng), LOOPED),
    }
    print(f"| {study.replications:,} replications | Seconds | Times annomap's |\n|---|--:|--:|")
    for name, time in times.items():
        print(f"| {name} | {time:.3f} | {time / times['annomap']:,.1f} |")


if __name__ == "__main__":
    main()
