"""The `audit` estimator: a two-phase sample, weighted by the inverse of its sampling rates.

The rates are those achieved, so a sheet may be incomplete. They were fixed by the labels at the
time of the draw, and so stay right for whatever labels are scored later.
"""

from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.metrics import ConfusionMargins, ratio
from annomap_assets.judging.panel import MISSING, Estimator, Panel, ScoredLabels, UnidentifiedError
from annomap_assets.judging.resampling import Resamples, cross_count, resample

# Imagined answers for each stratum's unseen items. Without them, a sample of agreements that
# happens to hold no error would prove that there are none.
PRIOR_ANSWERS = 1.0
# Strata with no answer may hold this share of the items, as rare classes do in a part-filled sheet.
MOST_UNANSWERED = 0.05


@dataclass(frozen=True)
class AuditSample:
    """An audit over a panel's items."""

    stratum: Integers  # (items,), MISSING for items that came after the draw
    truth: Integers  # (items,), MISSING without an answer
    stratum_gold: Integers  # (strata,), the gold label that a stratum's items had
    drawn: int

    def weights(self) -> Floats:
        """How many items each one's answer stands for, and 0 without an answer."""
        stratum, is_answered = self.stratum + 1, (self.truth != MISSING) & (self.stratum != MISSING)
        return np.asarray(
            is_answered * (np.bincount(stratum) / np.bincount(stratum, is_answered).clip(1))[stratum]
        )

    @property
    def covers_the_items(self) -> bool:
        """Whether nearly every item, old or new, is in a stratum that has an answer."""
        return bool(self.weights().sum() >= (1 - MOST_UNANSWERED) * len(self.stratum))


@dataclass(frozen=True)
class _PriorAnswers:
    """For each table and stratum, one imagined answer's class and weight."""

    truth: Integers
    weights: Floats

    def tally(self, said: Floats, asked: Floats) -> ConfusionMargins:
        """`said` is (strata, classes): the labels given to a stratum's average item. `asked` counts non-answers too."""
        tables, strata = self.truth.shape
        cell = (np.arange(tables)[:, None] * said.shape[1] + self.truth).ravel()
        hits, actual = (
            np.bincount(cell, (self.weights * share).ravel(), tables * said.shape[1]).astype(np.float64)
            for share in (said[np.arange(strata), self.truth], asked)
        )
        return ConfusionMargins(hits.reshape(tables, -1), self.weights @ said, actual.reshape(tables, -1))


def from_audit(panel: Panel, sample: AuditSample, rng: np.random.Generator) -> Estimator:
    """Against the adjudicator's answers, each standing for its share of its stratum."""
    classes, strata = len(panel.classes), len(sample.stratum_gold)
    answered = np.where(sample.truth != MISSING, sample.stratum, MISSING)
    sizes, answers = (
        np.bincount(of[of != MISSING], minlength=strata).astype(np.float64)
        for of in (sample.stratum, answered)
    )
    warnings = _check_coverage(sample, sizes, answers)
    resamples, imagined = _weigh(answered, sizes, answers, sample.stratum_gold, classes, rng)

    def tally(judged: ScoredLabels) -> tuple[ConfusionMargins, int]:
        seen, count = resamples.tally(judged.item, judged.said, sample.truth[judged.item], classes)
        stratum = sample.stratum[judged.item]
        inside = stratum != MISSING
        said = cross_count(stratum[inside], judged.said[inside], strata, classes)
        asked = np.bincount(stratum[inside], minlength=strata)
        unseen = imagined.tally(said / np.maximum(sizes, 1)[:, None], asked / np.maximum(sizes, 1))
        sums = seen.hits + unseen.hits, seen.said + unseen.said, seen.actual + unseen.actual
        return ConfusionMargins(*sums), count

    return Estimator(tally, warnings)


def _check_coverage(sample: AuditSample, sizes: Floats, answers: Floats) -> list[str]:
    answered, unanswered = int(answers.sum()), int(sizes[answers == 0].sum())
    if not answered or unanswered > MOST_UNANSWERED * sizes.sum():
        raise UnidentifiedError(
            f"{answered:,} of the audit's {sample.drawn:,} rows are answered, and they do not yet "
            "include both agreements and disagreements of each class. Fill in the sheet from the "
            "top, then use `annomap audit import`."
        )
    later = int((sample.stratum == MISSING).sum())
    warnings = {
        f"{answered:,} of the audit's {sample.drawn:,} rows are answered. The estimate holds if "
        "rows were not skipped for being hard.": answered < sample.drawn,
        f"No answer speaks for {unanswered:,} items of rare classes, so they keep their gold "
        "label and widen the interval.": unanswered,
        f"{later:,} items had no labels when the audit was drawn and are left out; "
        "`annomap audit export` extends it to those that have now.": later,
    }
    return [warning for warning, applies in warnings.items() if applies]


def _weigh(
    answered: Integers,
    sizes: Floats,
    answers: Floats,
    stratum_gold: Integers,
    classes: int,
    rng: np.random.Generator,
) -> tuple[Resamples, _PriorAnswers]:
    """Share each stratum's items among its answers, real and imagined.

    The strata's sizes are drawn too, so the interval is for the labeller, not for these items.
    """
    resamples, block_stratum, block_size = resample(answered, rng)
    shape = (len(resamples.weights), len(sizes))
    totals = rng.gamma(sizes, size=shape)
    prior = rng.gamma(PRIOR_ANSWERS * (1 - answers / np.maximum(sizes, 1)), size=shape)
    truth = rng.integers(classes, size=shape)
    totals[0], prior[0], truth[0] = sizes, answers == 0, stratum_gold
    members = (block_stratum[:, None] == np.arange(len(sizes))) * block_size[:, None]
    scale = np.nan_to_num(ratio(totals, resamples.weights @ members + prior))
    weights = resamples.weights * scale[:, block_stratum]
    return Resamples(resamples.block, weights), _PriorAnswers(truth, prior * scale)
