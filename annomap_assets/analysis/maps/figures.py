"""The numbers behind the figures of Anand et al. 2024, for a model and for each of its controls."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Array, Bootstrap, Row, interval, point
from annomap_assets.analysis.maps.correlations import Variable, controls_of, pearson
from annomap_assets.analysis.maps.ranks import mann_whitney

STAR_LEVELS = (0.05, 0.01, 0.001, 0.0001)

Groups = dict[str, Array]  # A mask of the rows for each box.
ByControl = dict[str | None, Array]  # The model itself is under None.


def suspect(confidence: str) -> pl.Expr:
    """The rules of Tables 4 and 6, for rows of sql/paper/compared_votes.sql."""
    minority, single_gt, vote = ~pl.col("is_majority"), pl.col("single_gt_confidence"), pl.col(confidence)
    return (
        pl.when(minority, single_gt < 0.5, vote > 0.9)
        .then(pl.lit("majority_label"))
        .when(minority, single_gt > 0.5, vote < 0.1)
        .then(pl.lit("minority_vote"))
    )


@dataclass
class Figures:
    """Collects the rows of four tables, a model at a time."""

    boxes: list[Row] = field(default_factory=list)
    tests: list[Row] = field(default_factory=list)
    labels_learnt: list[Row] = field(default_factory=list)
    findings: list[Row] = field(default_factory=list)

    def add_single_gt(self, model: str, rows: pl.DataFrame) -> None:
        self._by_agreement({"model": model}, Bootstrap(rows["unit"].to_numpy()), rows, "figure_2", "table_2")

    def add_multi_gt(self, model: str, rows: pl.DataFrame) -> None:
        boot = Bootstrap(rows["unit"].to_numpy())
        self._by_agreement({"model": model}, boot, rows, "figure_6", "table_3")
        self._by_side({"model": model}, boot, rows, "figure_3", leader="majority")

    def add_labels_learnt(self, model: str, items: pl.DataFrame) -> None:
        if items.is_empty():
            return
        boot = Bootstrap(items["unit"].to_numpy())
        counts = {control: column.to_numpy() for control, column in _sources(items, "labels").items()}
        most = max(2, *(int(learnt.max()) for learnt in counts.values()))
        self.labels_learnt += [
            {"model": model, "control": control, "labels": labels, "items": int((learnt == labels).sum())}
            | interval(boot.mean(learnt == labels), "item_share")
            for control, learnt in counts.items()
            for labels in range(most + 1)
        ]
        self._finding({"model": model}, "figure_5", {key: boot.mean(n > 1) for key, n in counts.items()})

    def add_pair(self, model: str, single_gt_model: str, votes: pl.DataFrame) -> None:
        key: Row = {"model": model, "single_gt_model": single_gt_model}
        hard = votes.filter(pl.col("single_gt_confidence") < 0.5)
        self._by_side(key, Bootstrap(hard["unit"].to_numpy()), hard, "figure_4", leader="minority")
        minority = votes.filter(~pl.col("is_majority"))
        boot = Bootstrap(minority["unit"].to_numpy())
        for finding, kind in (("table_4", "majority_label"), ("table_6", "minority_vote")):
            shares = {
                control: boot.mean(minority.select(suspect(column.name).eq_missing(kind)).to_numpy()[:, 0])
                for control, column in _sources(minority, "confidence").items()
            }
            self._finding(key, finding, shares)

    def _by_agreement(self, key: Row, boot: Bootstrap, rows: pl.DataFrame, figure: str, table: str) -> None:
        agreement = Variable(boot, rows["agreement"])
        levels = np.digitize(agreement.values, [0.6, 0.8], right=True)
        groups = {name: levels == level for level, name in enumerate(("0.6", "0.8", "1.0"))}
        sources = _sources(rows, "confidence")
        for control, column in sources.items():
            self._panel({**key, "figure": figure, "control": control}, boot, column.to_numpy(), groups)
        correlations = {name: pearson(Variable(boot, x), agreement) for name, x in sources.items()}
        self._finding(key, table, correlations)

    def _by_side(self, key: Row, boot: Bootstrap, rows: pl.DataFrame, figure: str, leader: str) -> None:
        sides = {"majority": rows["is_majority"], "minority": ~rows["is_majority"]}
        groups = {name: side.fill_null(False).to_numpy() for name, side in sides.items()}
        gaps: ByControl = {}
        for control, column in _sources(rows, "confidence").items():
            values = column.to_numpy()
            self._panel({**key, "figure": figure, "control": control}, boot, values, groups)
            majority, minority = (boot.mean(values[where], where) for where in groups.values())
            gaps[control] = majority - minority if leader == "majority" else minority - majority
        self._finding(key, figure, gaps)

    def _panel(self, key: Row, boot: Bootstrap, values: Array, groups: Groups) -> None:
        filled = {name: where for name, where in groups.items() if where.any()}
        for name, where in filled.items():
            mean = interval(boot.mean(values[where], where), "confidence")
            self.boxes.append({**key, "group_name": name, **mean, **_box(values[where])})
        for first, second in combinations(filled, 2):
            u, p_value, effect = mann_whitney(boot, values, filled[first], filled[second])
            stars = "*" * sum(p_value <= level for level in STAR_LEVELS) or "ns"
            test = {"u": u, "p_value": p_value, "stars": stars, **interval(effect, "effect_size")}
            self.tests.append({**key, "group_name": first, "other_group_name": second, **test})

    def _finding(self, key: Row, finding: str, estimates: ByControl) -> None:
        own = estimates.pop(None)
        if point(own) is None:
            return
        row = {**key, "finding": finding, **interval(own)}
        self.findings += [
            {**row, "control": control, "control_value": point(other)}
            | interval(own - other, "difference", prefix="difference_")
            for control, other in estimates.items()
        ] or [row]


def _sources(rows: pl.DataFrame, measure: str) -> dict[str | None, pl.Series]:
    return dict([(None, rows[measure]), *controls_of(rows, measure).items()])


def _box(values: Array) -> Row:
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    reach = 1.5 * (q3 - q1)
    inside = values[(values >= q1 - reach) & (values <= q3 + reach)]
    whiskers = {"whisker_low": float(inside.min()), "whisker_high": float(inside.max())}
    return {"n": len(values), "q1": q1, "median": median, "q3": q3, **whiskers}
