"""From the stored tables to a panel."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Integers, Votes
from annomap_assets.judging.panel import MISSING, Panel
from annomap_assets.store.sql import Source, run_sql


def without(annotators: pl.DataFrame, sources: Mapping[str, Source]) -> Mapping[str, Source]:
    """The tables as they would be without these annotators' votes."""
    if annotators.is_empty():
        return sources
    votes = {"annotations": run_sql("judging/kept_votes", {**sources, "left_out_annotators": annotators})}
    return {**sources, **votes, "majority_labels": run_sql("agreement/majority_labels", votes)}


def load_panel(sources: Mapping[str, Source], classes: pl.DataFrame) -> Panel:
    items, coders = run_sql("judging/judged_items", sources), run_sql("judging/judged_coders", sources)
    sources = {**sources, "judged_items": items, "judged_coders": coders}
    votes = run_sql("judging/judged_votes", sources).sort("item", "coder")
    item, coder, said = (_ints(votes[name]) for name in ("item", "coder", "said"))
    machines = {}
    for (name,), labels in run_sql("judging/judged_machine_labels", sources).group_by("labeller"):
        machines[str(name)] = np.full(items.height, MISSING)
        machines[str(name)][_ints(labels["item"])] = _ints(labels["said"])
    return Panel(
        item_ids=items["item_id"],
        classes=classes.sort("position")["label"].to_list(),
        coders=coders["annotator_id"].to_list(),
        machines=dict(sorted(machines.items())),
        gold=_ints(items["gold"]),
        corrected=_ints(items["corrected"]),
        is_adjudicated=items["adjudicated"].count() > 0,
        votes=Votes(item, coder, said, items.height, coders.height, classes.height),
        vote_gold=_ints(votes["gold"]),
    )


def _ints(column: pl.Series) -> Integers:
    return column.cast(pl.Int64).to_numpy()
