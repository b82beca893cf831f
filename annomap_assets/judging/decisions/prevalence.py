"""How common each class is in the whole corpus, from people's labels on a sample and machines' on all.

This is prediction-powered inference (Angelopoulos et al. 2023) in the form of a regression estimator for a
finite population. People's labels are regressed on the machines', and the error is taken from items that
were left out of the fit, so a useless machine narrows nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import stats
from sklearn.linear_model import RidgeCV

from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.votes import Flags, Floats
from annomap_assets.judging.audit import PRIOR_ANSWERS, AuditSample
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.panel import MISSING

Groups = Sequence[tuple[str | None, Flags]]

FEWEST_ITEMS, MOST_PERIODS = 20, 120
# From here on the normal quantile stands in for Student's, as in survey software.
LARGE_SAMPLE = 100
# The last is so strong that it ignores the machines.
PENALTIES = (0.3, 3, 10, 30, 100, 1e9)
TOO_FEW = (
    f"People labelled fewer than {FEWEST_ITEMS} of these items. Have them label a random sample of more."
)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    variance: float


def estimate_mean(
    labels: Floats, features: Floats | None, values: Floats, total: int, noise: float = 0
) -> Estimate:
    """The mean label of `total` items, of which the first were a random sample and have `labels`.

    `features` (items, predictors) covers them all. `values` are what a vote can be worth, and `noise` is the
    variance that the labels add beyond their spread, where they are estimates too.
    """
    n, value, unseen = len(labels), float(labels.mean()), 1 - len(labels) / total
    alone = squares = float(labels.var(ddof=1)) * n
    skew = float(((labels - value) ** 3).sum())
    if features is not None and unseen:
        spread = features.std(axis=0)
        standard = (features[:n] - features.mean(axis=0)) / np.where(spread > 0, spread, 1)
        model = RidgeCV(PENALTIES).fit(standard, labels)
        value, squares = float(model.intercept_), min(squares, -float(model.best_score_) * n)
        # A few residuals' own skew is noise, and points the wrong way. So the labels' skew is kept, as far
        # as the machines leave them unexplained.
        skew *= (squares / alone) ** 2 if alone else 0
    # A sample without a mistake, or without a rare class, does not show that there is none. So the residuals
    # count for at least one surprise, which fades as real ones are seen.
    unit = float(np.diff(np.unique(values)).min())
    imagined = float(np.hypot(squares, unit**2)) - squares
    variance = unseen * (squares + imagined) / n**2 + noise
    quantile = float(stats.t.isf(0.025, n - 1 if n < LARGE_SAMPLE else np.inf))

    def end(side: int) -> float:
        """As in Wilson's interval, the variance follows the value, so a rare class's reaches further up."""
        cubes = skew + side * imagined**2 / unit
        shift = quantile**2 / 2 * unseen * cubes / (squares + imagined) / n
        return value + shift + side * float(np.sqrt(quantile**2 * variance + shift**2))

    return Estimate(value, end(-1), end(1), variance)


def prevalences(corpus: LabelledCorpus, audit: AuditSample | None, best: str) -> Iterator[Row]:
    """`best` is the machine whose raw share is given."""
    everything = np.ones(corpus.items.height, bool)
    # Topics that only the voted items have would make each look wholly labelled by people.
    unvoted = corpus.items["topic"][corpus.voted :]
    topics = corpus.topics() if unvoted.is_empty() or unvoted.count() else ()
    return _shares(corpus, audit, best, [(None, everything), *topics])


def over_time(
    corpus: LabelledCorpus, audit: AuditSample | None, best: str, dates: pl.DataFrame
) -> Iterator[Row]:
    """Each period is corrected by people's labels from that period alone, since a machine's errors can drift."""
    dated = corpus.items.join(dates, on="item_id", how="left", maintain_order="left")["dated_at"]
    if corpus.voted < len(dated) and not dated[corpus.voted :].count():
        return  # Every period would look wholly labelled by people.
    fewest = 2
    for period, length in (("month", "1mo"), ("week", "1w")):
        starts = dated.dt.truncate(length).dt.strftime("%F")
        days = starts.drop_nulls().unique().sort()
        if fewest <= len(days) <= MOST_PERIODS:
            groups = [(day, starts.eq_missing(day).to_numpy()) for day in days]
            for row in _shares(corpus, audit, best, groups):
                yield row | {"period": period, "starts_on": row["subgroup"]}
        fewest = len(days) + 1  # Dates that name only the month have no weeks.


def _shares(corpus: LabelledCorpus, audit: AuditSample | None, best: str, groups: Groups) -> Iterator[Row]:
    rows = list(_each_class_apart(corpus, audit, best, groups))
    shares: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if row["estimator"] != "machine" and row["label"] is not None and "value" in row:
            shares[row["estimator"], row["subgroup"]].append(row)
    for classes in shares.values():
        value, low, high = (np.array([row[key] for row in classes]) for key in ("value", "ci_low", "ci_high"))
        adjusted = _summing_to_one(value, high - low).tolist()
        for row, share, *ends in zip(classes, adjusted, low, high, strict=True):
            row.update(value=share, ci_low=min(share, *ends), ci_high=max(share, *ends))
    yield from rows


def _summing_to_one(shares: Floats, widths: Floats) -> Floats:
    """The least certain shares give way most, as in weighted least squares, and none goes below zero."""
    if abs(excess := shares.sum() - 1) < 1e-12 or not widths.any():
        return np.asarray(shares / shares.sum())
    moved = (shares - excess * widths**2 / (widths**2).sum()).clip(0)
    return np.asarray(moved / moved.sum())


def _each_class_apart(
    corpus: LabelledCorpus, audit: AuditSample | None, best: str, groups: Groups
) -> Iterator[Row]:
    classes = corpus.panel.classes
    quantities: list[tuple[str | None, Floats]] = list(zip(classes, np.eye(len(classes)), strict=True))
    quantities += [] if corpus.scale is None else [(None, corpus.scale)]
    members = [(name, np.flatnonzero(has_it)) for name, has_it in groups]
    said = corpus.said[corpus.machines.index(best)]
    for label, values in quantities:
        labels, sampled, imagined = _human_labels(corpus, audit, values)
        features = _features(corpus, values)
        for subgroup, items in members:
            sample = items[items < corpus.voted]
            n = len(sample) if audit is None else int((audit.truth[sample] != MISSING).sum())
            row: Row = {"label": label, "subgroup": subgroup, "items": len(items), "n": n}
            own = values[said[items][said[items] != MISSING]]
            raw = {"value": float(own.mean())} if len(own) else {"reason": "It labelled none of these items."}
            yield row | {"estimator": "machine", "labeller": best, "n": len(own), **raw}
            if n < min(FEWEST_ITEMS, len(items)) or n < 2:
                yield from (row | {"estimator": name, "reason": TOO_FEW} for name in ("humans", "combined"))
                continue
            # The labels' spread holds the audit's sampling error already, but for the share that has votes.
            added = sampled[sample].sum() * len(sample) / len(items) + imagined[sample].sum()
            noise = float(added) / len(sample) ** 2
            alone, combined = (
                estimate_mean(labels[sample], given, values, len(items), noise)
                for given in (None, features[items])
            )
            worth = _worth(alone, combined, n, len(items)) if audit is None and n < len(items) else None
            yield row | {"estimator": "humans", **_figures(alone, values)}
            yield row | {"estimator": "combined", "worth": worth, **_figures(combined, values)}


def _figures(estimate: Estimate, values: Floats) -> Row:
    figures = np.clip([estimate.value, estimate.low, estimate.high], values.min(), values.max())
    value, low, high = figures.tolist()
    return {"value": value, "ci_low": low, "ci_high": high}


def _worth(alone: Estimate, combined: Estimate, n: int, total: int) -> float:
    """The size of a sample that people alone would need for the same variance."""
    return 1 / (combined.variance / alone.variance * (1 / n - 1 / total) + 1 / total)


def _features(corpus: LabelledCorpus, values: Floats) -> Floats:
    """Each machine's label, its rating on a scale, and the label again by how sure it was. A gap is the mean."""
    given = np.where(corpus.said == MISSING, np.nan, values[corpus.said])
    rows = [given]
    if corpus.scale is not None and values is not corpus.scale:
        rows.append(np.where(corpus.said == MISSING, np.nan, corpus.scale[corpus.said]))
    for labels, confidence in zip(given, corpus.confidence, strict=True):
        if not np.isnan(confidence).all():
            rows.append(((labels - np.nanmean(labels)) * (confidence - np.nanmean(confidence)))[None])
    features = np.concatenate(rows).T
    features = np.where(np.isnan(features).all(axis=0), 0, features)  # A machine may have refused every item.
    return np.where(np.isnan(features), np.nanmean(features, axis=0), features)


