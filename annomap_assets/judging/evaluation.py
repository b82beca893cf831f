"""Every labeller under every estimator, as the rows of the two tables."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Floats
from annomap_assets.judging.audit import AuditSample, from_audit
from annomap_assets.judging.latent_class import MOST_CODERS, from_latent_class
from annomap_assets.judging.metrics import interval, score
from annomap_assets.judging.panel import MISSING, Estimator, Panel, ScoredLabels, UnidentifiedError
from annomap_assets.judging.references import against_corrected, against_gold
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.judging import (
    ALL_HUMANS,
    ESTIMATORS,
    LABELLER_COMPARISONS,
    LABELLER_EVALUATIONS,
)

# An estimator, or why there is none.
Attempt = Estimator | str

# Coders times classes that are scored one by one.
MOST_CODER_CLASSES = 2000
ASSUMPTIONS = {
    "gold": "The gold labels are right. Their errors usually make a labeller look worse than it is.",
    "corrected": "Optimistic: only disagreements were recoded, so errors shared with the gold stay hidden.",
    "latent_class": "Labellers err independently of each other, given an item's true class.",
    "audit": "The adjudicator's answers are right. Errors need not be independent.",
}
OWN_VOTE = (
    " A vote is scored against the majority of the other votes, but is still flattered where it "
    "shaped an adjudicated label or spared the item a tie-breaker."
)
UNDEFINED = {
    "recall": "None of the scored items is of this class.",
    "precision": "The labeller gave this label to none of the scored items.",
    "f1": "Neither the labeller nor the reference gives this class to a scored item.",
    "kappa": "The labeller and the reference give every scored item the same answer.",
}
WITHHELD = {
    "worse": "The humans' own votes shaped the gold labels, so even a better machine can look worse.",
    "better": "Only the machine's disagreements were recoded, so even a worse machine can look better.",
}
FEW_VOTES = "This coder has too few votes to be modelled alone."
NO_ITEMS = "None of these labels has a reference to be scored against."


def evaluate(panel: Panel, sample: AuditSample | str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The evaluations and the comparisons. `sample` is the audit, or why there is none."""
    evaluations, comparisons = [], []
    for name in ESTIMATORS:
        # A stream each, so that importing an audit does not move the other estimators' intervals.
        rng = np.random.default_rng(ESTIMATORS.index(name))
        attempts = _attempts(name, panel, sample, rng)
        for labeller, role, judged, attempt in _labellers(panel, attempts):
            assumption = ASSUMPTIONS[name] + OWN_VOTE * (role != "machine" and name in ("gold", "corrected"))
            warning = None if isinstance(attempt, str) else " ".join(attempt.warnings) or None
            who = {"labeller": labeller, "role": role, "assumption": assumption, "warning": warning}
            evaluations += [{**who, "estimator": name, **row} for row in _scores(panel, attempt, judged, rng)]
        for machine, attempt in attempts.items():
            if isinstance(attempt, Estimator):
                rows = _comparison(panel, attempt, machine, rng)
                comparisons += [{"labeller": machine, "estimator": name, **row} for row in rows]
    return frame_of(LABELLER_EVALUATIONS, evaluations), frame_of(LABELLER_COMPARISONS, comparisons)


def _attempts(
    name: str, panel: Panel, sample: AuditSample | str, rng: np.random.Generator
) -> dict[str, Attempt]:
    """The estimator for each machine."""
    if name == "latent_class":
        return {each: _attempt(from_latent_class, panel, each, rng) for each in panel.machines}
    if name == "audit":
        attempt = sample if isinstance(sample, str) else _attempt(from_audit, panel, sample, rng)
    else:
        attempt = _attempt(against_gold if name == "gold" else against_corrected, panel, rng)
    return dict.fromkeys(panel.machines, attempt)


def _attempt(build: Callable[..., Estimator], *arguments: object) -> Attempt:
    try:
        return build(*arguments)
    except UnidentifiedError as error:
        return str(error)


def _labellers(
    panel: Panel, attempts: dict[str, Attempt]
) -> Iterator[tuple[str, str, ScoredLabels, Attempt]]:
    for machine, attempt in attempts.items():
        yield machine, "machine", ScoredLabels.machine(panel, machine), attempt
    best = min(attempts.values(), key=lambda attempt: isinstance(attempt, str))
    yield ALL_HUMANS, "pooled", ScoredLabels.votes(panel, np.arange(len(panel.votes))), best
    if isinstance(best, str):
        return
    for coder, name in enumerate(panel.coders[: min(MOST_CODERS, MOST_CODER_CLASSES // len(panel.classes))]):
        is_alone = best.coders_alone is None or coder < best.coders_alone
        own = ScoredLabels.votes(panel, panel.votes.of_annotator[coder])
        yield name, "human", own, best if is_alone else FEW_VOTES


def _scores(panel: Panel, attempt: Attempt, judged: ScoredLabels, rng: np.random.Generator) -> Iterator[Row]:
    if isinstance(attempt, str):
        for _, label, metric in _grid(panel):
            yield {"label": label, "metric": metric, "n": 0, "reason": attempt}
    else:
        tally, count = attempt.tally(judged)
        yield from _rows(panel, attempt, score(tally, rng), count)


def _comparison(panel: Panel, estimator: Estimator, machine: str, rng: np.random.Generator) -> Iterator[Row]:
    """The machine takes the place of each human vote in turn, so both face the same items."""
    labels = panel.machines[machine]
    humans = ScoredLabels.votes(panel, np.flatnonzero(labels[panel.votes.item] != MISSING))
    theirs, count = estimator.tally(humans)
    its, _ = estimator.tally(ScoredLabels(humans.item, labels[humans.item], humans.vote))
    baseline = score(theirs, rng)
    differences = {metric: values - baseline[metric] for metric, values in score(its, rng).items()}
    for row in _rows(panel, estimator, differences, count):
        low, high = row.get("ci_low"), row.get("ci_high")
        is_better, is_worse = isinstance(low, float) and low > 0, isinstance(high, float) and high < 0
        verdict = "better" if is_better else "worse" if is_worse else "unclear"
        warnings = estimator.warnings
        if verdict == estimator.leans_to:
            verdict, warnings = "unclear", [*warnings, WITHHELD[verdict]]
        warning = " ".join(warnings) or None
        yield row | {"difference": row.get("value"), "verdict": verdict, "warning": warning}


def _rows(panel: Panel, estimator: Estimator, draws: Mapping[str, Floats], count: int) -> Iterator[Row]:
    intervals = {metric: np.column_stack(interval(values)) for metric, values in draws.items()}
    for position, label, metric in _grid(panel):
        figures = intervals[metric][position]
        reason = estimator.unknown_classes.get(position) if count else NO_ITEMS
        if not reason and np.isnan(figures).any():
            reason = UNDEFINED[metric]
        values = {} if reason else dict(zip(("value", "ci_low", "ci_high"), figures.tolist(), strict=True))
        yield {"label": label, "metric": metric, "n": count, "reason": reason, **values}


def _grid(panel: Panel) -> Iterator[tuple[int, str | None, str]]:
    for position, label in enumerate(panel.classes):
        for metric in ("recall", "precision", "f1", "kappa", "agreement"):
            yield position, label, metric
    for metric in ("kappa", "agreement"):
        yield len(panel.classes), None, metric
