"""Planted annotators in MDA, and the camps of HS-Brexit, beside cleanlab and crowd-kit.

python -m annomap_tests.benchmarks.annotators [--no-peers]
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
from crowdkit.aggregation import MACE, DawidSkene
from sklearn.metrics import average_precision_score

from annomap_assets.analysis.annotators.reports import annotator_tables
from annomap_assets.analysis.annotators.verdicts import SUSPECTING
from annomap_assets.analysis.codebook import positions
from annomap_assets.analysis.consensus.estimate import estimate
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, ANNOTATOR_REPORTS
from annomap_tests.benchmarks.consensus_peers import (
    classifiers,
    crowdlab_quality,
    fit_crowd_kit,
    load,
    print_table,
)

SEEDS = range(5)
BUSY = 50
WORST = 30
PLANTINGS = {
    "Random, constant, topic dissenters": {"random": 10, "constant": 10, "topic": 10},
    "Careless, topic dissenters": {"careless": 20, "topic": 10},
    "Gave up halfway, topic dissenters": {"quit": 20, "topic": 10},
    "Random, constant, a camp": {"random": 10, "constant": 10, "camp": 30},
}


def plant(votes, topics, plan, seed):
    """Rewrites the votes of some busy annotators. Returns the votes and each annotator's role."""
    rng, labels = np.random.default_rng(seed), votes.label.copy()
    roles = np.full(votes.n_annotators, "", object)
    # A camp reverses the same third of the items, which no topic or text gives away.
    is_divisive = rng.random(votes.n_items) < 1 / 3
    waiting = list(rng.permutation(np.flatnonzero(votes.by_annotator.sum(axis=1) >= BUSY)))
    for role, count in plan.items():
        while (roles == role).sum() < count:
            own = np.flatnonzero(votes.annotator == (annotator := waiting.pop()))
            worked_on = np.unique(topics[votes.item[own]])
            if role == "topic" and len(worked_on) < 2:
                continue
            roles[annotator], real, noise = role, labels[own], rng.integers(2, size=len(own))
            labels[own] = {
                "random": noise,
                "constant": rng.integers(2),
                "careless": np.where(rng.random(len(own)) < 0.5, noise, real),
                "quit": np.where(np.arange(len(own)) >= len(own) / 2, noise, real),
                "topic": real ^ (topics[votes.item[own]] == rng.choice(worked_on)),
                "camp": real ^ is_divisive[votes.item[own]],
            }[role]
    return replace(votes, label=labels), roles


def reports_on(found, codebook, times=None):
    return frame_of(ANNOTATOR_REPORTS, annotator_tables(found, codebook, times)[0])


def peer_suspicion(votes, content):
    dawid_skene, mace = DawidSkene(), MACE()
    fit_crowd_kit(dawid_skene, votes)
    fit_crowd_kit(mace, votes)
    errors = dawid_skene.errors_
    accuracy = sum(
        errors[k].xs(k, level="label").reindex(range(votes.n_annotators)).fillna(0) * dawid_skene.priors_[k]
        for k in range(2)
    )
    by_worker = np.empty(votes.n_annotators)
    by_worker[votes.annotator[np.sort(np.unique(votes.annotator, return_index=True)[1])]] = mace.spamming_[
        :, 0
    ]
    return {
        "Dawid-Skene": -accuracy.to_numpy(),
        "MACE": by_worker,
        "CROWDLAB": -crowdlab_quality(votes, next(classifiers(votes, content))),
    }


def score(suspicion, roles, is_busy, reports=None):
    is_spammer, is_dissenter = (
        np.isin(roles, ["random", "constant", "careless", "quit"]),
        np.isin(roles, ["topic", "camp"]),
    )
    order = np.argsort(-suspicion, kind="stable")
    row = [
        average_precision_score(is_spammer, suspicion),
        is_dissenter[order[:WORST]].sum(),
        is_dissenter[order[is_busy[order]][:WORST]].sum(),
    ]
    if reports is not None:
        is_accused = reports["verdict"].is_in(ACCUSING_VERDICTS).to_numpy()
        is_suspected = reports["verdict"].is_in(SUSPECTING).to_numpy()
        dissents = (reports["verdict"] == "dissents").to_numpy()
        row += [
            kind[who].sum()
            for kind in (is_accused, is_suspected)
            for who in (is_spammer, is_dissenter, roles == "")
        ]
        row += [dissents[is_dissenter].sum()]
    return row


def planted(with_peers):
    codebook, annotations = load("MDA")
    real, content = codebook.encode(annotations.lazy()), codebook.content
    topics = positions(content.topics, content.topics.unique().sort())
    clustered = replace(codebook, content=replace(content, topics=content.topics.clear(real.n_items)))
    is_busy, results = real.by_annotator.sum(axis=1) >= BUSY, defaultdict(list)
    for planting, plan in PLANTINGS.items():
        for seed in SEEDS:
            votes, roles = plant(real, topics, plan, seed)
            for method, known in {"annomap": codebook, "annomap, topics hidden": clustered}.items():
                if known is codebook or ("random" in plan and "topic" in plan):
                    # MDA has no times, so synthetic ones follow the order of the items.
                    times = votes.item.astype(float) if "quit" in plan else None
                    reports = reports_on(estimate(votes, known.content), known, times)
                    suspicion = reports["spam_probability"].to_numpy()
                    results[planting, method].append(score(suspicion, roles, is_busy, reports))
            for peer, suspicion in (peer_suspicion(votes, content) if with_peers else {}).items():
                results[planting, peer].append(score(suspicion, roles, is_busy))
    header = [
        "Planting",
        "Method",
        "Average precision",
        "Dissenters in the worst 30",
        "The same, among the busy",
    ]
    header += [
        f"{who} {how}" for how in ("accused", "suspected") for who in ("Spammers", "Dissenters", "Others")
    ]
    header += ["Dissenters recognised"]
    rows = [[*key, *summarise(np.array(scores))] for key, scores in results.items()]
    print_table(header, [row + [""] * (len(header) - len(row)) for row in rows])


def summarise(scores):
    """The mean and range over the seeds."""
    precision, *counts = scores.T
    cells = [f"{each.mean():.1f} ({each.min():.0f}-{each.max():.0f})" for each in counts]
    return [f"{precision.mean():.2f} ({precision.min():.2f}-{precision.max():.2f})", *cells]


def camps():
    codebook, annotations = load("HS-Brexit")
    reports = reports_on(estimate(codebook.encode(annotations.lazy()), codebook.content), codebook)
    shown = reports.select("annotator_id", "camp", "verdict", pl.col("spam_probability").round(3))
    print_table(shown.columns, shown.rows())


if __name__ == "__main__":
    camps()
    planted(with_peers="--no-peers" not in sys.argv)
