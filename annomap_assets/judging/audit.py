"""The `audit` estimator: a two-phase sample, weighted by the inverse of its sampling rates.

The rates are those achieved, so a sheet may be incomplete. They were fixed by the labels at the
time of the draw, and so stay right for whatever labels are scored later.
"""

from dataclasses import dataclass

import numpy as np

from annomap_assets.analysis.bootstrap import BayesianBootstrap
from annomap_assets.analysis.votes import Floats, Integers, tally
from annomap_assets.judging.metrics import ConfusionMargins, ratio
from annomap_assets.judging.panel import MISSING, Estimator, Panel, ScoredLabels, UnidentifiedError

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

    @property
    def answered(self) -> Integers:
        """Each item's stratum, and MISSING without an answer."""
        return np.where(self.truth != MISSING, self.stratum, MISSING)

    def weights(self) -> Floats:
        """How many items each one's answer stands for, and 0 without an answer."""
        stratum, is_answered = self.stratum + 1, self.answered != MISSING
        per_answer = np.bincount(stratum) / np.bincount(stratum, is_answered).clip(1)
        return np.asarray(is_answered * per_answer[stratum])

    @property
    def covers_the_items(self) -> bool:
        """Whether nearly every item, old or new, is in a stratum that has an answer."""
        return bool(self.weights().sum() >= (1 - MOST_UNANSWERED) * len(self.stratum))


def from_audit(panel: Panel, sample: AuditSample, rng: np.random.Generator) -> Estimator:
    """Against the adjudicator's answers, each standing for its share of its stratum."""
    classes, strata = len(panel.classes), len(sample.stratum_gold)
    answered = sample.answered
    sizes, answers = (_counts(each, strata) for each in (sample.stratum, answered))
    warnings = _check_coverage(sample, sizes, answers)
    boot, imagined, prior = _weigh(sample, sizes, answers, classes, rng)

    def by_imagined_class(shares: Floats) -> Floats:
        draws = np.arange(len(prior)).repeat(strata)
        return tally(draws, imagined.ravel(), (len(prior), classes), (prior * shares).ravel())

    def margins(judged: ScoredLabels) -> tuple[ConfusionMargins, int]:
        known = answered[judged.item] != MISSING
        item = judged.item[known]
        seen = ConfusionMargins.of(boot, item, judged.said[known], sample.truth[item], classes)
        # The labels given to a stratum's average item. `asked` counts non-answers too.
        said = judged.counts(sample.stratum, strata, classes) / sizes.clip(1)[:, None]
        asked = _counts(sample.stratum[judged.item], strata) / sizes.clip(1)
        hits = seen.hits + by_imagined_class(said[np.arange(strata), imagined])
        actual = seen.actual + by_imagined_class(asked)
        return ConfusionMargins(hits, seen.said + prior @ said, actual), len(item)

    return Estimator(margins, warnings)


def _counts(stratum: Integers, strata: int) -> Floats:
    return np.bincount(stratum[stratum != MISSING], minlength=strata).astype(np.float64)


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
    sample: AuditSample, sizes: Floats, answers: Floats, classes: int, rng: np.random.Generator
) -> tuple[BayesianBootstrap, Integers, Floats]:
    """Shares each stratum's items among its real answers and its imagined one, whose class and weight come last.

    The strata's sizes are drawn too, so the interval is for the labeller, not for these items.
    """
    boot = BayesianBootstrap(sample.answered, rng)
    shape = (len(boot.weights), len(sizes))
    totals = rng.gamma(sizes, size=shape)
    prior = rng.gamma(PRIOR_ANSWERS * (1 - answers / sizes.clip(1)), size=shape)
    imagined = rng.integers(classes, size=shape)
    totals[0], prior[0], imagined[0] = sizes, answers == 0, sample.stratum_gold
    items = np.flatnonzero(sample.answered != MISSING)
    real = boot.totals(np.ones(len(items)), sample.stratum[items], len(sizes), items)
    scale = np.nan_to_num(ratio(totals, real + prior))
    boot.weights *= scale[:, boot.block_strata]
    return boot, imagined, prior * scale
