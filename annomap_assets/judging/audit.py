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

    def weights(self) -> Floats:
        """How many items each one's answer stands for, and 0 without an answer."""
        stratum, is_answered = self.stratum + 1, (self.truth != MISSING) & (self.stratum != MISSING)
        per_answer = np.bincount(stratum) / np.bincount(stratum, is_answered).clip(1)
        return np.asarray(is_answered * per_answer[stratum])

    @property
    def covers_the_items(self) -> bool:
        """Whether nearly every item, old or new, is in a stratum that has an answer."""
        return bool(self.weights().sum() >= (1 - MOST_UNANSWERED) * len(self.stratum))


def from_audit(panel: Panel, sample: AuditSample, rng: np.random.Generator) -> Estimator:
    """Against the adjudicator's answers, each standing for its share of its stratum."""
    classes, strata = len(panel.classes), len(sample.stratum_gold)
    answered = np.where(sample.truth != MISSING, sample.stratum, MISSING)
    sizes, answers = (
        np.bincount(of[of != MISSING], minlength=strata).astype(np.float64)
        for of in (sample.stratum, answered)
    )
    warnings = _check_coverage(sample, sizes, answers)
    boot = BayesianBootstrap(answered, rng)
    shape = (len(boot.weights), strata)
    # The strata's sizes are drawn too, so the interval is for the labeller, not for these items.
    totals = rng.gamma(sizes, size=shape)
    # Each stratum's imagined answer has a weight and a class.
    prior = rng.gamma(PRIOR_ANSWERS * (1 - answers / sizes.clip(1)), size=shape)
    imagined = rng.integers(classes, size=shape)
    totals[0], prior[0], imagined[0] = sizes, answers == 0, sample.stratum_gold
    # A stratum's items are shared among its answers, real and imagined.
    real = np.flatnonzero(answered != MISSING)
    scale = np.nan_to_num(
        ratio(totals, boot.totals(np.ones(len(real)), answered[real], strata, real) + prior)
    )
    boot.weights *= scale[:, boot.block_strata]
    prior *= scale

    def by_imagined_class(shares: Floats) -> Floats:
        draws = np.arange(len(prior)).repeat(strata)
        return tally(draws, imagined.ravel(), (len(prior), classes), (prior * shares).ravel())

    def margins(judged: ScoredLabels) -> tuple[ConfusionMargins, int]:
        known = answered[judged.item] != MISSING
        item = judged.item[known]
        seen = ConfusionMargins.of(boot, item, judged.said[known], sample.truth[item], classes)
        # The labels given to a stratum's average item. `asked` counts non-answers too.
        said = judged.counts(sample.stratum, strata, classes) / sizes.clip(1)[:, None]
        asked = np.bincount(sample.stratum[judged.item] + 1, minlength=strata + 1)[1:] / sizes.clip(1)
        hits = seen.hits + by_imagined_class(said[np.arange(strata), imagined])
        actual = seen.actual + by_imagined_class(asked)
        return ConfusionMargins(hits, seen.said + prior @ said, actual), len(item)

    return Estimator(margins, warnings)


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
