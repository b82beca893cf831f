"""Which items an audit asks about.

Each item is put in a stratum and given a random place in it, once. The sample is the first places
of every stratum, so it can grow, and stays random however the labels change afterwards.
"""

import hashlib

import numpy as np
import polars as pl

from annomap_assets.analysis.votes import Floats, Integers
from annomap_assets.judging.audit import AuditSample
from annomap_assets.judging.panel import MISSING, Panel

# However small the share, a stratum gives this many items, or all that it has.
FEWEST_DRAWN = 10

DESIGN = pl.Schema(
    {
        "item_id": pl.String,
        "wave": pl.Int64,  # Items that came after a draw join in a later wave, with strata of their own.
        "stratum": pl.String,
        "stratum_label": pl.String,
        "is_agreement": pl.Boolean,
        "place": pl.Int64,
        "audit_row": pl.String,  # Null unless drawn.
        "sheet_order": pl.Float64,
    }
)


def stratify(panel: Panel, design: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The design, with the machine-labelled items that it does not hold yet."""
    wave = design.select(pl.col("wave").max().fill_null(0)).item() + 1
    labels = np.stack(list(panel.machines.values()))
    is_tie = panel.gold == MISSING
    is_agreement = ((labels == panel.gold) | (labels == MISSING)).all(axis=0) & ~is_tie
    label = np.where(is_tie, labels.max(axis=0), panel.gold).clip(0)
    kind = pl.when("is_agreement").then(pl.lit("agreement")).when("is_tie").then(pl.lit("tie"))
    suffix = f" (wave {wave})" if wave > 1 else ""
    items = pl.DataFrame(
        {
            "item_id": panel.item_ids,
            "is_tie": is_tie,
            "is_agreement": is_agreement,
            "stratum_label": pl.Series(panel.classes).gather(label),
            "lot": np.random.default_rng([seed, wave]).random(len(label)),
        }
    )
    added = (
        items.filter((labels != MISSING).any(axis=0))
        .join(design, on="item_id", how="anti", maintain_order="left")
        .with_columns(
            stratum=kind.otherwise(pl.lit("disagreement")) + suffix + ": " + pl.col("stratum_label")
        )
        .with_columns(wave=wave, place=pl.col("lot").rank("ordinal").over("stratum") - 1)
        .with_columns(audit_row=None, sheet_order=None)
    )
    return pl.concat([design, added.select(DESIGN.names()).cast(DESIGN)])


def sample_sizes(sizes: Floats, shares: Floats) -> Floats:
    # Rounded first, or a tenth of 110 would be 12.
    return np.clip(np.ceil(np.round(sizes * shares, 6)), np.minimum(sizes, FEWEST_DRAWN), sizes)


def draw(design: pl.DataFrame, agreements: float, disagreements: float, seed: int) -> pl.DataFrame:
    """The design with these shares drawn. What was drawn before stays drawn."""
    sizes = design.select(pl.len().over("stratum")).to_series().to_numpy().astype(np.float64)
    wanted = sample_sizes(sizes, np.where(design["is_agreement"], agreements, disagreements))
    place = design["place"].to_numpy()
    fresh = np.flatnonzero((place < wanted) & design["audit_row"].is_null().to_numpy())
    # Strata are spread evenly down the sheet, one of each at the top, so the rows down to any
    # point are a sample of them all. The jitter leaves no pattern for the adjudicator to see.
    jitter = np.random.default_rng(seed).random(len(fresh))
    order = np.where(place[fresh], place[fresh] / wanted[fresh] + 0.05 * jitter, -jitter)
    names = [_row_name(item_id) for item_id in design["item_id"].gather(fresh)]
    return design.with_columns(
        design["audit_row"].scatter(fresh, pl.Series(names, dtype=pl.String)),
        design["sheet_order"].scatter(fresh, order),
    )


def _row_name(item_id: str) -> str:
    """A spreadsheet turns ids such as 007 and 1-2 into numbers and dates, but leaves this alone."""
    return "row-" + hashlib.sha256(item_id.encode()).hexdigest()[:12]


def sample_of(panel: Panel, frame: pl.DataFrame) -> AuditSample | str:
    """The rows of audit_items.sql as positions in the panel, or why they cannot be used."""
    frame = frame.filter(pl.col("item_id").is_in(panel.item_ids.implode()))
    if frame.is_empty():
        return "No audit has been drawn. Start one with `annomap audit plan`."
    if gone := sorted(set(frame["label"].drop_nulls()) - set(panel.classes)):
        return (
            f'The audit has the answer "{gone[0]}", which is no longer a class. Put the present '
            "classes in its sheet, and import that again."
        )
    frame = frame.with_columns(number=pl.col("stratum").rank("dense") - 1)
    by_item = panel.item_ids.to_frame("item_id").join(frame, on="item_id", how="left", maintain_order="left")
    strata = frame.unique("number").sort("number")

    def positions(labels: pl.Series, otherwise: int) -> Integers:
        codes = labels.cast(pl.Enum(panel.classes), strict=False).to_physical()
        return codes.cast(pl.Int64).fill_null(otherwise).to_numpy()

    return AuditSample(
        stratum=by_item["number"].cast(pl.Int64).fill_null(MISSING).to_numpy(),
        truth=positions(by_item["label"], MISSING),
        stratum_gold=positions(strata["stratum_label"], 0),
        drawn=frame["audit_row"].count(),
    )
