"""A model's scores on the held-out items."""

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Array, Bootstrap, Row, interval, point, ratio
from annomap_assets.analysis.maps.correlations import controls_of


def held_out_scores(predictions: pl.DataFrame) -> list[Row]:
    """From one row per item and one per vote, with classes as their positions."""
    found: list[Row] = []
    for level in ("item", "vote"):
        rows = predictions.filter(is_vote=level == "vote")
        boot, actual = Bootstrap(rows["unit"].to_numpy()), rows["actual"].to_numpy()
        f1 = interval(weighted_f1(boot, actual, rows["predicted"].to_numpy()))
        for control, predicted in controls_of(rows, "predicted").items():
            f1[f"value_{control}"] = point(weighted_f1(boot, actual, predicted.to_numpy()))
        found.append({"level": level, "metric": "weighted_f1", "n": len(rows), **f1})
        if level == "item":
            loss = interval(boot.mean(rows["cross_entropy"].to_numpy()))
            found.append({"level": level, "metric": "cross_entropy", "n": len(rows), **loss})
    return found


def weighted_f1(boot: Bootstrap, actual: Array, predicted: Array) -> Array:
    classes, ones = int(max(actual.max(), predicted.max())) + 1, np.ones(len(actual))
    support = boot.totals(ones, actual, classes)  # (estimates, classes)
    hits = boot.totals(ones * (actual == predicted), actual, classes)
    f1 = ratio(2 * hits, support + boot.totals(ones, predicted, classes))
    return ratio(np.nansum(f1 * support, axis=1), support.sum(axis=1))
