"""The final labels and the verdicts against experts' labels, beside crowd-kit and cleanlab.

python -m annomap_tests.benchmarks.truth [--no-peers]

The twelve sets are read from $ANNOMAP_CORPORA, and go through the pipeline's own steps.
"""

import os
import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from crowdkit.aggregation import GLAD, MACE, DawidSkene
from sklearn.metrics import average_precision_score

from annomap_assets.analysis.codebook import codebook_of
from annomap_assets.analysis.truth.answers import corrected, possible_labels
from annomap_assets.library.building import select_tasks
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener, build_in_turn
from annomap_assets.store.files import Store
from annomap_assets.store.tables.truth import FINAL_LABELS
from annomap_tests.analysis.consensus.crowds import crowd
from annomap_tests.benchmarks.consensus_peers import crowdlab, fit_crowd_kit, print_table

# Accuracy as Li, Rubinstein and Cohn (2019) publish it.
EBCC = {
    "cf": 0.883, "cf_amt": 0.857, "music": 0.787, "zen_all": 0.862, "zen_in": 0.781,
    "zen_us": 0.912, "bird": 0.861, "rte": 0.931, "trec": 0.704, "face": 0.635,
}  # fmt: skip
SCALES = ("web", "valence5")
COLUMNS = 'item = "item"\nannotator = "annotator"\nlabel = "label"'
# Items, annotators and votes per item.
DESIGNS = [(100, 3, 3), (1000, 300, 3), (1000, 30, 5), (300, 20, 15)]


def run_pipeline(settings):
    """The tables behind the review queue, for the settings of one dataset."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "annomap.toml").write_text(f'[analysis]\nencoder = "none"\n[datasets.set]\n{settings}')
        project = Project.load(Path(folder))
        build_in_turn(project, select_tasks(project, tables=[FINAL_LABELS]), Listener())
        files = Store(project.folder).catalog().files.values()
        return {file.table.name: pl.read_parquet(file.path) for file in files}


def score(votes, truth, probabilities):
    """Accuracy (a tie shared out), Brier score, confidence less accuracy, and precision for wrong votes."""
    known = truth >= 0
    chances, answers = probabilities[known], truth[known]
    candidates = np.where(possible_labels(votes)[known], chances, -1)
    is_top = candidates >= candidates.max(axis=1, keepdims=True) - 1e-12
    accuracy = (is_top[np.arange(len(answers)), answers] / is_top.sum(axis=1)).mean()
    brier = ((chances - np.eye(chances.shape[1])[answers]) ** 2).sum(axis=1).mean()
    votes = votes.where(known[votes.item])
    is_wrong, doubt = votes.label != truth[votes.item], 1 - probabilities[votes.item, votes.label]
    return accuracy, brier, candidates.max(axis=1).mean() - accuracy, average_precision_score(is_wrong, doubt)


class TruthSet:
    def __init__(self, name, has_order=False):
        folder = (
            Path(os.environ["ANNOMAP_CORPORA"]).resolve()
            / ("truth_scales" if name in SCALES else "truth")
            / name
        )
        columns = COLUMNS + '\norder = ["0", "1", "2", "3", "4"]' * has_order
        self.tables = tables = run_pipeline(f'files = "{folder}/votes.csv"\n{columns}')
        self.codebook = codebook = codebook_of(
            tables["annotations"].lazy(), tables["items"], tables["classes"]
        )
        self.votes = codebook.encode(tables["annotations"].lazy())
        self.answers = pl.read_csv(folder / "truth.csv", infer_schema=False).rename({"item": "item_id"})
        self.truth = codebook.label_of_each_item(self.answers.rename({"truth": "label"}))

    def matrix(self, table, column="probability"):
        return self.codebook.by_item_and_class(self.tables[table].lazy(), column)

    def score(self, probabilities):
        return score(self.votes, self.truth, probabilities)

    def methods(self, with_peers):
        shares = self.votes.counts() / self.votes.per_item[:, None]
        found = {"Majority": shares}
        if with_peers:
            found |= {
                model.__name__: fit_crowd_kit(model(), self.votes) for model in (DawidSkene, GLAD, MACE)
            }
            # With no texts there is no classifier, so CROWDLAB is given the vote's shares in its place.
            found["CROWDLAB"] = crowdlab(self.votes, shares)
        return found | {"annomap": self.matrix("inferred_labels")}


def through_the_steps(votes, truth):
    """The final labels' accuracy, and their confidence less it."""
    with tempfile.TemporaryDirectory() as folder:
        rows = pl.DataFrame({"item": votes.item, "annotator": votes.annotator, "label": votes.label})
        rows.write_csv(path := Path(folder, "votes.csv"))
        order = [str(each) for each in range(votes.n_classes)]
        settings = f'files = "{path}"\n{COLUMNS}' + f"\norder = {order}" * votes.is_ordinal
        finals = run_pipeline(settings)["final_labels"]
    accuracy = np.mean(finals["label"].cast(int).to_numpy() == truth[finals["item_id"].cast(int)])
    return accuracy, finals["probability"].mean() - accuracy