def _human_labels(
    corpus: LabelledCorpus, audit: AuditSample | None, values: Floats
) -> tuple[Floats, Floats, Floats]:
    """A label for every voted item, and what its real and its imagined answer add to the variance of their sum.

    With an audit, an item has its stratum's mean answer, and an answered one also its weighted departure
    from that. These are unbiased for the adjudicator's labels, in any subgroup.
    """
    voted = corpus.human_mean(values)
    if audit is None:
        return voted, np.zeros(corpus.voted), np.zeros(corpus.voted)
    weights, stratum = audit.weights(), audit.stratum + 1
    sizes, answers = np.bincount(stratum), np.bincount(stratum, weights > 0)
    means = (np.bincount(stratum, (weights > 0) * values[audit.truth]) / answers.clip(1))[stratum]
    expected = np.where(answers[stratum] > 0, means, voted)
    departures = weights * (values[audit.truth] - expected)
    # As in the audit's own estimator, each stratum's unseen items get one imagined answer of any class.
    surprise = values.var() + (values.mean() - expected) ** 2
    imagined = PRIOR_ANSWERS * ((sizes - answers) / (answers + PRIOR_ANSWERS) ** 2)[stratum] * surprise
    return expected + departures, departures**2 * (1 - 1 / weights.clip(1)), imagined
