"""Two coders, a tie-breaker and a machine, scored against the truth and three imperfect references.

An item is one of 64 outcomes: its true class, and five labellers' answers. A replication is then
one multinomial draw, whatever its size, and the outcomes' probabilities give the closed form.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags, Floats
from annomap_assets.judging.metrics import class_metrics
from annomap_assets.project.simulation import Ability, Scenario

METRICS = ("recall", "precision", "kappa", "agreement")
SWEEP_ABILITIES = (0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99)
SWEEP_PREVALENCES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)
SWEEP_REPLICATIONS = 1000

_TRUTH, _FIRST, _SECOND, _THIRD, _FOURTH, _MACHINE = np.array(list(product([False, True], repeat=6))).T
_HUMANS = {"coder_1": _FIRST, "coder_2": _SECOND, "tie_breaker": _THIRD, "recoder": _FOURTH}
_GOLD = np.where(_FIRST == _SECOND, _FIRST, _THIRD)
_REFERENCES = {
    "truth": _TRUTH,
    "gold": _GOLD,
    "corrected_by_truth": np.where(_GOLD == _MACHINE, _GOLD, _TRUTH),
    "corrected_by_human": np.where(_GOLD == _MACHINE, _GOLD, _FOURTH),
}


def scores(scenario: Scenario) -> Iterator[Row]:
    """Each machine against the four references; the humans and the gold against the truth."""
    rng = np.random.default_rng(scenario.seed)
    setting = {"items": scenario.items, "prevalence": scenario.prevalence}
    for name, ability in scenario.machines.items():
        counts = _outcomes(scenario, ability, rng)
        for row in _machine_scores(counts):
            yield {**setting, "labeller": name, "role": "machine", **row}
    others = [(name, "human", answers, "truth", _TRUTH) for name, answers in _HUMANS.items()]
    others += [("gold", "gold", _GOLD, "truth", _TRUTH), ("coder_1", "human", _FIRST, "coder_2", _SECOND)]
    for name, role, answers, reference, actual in others:
        for row in _summary(counts, answers, actual):
            yield {**setting, "labeller": name, "role": role, "reference": reference, **row}


def sweep(scenario: Scenario) -> Iterator[Row]:
    """The scenario's humans, with machines of every ability, from rare to common positives."""
    rng = np.random.default_rng(scenario.seed)
    replications = min(scenario.replications, SWEEP_REPLICATIONS)
    for ability, prevalence in product(SWEEP_ABILITIES, sorted({*SWEEP_PREVALENCES, scenario.prevalence})):
        varied = scenario.model_copy(update={"prevalence": prevalence, "replications": replications})
        counts = _outcomes(varied, Ability(sensitivity=ability, specificity=ability), rng)
        for row in _machine_scores(counts):
            yield {"ability": ability, "prevalence": prevalence, **row}


def _outcomes(scenario: Scenario, machine: Ability, rng: np.random.Generator) -> Floats:
    """The outcomes' expected counts, then their counts in each replication."""
    labellers = [(getattr(scenario, name), answers) for name, answers in _HUMANS.items()]

    def chance_of_answers(looks_positive: Flags) -> Floats:
        chance = np.ones(len(_TRUTH))
        for ability, answers in [*labellers, (machine, _MACHINE)]:
            yes = np.where(looks_positive, ability.sensitivity, 1 - ability.specificity)
            chance *= np.where(answers, yes, 1 - yes)
        return chance

    misleading = scenario.misleading_share
    chances = np.where(_TRUTH, scenario.prevalence, 1 - scenario.prevalence) * (
        (1 - misleading) * chance_of_answers(_TRUTH) + misleading * chance_of_answers(~_TRUTH)
    )
    counts = rng.multinomial(scenario.items, chances, size=scenario.replications)
    return np.vstack([scenario.items * chances, counts])


def _machine_scores(counts: Floats) -> Iterator[Row]:
    for reference, actual in _REFERENCES.items():
        for row in _summary(counts, _MACHINE, actual):
            yield {"reference": reference, **row}


def _summary(counts: Floats, said: Flags, actual: Flags) -> Iterator[Row]:
    cells = np.array([said & actual, said & ~actual, ~said & actual, ~said & ~actual], dtype=float)
    metrics = class_metrics(cells @ counts.T)
    for metric in METRICS:
        exact, values = metrics[metric][0], metrics[metric][1:]
        values = values[~np.isnan(values)]
        yield {
            "metric": metric,
            "mean": values.mean() if len(values) else None,
            "sd": values.std(ddof=1) if len(values) > 1 else None,
            "closed_form": None if np.isnan(exact) else exact,
            "replications": len(values),
        }
