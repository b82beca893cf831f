"""Headline figures from one refresh to the next."""

from datetime import datetime

import polars as pl

_FIGURE = ("model", "metric", pl.col("value").round(9))  # Sums in parallel differ in their last digits.


def extended(history: pl.DataFrame, figures: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The history with these figures as a new refresh, unless the last one already has them all."""
    last = history.filter(pl.col("refresh") == pl.col("refresh").max())
    if set(figures.select(_FIGURE).rows()) <= set(last.select(_FIGURE).rows()):
        return history
    added = figures.with_columns(refresh=max(last["refresh"], default=0) + 1, refreshed_at=now)
    return pl.concat([history, added], how="diagonal_relaxed")


def agreement_drop(history: pl.DataFrame, tolerated: float, metric: str) -> str | None:
    """Compares with the last refresh of other votes, so that retraining a model does not clear the warning."""
    alphas = history.filter(metric=metric).sort("refresh")["value"].to_list()
    before = next((alpha for alpha in reversed(alphas) if alpha != alphas[-1]), None)
    if before is None or before - alphas[-1] <= tolerated:
        return None
    return (
        f"Krippendorff's alpha fell from {before:.3f} to {alphas[-1]:.3f}. "
        "See whether an annotator is to blame, and what changed in the files or the guidelines."
    )
