"""The data behind the interactive map: columns of whole numbers that point into lists of names."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from annomap_assets.report.charts import points, style
from annomap_assets.report.view import View
from annomap_assets.report.wording import percent
from annomap_assets.store.schema import Table
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.studies import RATINGS
from annomap_assets.store.tables.votes import ANNOTATIONS, MACHINE_LABELS

DENSITY_CELLS = 60


def explorer_data(view: View) -> dict[str, Any]:
    votes, machine_votes = _on_shown_items(view, ANNOTATIONS), _on_shown_items(view, MACHINE_LABELS)
    labels, is_interval = view.stored.labels, view.stored.kind == "interval"
    if is_interval:
        votes, machine_votes = _exact(view, "vote", "annotator_id"), _exact(view, "machine", "labeller")
        numbers = pl.concat([votes["label"], machine_votes["label"], view.items["label"]])
        labels = sorted({*labels, *numbers.drop_nulls()}, key=float)
    are_known, voters = view.stored.kind != "count", votes["annotator_id"].unique().sort()
    names = {each: view.privacy.name(each) if are_known else "" for each in voters}
    # By the name shown, since the order of the real ids would help to guess them.
    annotators = sorted(names, key=names.__getitem__)
    lists = {
        "labels": labels,
        "verdicts": list(style.VERDICT_COLOURS),
        "topics": view.items["topic"].drop_nulls().unique().sort().to_list(),
        "reasons": view.items["reason"].drop_nulls().unique().sort().to_list(),
        "labellers": machine_votes["labeller"].unique().sort().to_list(),
    }
    label, annotator = _place("label", lists["labels"]), _place("annotator_id", annotators)
    return {
        **lists,
        "annotators": [names[each] for each in annotators],
        "colours": {
            "verdicts": list(style.VERDICT_COLOURS.values()),
            "ramp": style.RAMP,
            "series": style.SERIES,
        },
        "isInterval": is_interval,
        "hardBelow": points.HARD_BELOW,
        "items": _items(view.items, lists),
        "votes": _columns(votes, who=annotator, label=label),
        "machineVotes": _columns(machine_votes, who=_place("labeller", lists["labellers"]), label=label),
        "models": [_model(view, model, annotator, label) for model in view.stored.models],
    }


def _on_shown_items(view: View, table: Table) -> pl.DataFrame:
    shown = view.items.lazy().select("item_id", "item")
    return view.stored.scan(table).join(shown, on="item_id").collect(engine="streaming")


def _exact(view: View, role: str, who: str) -> pl.DataFrame:
    rows = _on_shown_items(view, RATINGS).filter(role=role).rename({"rater": who})
    return rows.with_columns(label=pl.col("value").cast(pl.String).str.strip_suffix(".0"))


def _place(column: str, names: list[str]) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(names)).to_physical()


def _items(items: pl.DataFrame, lists: Mapping[str, list[str]]) -> dict[str, list[Any]]:
    return items.select(
        "name",
        "number",
        "text",
        topic=_place("topic", lists["topics"]),
        isHeldOut=pl.col("is_held_out").cast(pl.Int8),
        label=_place("label", lists["labels"]),
        agreement=(1000 * pl.col("agreement")).round().cast(pl.Int32),
        wrong=pl.Series([None if each is None else percent(each) for each in items["probability_error"]]),
        verdict=_place("verdict", lists["verdicts"]),
        reason=_place("reason", lists["reasons"]),
    ).to_dict(as_series=False)


def _columns(rows: pl.DataFrame, *kept: str, who: pl.Expr, label: pl.Expr) -> dict[str, list[Any]]:
    """Sorted by item, so that the page finds an item's rows by bisection."""
    return rows.select("item", *kept, who=who, label=label).sort("item", "who").to_dict(as_series=False)


def _model(view: View, model: str, annotator: pl.Expr, label: pl.Expr) -> dict[str, Any]:
    extent = view.extents[model]
    sources = view.stored.source.sources() | {"shown_items": view.items.select("item_id", "item")}
    dots = run_sql("report/dots", sources, model=model)
    density = None
    if view.is_sample:
        cells = view.stored.query("report/density", model=model, widest=extent["widest"], cells=DENSITY_CELLS)
        density = {"side": DENSITY_CELLS, "cells": cells.rows()}
    return {
        "name": model,
        "isMultiGt": view.stored.is_multi_gt[model],
        "total": extent["n"],
        "widest": extent["widest"],
        "ambiguousFrom": extent["ambiguous_from"],
        "density": density,
        "dots": _columns(dots, "confidence", "variability", "epochs", who=annotator, label=label),
    }
