"""Synthetic screening studies, drawn item by item, with every labeller's ability known."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Votes
from annomap_assets.judging.audit_design import DESIGN, draw, sample_of, stratify
from annomap_assets.judging.panel import MISSING, Panel
from annomap_assets.store.sql import run_sql


@dataclass(frozen=True)
class Study:
    """Two coders, a tie-breaker who sees only their disagreements, and a machine."""

    items: int = 2000
    shares: tuple[float, ...] = (0.2, 0.8)
    human: float = 0.8
    machine: float = 0.84
    misleading: float = 0.0

    def true_scores(self):
        """The machine's recall and precision for each class."""
        classes, shares = len(self.shares), np.array(self.shares)

        def confusion(right):
            return np.where(np.eye(classes), right, (1 - right) / (classes - 1))

        joint = shares[:, None] * (confusion(1 - self.misleading) @ confusion(self.machine))
        return {"recall": joint.diagonal() / shares, "precision": joint.diagonal() / joint.sum(axis=0)}

    def draw(self, rng):
        """The panel, and each item's true class."""
        classes = len(self.shares)
        truth = rng.choice(classes, self.items, p=self.shares)
        looks = answers(truth, 1 - self.misleading, classes, rng)
        first, second, third, fourth = (answers(looks, self.human, classes, rng) for _ in range(4))
        machine = answers(looks, self.machine, classes, rng)
        gold = np.where(first == second, first, third)
        corrected = np.where(gold == machine, MISSING, fourth)
        coders = [first, second, np.where(first == second, MISSING, third)]
        return panel_of(coders, {"llm": machine}, classes, gold, corrected), truth


def answers(truth, accuracy, classes, rng):
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def panel_of(coders, machines, classes=2, gold=None, corrected=None):
    """A panel from each coder's label for each item. The gold is adjudicated: by default, the first's."""
    votes = np.array(coders)
    item, coder = np.nonzero(votes.T != MISSING)
    gold = votes[0] if gold is None else gold
    return Panel(
        item_ids=pl.int_range(votes.shape[1], eager=True).cast(pl.String),
        classes=[f"class{position}" for position in range(classes)],
        coders=[f"coder{position}" for position in range(len(votes))],
        machines=machines,
        gold=gold,
        corrected=np.full(len(gold), MISSING) if corrected is None else corrected,
        is_adjudicated=True,
        votes=Votes(item, coder, votes[coder, item], votes.shape[1], len(votes), classes),
        vote_gold=gold[item],
    )


def audited(panel, truth, seed=0, agreements=0.1, disagreements=1.0, rows=None):
    """The audit that the product draws, with its first `rows` answered truthfully."""
    design = draw(stratify(panel, DESIGN.to_frame(), seed), agreements, disagreements, seed)
    is_answered = pl.col("sheet_order").rank("ordinal") <= (rows or design.height)
    true_labels = pl.Series(panel.classes).gather(truth[design["item_id"].cast(pl.Int64)])
    return sample_of(panel, design.with_columns(label=pl.when(is_answered).then(true_labels)))


def sources_of(votes, machines, references=()):
    """The stored tables, from rows of (item, who or kind, label)."""
    annotations = pl.DataFrame(votes, schema=["item_id", "annotator_id", "label"], orient="row")
    text = dict.fromkeys(["item_id", "kind", "label"], pl.String)
    sources = {
        "annotations": annotations,
        "machine_labels": pl.DataFrame(machines, schema=["item_id", "labeller", "label"], orient="row"),
        "reference_labels": pl.DataFrame(list(references), schema=text, orient="row"),
        "majority_labels": run_sql("agreement/majority_labels", {"annotations": annotations}),
    }
    labels = pl.concat(table["label"] for table in sources.values()).unique().sort()
    return {**sources, "classes": labels.to_frame().with_row_index("position").cast({"position": pl.Int32})}
