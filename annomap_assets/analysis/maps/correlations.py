"""Pearson's and Spearman's correlations, with intervals that resample items."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import betainc

from annomap_assets.analysis.bootstrap import UNDEFINED, Array, Bootstrap, Row, interval, point, ratio
from annomap_assets.analysis.maps.ranks import Ranking, rank_covariance
from annomap_assets.store.tables.maps import CONTROLS

MIN_UNITS = 3


class Variable:
    """A column, with what several correlations would each compute from it."""

    def __init__(self, boot: Bootstrap, column: pl.Series) -> None:
        self.boot, self.name, self.values = boot, column.name, column.to_numpy()
        self.is_constant = column.min() == column.max()

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.values)

    @cached_property
    def rank_variance(self) -> Array:
        return rank_covariance(self.boot, self.ranking, self.ranking)


def why_undefined(x: Variable, y: Variable) -> str | None:
    if x.boot.units < MIN_UNITS:
        return f"Fewer than {MIN_UNITS} items or annotators have both measures. One vote gives no agreement."
    constant = [variable.name for variable in (x, y) if variable.is_constant]
    return f"Every row has the same {constant[0]}." if constant else None


def pearson(x: Variable, y: Variable) -> Array:
    if why_undefined(x, y):
        return UNDEFINED
    mean = x.boot.mean
    u, v = x.values - x.values.mean(), y.values - y.values.mean()
    mean_u, mean_v = mean(u), mean(v)
    return _normalised(mean(u * v) - mean_u * mean_v, mean(u * u) - mean_u**2, mean(v * v) - mean_v**2)


def spearman(x: Variable, y: Variable) -> Array:
    if why_undefined(x, y):
        return UNDEFINED
    return _normalised(rank_covariance(x.boot, x.ranking, y.ranking), x.rank_variance, y.rank_variance)


def _normalised(covariance: Array, x_variance: Array, y_variance: Array) -> Array:
    # A resample in which a variable is constant leaves rounding error, not a variance.
    x_variance, y_variance = (each * (each > 1e-12 * each[0]) for each in (x_variance, y_variance))
    return np.asarray(np.clip(ratio(covariance, np.sqrt(x_variance * y_variance)), -1, 1))


def controls_of(rows: pl.DataFrame, measure: str) -> dict[str, pl.Series]:
    """The controls that were run, and their columns for this measure."""
    columns = {control: f"{measure}_{control}" for control in CONTROLS}
    return {control: rows[name] for control, name in columns.items() if name in rows and rows[name].count()}


def with_agreement(rows: pl.DataFrame) -> list[Row]:
    """Each measure of a map against each measure of its items' agreement."""
    against = ["agreement", "entropy", *(["silhouette"] if rows["silhouette"].count() else [])]
    boot = Bootstrap(rows["unit"].to_numpy())
    targets = [Variable(boot, rows[name]) for name in against]
    return [row for measure in ("confidence", "variability") for row in _report(rows, measure, targets)]


def with_votes(annotators: pl.DataFrame) -> list[Row]:
    """Whether annotators who gave more votes are learnt better."""
    found: list[Row] = []
    for measure in ("confidence", "minority_confidence") if len(annotators) else ():
        rows = annotators.drop_nulls(measure).sort("annotator_id")
        votes = Variable(Bootstrap(np.arange(len(rows))), rows["votes"])
        found += [{**row, "measure": f"annotator_{measure}"} for row in _report(rows, measure, [votes])]
    return found


def between_seeds(rows: pl.DataFrame) -> Iterator[Row]:
    boot = Bootstrap(rows["unit"].to_numpy())
    for measure in ("confidence", "variability"):
        main, repeat = rows[measure], rows[f"repeat_{measure}"]
        x, y = Variable(boot, main), Variable(boot, repeat)
        yield {
            "measure": measure,
            **interval(spearman(x, y), "r"),
            "mean_difference": (main - repeat).abs().mean(),
            "n": len(rows),
            "reason": why_undefined(x, y),
        }


def _report(rows: pl.DataFrame, measure: str, targets: list[Variable]) -> Iterator[Row]:
    boot = targets[0].boot
    x = Variable(boot, rows[measure])
    controls = {name: Variable(boot, column) for name, column in controls_of(rows, measure).items()}
    for y in targets:
        for method in (pearson, spearman):
            r = method(x, y)
            yield {
                "method": method.__name__,
                "measure": measure,
                "against": y.name,
                **interval(r, "r"),
                "p_value": _p_value(point(r), boot.units),
                "n": len(rows),
                **{f"r_{name}": point(method(control, y)) for name, control in controls.items()},
                "reason": why_undefined(x, y),
            }


def _p_value(r: float | None, units: int) -> float | None:
    """The usual test, with a degree of freedom for each item: its votes are not independent."""
    if r is None:
        return None
    return min(1.0, float(2 * betainc(units / 2 - 1, units / 2 - 1, (1 - abs(r)) / 2)))