def synthetic():
    rows = []
    for kind in ("equal", "skill", "spam", "shared", "one-sided", "ordinal"):
        gains, gaps, by_order = [], [], []
        for seed, ((items, people, per_item), classes, is_skewed) in enumerate(
            product(DESIGNS, (3, 5, 9) if kind == "ordinal" else (2, 5, 20), (False, True))
        ):
            votes, truth = crowd(kind, items, people, classes, per_item, is_skewed, seed)
            ours, gap = through_the_steps(votes, truth)
            gains.append(ours - score(votes, truth, votes.counts())[0])
            gaps.append(gap)
            if kind == "ordinal":
                plain = replace(votes, is_ordinal=False)
                by_order.append(ours - through_the_steps(plain, truth)[0])
        rows.append([kind, _ranged(gains), _ranged(gaps)])
    rows.append(["ordinal, against the same votes without their order", _ranged(by_order), ""])
    print_table(
        ["Synthetic crowds, 24 designs each", "Accuracy less the majority's", "Confidence less accuracy"],
        rows,
    )


def with_trusted(named):
    """A random hundred of the experts' labels, or half of a small set's, are given, and the rest are scored."""
    rows = []
    for name, data in named.items():
        before, known, gains = data.matrix("inferred_labels"), np.flatnonzero(data.truth >= 0), []
        for seed in range(10):
            given = np.random.default_rng(seed).choice(known, min(100, len(known) // 2), replace=False)
            is_given = np.isin(np.arange(len(before)), given)
            after, rest = (
                corrected(before, data.votes, np.where(is_given, data.truth, -1)),
                np.where(is_given, -1, data.truth),
            )
            gains.append(score(data.votes, rest, after)[0] - score(data.votes, rest, before)[0])
        rows.append([name, _ranged(gains)])
    print_table(["With trusted labels, ten draws", "Change in accuracy on the rest"], rows)


def _ranged(values):
    return f"{np.mean(values):+.3f} ({min(values):+.3f} to {max(values):+.3f})"


def verdicts(sets):
    queues = (each.tables["review_queue"].join(each.answers, on="item_id") for each in sets)
    is_overturned = pl.col("label") != pl.col("truth")
    by_set = pl.concat(
        queue.group_by("verdict").agg(items=pl.len(), wrong=is_overturned.sum()) for queue in queues
    )
    share = (pl.col("wrong") / pl.col("items")).filter(pl.col("items") >= 20)
    rows = (
        by_set.group_by("verdict")
        .agg(pl.sum("items", "wrong"), low=share.min(), high=share.max())
        .sort("verdict")
    )
    print_table(
        ["Verdict", "Items", "Overturned", "Range over the sets with 20 such items"],
        [
            [name, items, f"{wrong / items:.1%}", f"{low:.0%} to {high:.0%}"]
            for name, items, wrong, low, high in rows.rows()
        ],
    )


def varierr():
    """Each label of each item is a yes-or-no question. An error is a label that someone gave, and nobody upheld."""
    folder = Path(os.environ["ANNOMAP_CORPORA"]).resolve() / "varierr"
    errors, found = pl.read_csv(folder / "errors.csv").rename({"item": "item_id"}), []
    columns = 'item = "item"\nannotator = "annotator"\nlabel = "labels"\ntext = ["premise", "hypothesis"]'
    for (label,), given in errors.group_by("label"):
        tables = run_pipeline(f'files = "{folder}/votes.csv"\n{columns}\npresent = "{label}"')
        votes = tables["annotations"].filter(label="present").group_by("item_id").len("votes")
        doubts = tables["inferred_labels"].filter(label="absent").select("item_id", "probability")
        verdict = tables["review_queue"].select("item_id", "verdict")
        found.append(given.join(doubts, on="item_id").join(votes, on="item_id").join(verdict, on="item_id"))
    rows = pl.concat(found)
    scores = {"Counting votes": -rows["votes"].cast(int), "annomap": rows["probability"]}
    print_table(
        [f"VariErr: {rows['is_error'].sum()} errors in {rows.height} labels", "Average precision"],
        [[name, f"{average_precision_score(rows['is_error'], score):.3f}"] for name, score in scores.items()],
    )
    print_table(["Verdict", "Errors"], rows.filter(is_error=1)["verdict"].value_counts(sort=True).rows())


def main(with_peers):
    named = {name: TruthSet(name) for name in (*EBCC, *SCALES)}
    sets = list(named.values())
    named |= {f"{name}, ordered": TruthSet(name, has_order=True) for name in SCALES}
    found = [
        {name: each.score(result) for name, result in each.methods(with_peers).items()}
        for each in named.values()
    ]
    scores = {name: np.array([each[name] for each in found]) for name in found[0]}
    rows = {name: values[:, 0] for name, values in scores.items()}
    rows["annomap: confidence less accuracy"] = scores["annomap"][:, 2]
    print_table(
        ["Accuracy", *named, "Mean of the ten"],
        [[name, *(f"{each:.3f}" for each in (*values, values[:10].mean()))] for name, values in rows.items()],
    )
    print_table(
        [
            "The twelve sets",
            "Mean Brier score",
            "Median miss of confidence",
            "Mean precision for wrong votes",
        ],
        [
            [name, *(f"{each:.3f}" for each in (brier.mean(), np.median(abs(gap)), precision.mean()))]
            for name, (_, brier, gap, precision) in ((name, values[:12].T) for name, values in scores.items())
        ],
    )
    with_trusted(named)
    synthetic()
    verdicts(sets)
    varierr()


if __name__ == "__main__":
    main(with_peers="--no-peers" not in sys.argv)
