"""Items on which the machines are probably right, and the gold label wrong."""

from dataclasses import replace

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Flags, Floats, Integers
from annomap_assets.judging.audit import AuditSample
from annomap_assets.judging.decisions.corpus import LabelledCorpus
from annomap_assets.judging.decisions.routing import JointLabels, joint_labels, mistakes
from annomap_assets.judging.latent_class import chances_of
from annomap_assets.judging.panel import MISSING, UnidentifiedError


def gold_doubts(corpus: LabelledCorpus, audit: AuditSample | None, tolerance: float) -> pl.DataFrame:
    """The likeliest first. Where no probability can be had, those on which the machines are surest."""
    joint, voted, panel = joint_labels(corpus), corpus.voted, corpus.panel
    label, is_sure = joint.label[:voted], _is_sure(corpus, joint)[:voted]
    disputed = np.flatnonzero(
        (label != MISSING) & (label != corpus.gold) & mistakes(corpus, label, tolerance)
    )
    probability = _probabilities(corpus, label, is_sure, disputed)
    support = np.bincount(panel.votes.item, panel.votes.label == label[panel.votes.item])[disputed]
    # Machines share mistakes that the model cannot see, so they never overrule three people with no ally.
    probability[(support == 0) & (panel.votes.per_item[disputed] >= 3)] = 0
    if audit is not None:
        answers = audit.truth[disputed]
        probability = np.where(answers == MISSING, probability, answers == label[disputed])
    classes = pl.Series(panel.classes)
    rows = pl.DataFrame(
        {
            "item_id": panel.item_ids.gather(disputed),
            "gold_label": classes.gather(corpus.gold[disputed]),
            "machine_label": classes.gather(label[disputed]),
            "probability": pl.Series(probability.clip(0, 1), nan_to_null=True),
            "agreeing": joint.agreeing[disputed],
            "confidence": pl.Series(joint.confidence[disputed]).replace(-np.inf, None),
            "votes": panel.votes.per_item[disputed],
            "votes_for_machine": support,
        }
    )
    listed = rows.filter(np.where(np.isnan(probability), is_sure[disputed], probability > 0.5))
    order = listed.sort(
        "probability", "agreeing", "confidence", descending=True, nulls_last=True, maintain_order=True
    )
    return order.with_row_index("rank", offset=1)


def _is_sure(corpus: LabelledCorpus, joint: JointLabels) -> Flags:
    """Several machines are unanimous, or the only one is surer than it usually is."""
    if len(corpus.machines) > 1:
        return np.asarray(joint.agreeing == len(corpus.machines))
    given = np.isfinite(joint.confidence)
    return given & (joint.confidence >= np.median(joint.confidence[given])) if given.any() else given


def _probabilities(corpus: LabelledCorpus, label: Integers, is_sure: Flags, items: Integers) -> Floats:
    """The machines count as one labeller, since they err alike, with one accuracy when sure and one when not."""
    one = {"sure": np.where(is_sure, label, MISSING), "unsure": np.where(is_sure, MISSING, label)}
    try:
        chances = chances_of(replace(corpus.panel, machines=one), items, np.random.default_rng(0))
    except UnidentifiedError:
        return np.full(len(items), np.nan)
    return chances[np.arange(len(items)), label[items]]
