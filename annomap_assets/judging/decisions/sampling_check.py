"""Whether the items that people labelled look like a random sample of the corpus."""

import numpy as np
from scipy import stats

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.decisions.routing import joint_labels

FALSE_ALARMS = 0.01
FEWEST_EXPECTED = 5


def sampling_warning(corpus: LabelledCorpus) -> str | None:
    """Compares them with the other items, in everything that is known of both."""
    if corpus.voted == corpus.items.height:
        return None
    joint = joint_labels(corpus)
    kinds = {f'the labels of "{name}"': said for name, said in zip(corpus.machines, corpus.said, strict=True)}
    if corpus.items["topic"][corpus.voted :].count():
        kinds["their topics"] = corpus.items["topic"].rank("dense").fill_null(0).to_numpy()
    kinds["how far the machines agree"] = joint.agreeing
    amounts = {
        "the machines' confidence": joint.confidence,
        "their length": corpus.items["text_length"].to_numpy(),
    }
    p_values = {what: _by_kind(values, corpus.voted) for what, values in kinds.items()}
    p_values |= {what: _by_amount(values, corpus.voted) for what, values in amounts.items()}
    what = min(p_values, key=p_values.__getitem__)
    if p_values[what] >= FALSE_ALARMS / len(p_values):
        return None
    return (
        f"The items that people labelled do not look like a random sample: they differ from the rest in {what}. "
        "This figure may then be wrong, so have people label items that are picked at random."
    )


def _by_kind(values: Integers, voted: int) -> float:
    _, kind, counts = np.unique(values, return_inverse=True, return_counts=True)
    is_rare = counts * min(voted, len(values) - voted) / len(values) < FEWEST_EXPECTED
    kind = np.where(is_rare[kind], len(counts), kind)
    table = np.array([np.bincount(part, minlength=len(counts) + 1) for part in (kind[:voted], kind[voted:])])
    table = table[:, table.sum(axis=0) * table.sum(axis=1).min() / len(values) >= FEWEST_EXPECTED]
    can_test = table.shape[1] > 1 and table.any(axis=1).all()
    return float(stats.chi2_contingency(table).pvalue) if can_test else 1.0


def _by_amount(values: Floats, voted: int) -> float:
    ours, theirs = (part[np.isfinite(part)] for part in (values[:voted], values[voted:]))
    can_test = len(ours) and len(theirs)
    return float(np.nan_to_num(stats.mannwhitneyu(ours, theirs).pvalue, nan=1)) if can_test else 1.0
