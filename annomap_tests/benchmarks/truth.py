"""The inferred labels and the verdicts against experts' labels, beside crowd-kit and cleanlab.

python -m annomap_tests.benchmarks.truth [--no-peers]

The ten sets are read from $ANNOMAP_CORPORA/truth, and go through the pipeline's own steps.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from crowdkit.aggregation import GLAD, MACE, DawidSkene
from sklearn.metrics import average_precision_score

from annomap_assets.analysis.codebook import codebook_of
from annomap_assets.analysis.truth.inference import Observations, TruthModel
from annomap_assets.analysis.truth.subtypes import SubtypeModel
from annomap_assets.engine.execution import execute
from annomap_assets.project.folder import Project
from annomap_assets.steps import pipeline
from annomap_assets.steps.truth import review_queue
from annomap_tests.benchmarks.consensus_peers import crowdlab, fit_crowd_kit, print_table

# Accuracy as Li, Rubinstein and Cohn (2019) publish it.
EBCC = {
    "cf": 0.883, "cf_amt": 0.857, "music": 0.787, "zen_all": 0.862, "zen_in": 0.781,
    "zen_us": 0.912, "bird": 0.861, "rte": 0.931, "trec": 0.704, "face": 0.635,
}  # fmt: skip
LATENT_MODELS = [SubtypeModel(*each) for each in product((3, 6, 10), (2, 4, 8))]
CONFIDENCES = (0.35, 0.5, 0.65, 0.8)


def run_pipeline(settings):
    """The tables behind the review queue, for the settings of one dataset."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "annomap.toml").write_text(f'[analysis]\nencoder = "none"\n[datasets.set]\n{settings}')
        project, needed = Project.load(Path(folder)), pipeline().with_needs([review_queue])
        tasks = [task for task in pipeline().tasks(project) if task.step in needed]
        outcomes = [execute(project, task, lambda _: None, lambda *_: None) for task in tasks]
        return {file.table.name: pl.read_parquet(file.path) for each in outcomes for file in each.files}


class TruthSet:
    def __init__(self, name):
        folder = Path(os.environ["ANNOMAP_CORPORA"]).resolve() / "truth" / name
        columns = 'item = "item"\nannotator = "annotator"\nlabel = "label"'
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
        """Accuracy (a tie shared out), Brier score, confidence less accuracy, and precision for wrong votes."""
        known, votes = self.truth >= 0, self.votes.where(self.truth[self.votes.item] >= 0)
        chances, truth = probabilities[known], self.truth[known]
        is_top = chances >= chances.max(axis=1, keepdims=True) - 1e-9
        accuracy = (is_top[np.arange(len(truth)), truth] / is_top.sum(axis=1)).mean()
        brier = ((chances - np.eye(chances.shape[1])[truth]) ** 2).sum(axis=1).mean()
        is_wrong, doubt = votes.label != self.truth[votes.item], 1 - probabilities[votes.item, votes.label]
        return (
            accuracy,
            brier,
            chances.max(axis=1).mean() - accuracy,
            average_precision_score(is_wrong, doubt),
        )

    def methods(self, with_peers):
        shares = self.votes.counts() / self.votes.per_item[:, None]
        found = {"Majority": shares}
        if with_peers:
            found |= {
                model.__name__: fit_crowd_kit(model(), self.votes) for model in (DawidSkene, GLAD, MACE)
            }
            # With no texts there is no classifier, so CROWDLAB is given the vote's shares in its place.
            found["CROWDLAB"] = crowdlab(self.votes, shares)
        return found | {
            "annomap: consensus": self.matrix("consensus"),
            "annomap": self.matrix("inferred_labels"),
        }

    def grid(self):
        """The scores under every choice of the constants."""
        choice = self.matrix("consensus", "probability_wins")
        seen = Observations(self.votes, choice, np.ones_like(choice))
        latents = [model.predict(self.votes, choice, seen.evidence) for model in LATENT_MODELS]
        return [
            self.score(TruthModel(confidence=confidence).pool(seen, latent))
            for latent, confidence in product(latents, CONFIDENCES)
        ]


def leaving_one_out(sets):
    """Each set's scores under the constants with the best Brier score on the other nine."""
    grid = np.array([each.grid() for each in sets])  # set, constants, metric
    means = grid[..., 0].mean(axis=0)
    print(
        f"Mean accuracy over all {len(means)} choices of constants: {means.min():.3f} to {means.max():.3f}\n"
    )
    return [own[np.delete(grid, at, axis=0)[..., 1].mean(axis=0).argmin()] for at, own in enumerate(grid)]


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
    sets = [TruthSet(name) for name in EBCC]
    found = [{name: each.score(result) for name, result in each.methods(with_peers).items()} for each in sets]
    scores = {name: np.array([each[name] for each in found]) for name in found[0]}
    scores["annomap, constants chosen without the set"] = np.array(leaving_one_out(sets))
    accuracies = {"EBCC, as published": np.array(list(EBCC.values()))} | {
        k: v[:, 0] for k, v in scores.items()
    }
    print_table(
        ["Accuracy", *EBCC, "Mean"],
        [
            [name, *(f"{each:.3f}" for each in (*values, values.mean()))]
            for name, values in accuracies.items()
        ],
    )
    print_table(
        ["Mean", "Brier score", "Confidence less accuracy", "Average precision for wrong votes"],
        [[name, *(f"{each:.3f}" for each in values.mean(axis=0)[1:])] for name, values in scores.items()],
    )
    verdicts(sets)
    varierr()


if __name__ == "__main__":
    main(with_peers="--no-peers" not in sys.argv)
