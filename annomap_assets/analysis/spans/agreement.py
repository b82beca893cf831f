"""Agreement on spans: F1 pooled over all pairs of annotators, and unitized alpha.

Krippendorff (2004), Measuring the Reliability of Qualitative Text Analysis Data.
"""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from annomap_assets.analysis.bootstrap import Array, Bootstrap, Row
from annomap_assets.analysis.spans.marks import SPAN, VOTE, Marks, codes, meetings, same

DISPUTES = ("marking", "edges", "label")
_LENGTH = (pl.col("end_char") - pl.col("start_char")).cast(pl.Float64)


def compared(marks: Marks) -> pl.DataFrame:
    """Each span, with how many of the `others` who saw its text marked it alike, and how the rest differ."""
    spans = marks.spans.with_row_index("mark")
    pairs = meetings(spans).filter(~same("annotator_id"))
    nearest = pairs.group_by("mark", "annotator_id_other").agg(
        exact=same(*SPAN).any(), alike=same("label").any()
    )
    counts = nearest.group_by("mark").agg(
        pl.col("exact").sum(),
        on_edges=(pl.col("alike") & ~pl.col("exact")).sum(),
        on_label=(~pl.col("alike")).sum(),
    )
    spans = spans.join(counts, on="mark", how="left", maintain_order="left").fill_null(0)
    return spans.join(marks.viewers, on="item_id", maintain_order="left").with_columns(
        others=pl.col("viewers") - 1,
        on_marking=pl.col("viewers") - 1 - pl.sum_horizontal("exact", "on_edges", "on_label"),
        overlap=_matched(pairs.filter(same("label")), spans.height),
    )


def _matched(pairs: pl.DataFrame, spans: int) -> Array:
    """With how many others each span is matched, where none is matched twice between two annotators."""
    pairs = pairs.filter(pl.col("annotator_id") < pl.col("annotator_id_other"))
    if pairs.is_empty():
        return np.zeros(spans, int)
    left, right = codes(pairs, "mark", "annotator_id_other"), codes(pairs, "mark_other", "annotator_id")
    partner = maximum_bipartite_matching(sparse.csr_array((np.ones(len(left)), (left, right))), "column")
    chosen = pairs.filter(partner[left] == right)
    return np.bincount(np.r_[chosen["mark"].to_numpy(), chosen["mark_other"].to_numpy()], minlength=spans)


def agreement_rows(marks: Marks, spans: pl.DataFrame) -> list[Row]:
    """`spans` are as `compared` gives them."""
    spans, units = spans.filter(pl.col("others") > 0), _units(marks)
    if spans.is_empty():
        return []
    ratios = {
        "f1_exact": spans.select("item_id", "label", above="exact", below="others"),
        "f1_overlap": spans.select("item_id", "label", above="overlap", below="others"),
        "alpha_unitized": units.select(
            "item_id", "label", above=pl.col("expected") - pl.col("observed"), below="expected"
        ),
    }
    labels = spans["label"].unique().sort().to_list()
    disputes = [
        (pl.col(f"on_{each}").sum() / pl.col("others").sum()).alias(f"differ_on_{each}") for each in DISPUTES
    ]
    summary = [pl.len().alias("spans"), *disputes]
    about = {row["label"]: row for row in spans.group_by("label").agg(summary).to_dicts()}
    about[None] = spans.select(summary).row(0, named=True)
    rows: list[Row] = []
    for name, parts in ratios.items():
        columns = np.r_[np.zeros(parts.height, int), parts["label"].rank("dense").to_numpy()]
        items, above, below = (
            np.tile(each.to_numpy(), 2)
            for each in (parts["item_id"].hash(), parts["above"].cast(float), parts["below"].cast(float))
        )
        estimates = Bootstrap(items).ratios(above, below, columns, "value")
        for label, found in zip([None, *labels], estimates, strict=True):
            own = about[label] if name == "f1_exact" else {"spans": about[label]["spans"]}
            rows.append({"label": label, "coefficient": name, **own, **found})
    return rows


def _units(marks: Marks) -> pl.DataFrame:
    """Each unit's part of the observed and the expected disagreement, on one scale.

    An annotator's continuum is the texts that they share with anyone, end to end. As in alpha for classes, the
    pairs on a text count one over its other annotators. Where all saw everything, this is the paper's formula.
    """
    lengths = pl.col("item_id").replace_strict({item: len(text) for item, text in marks.texts.items()})
    seen = marks.seen.join(marks.viewers, on="item_id", maintain_order="left").filter(pl.col("viewers") > 1)
    seen = seen.with_columns(size=lengths.cast(pl.Int64)).with_columns(
        before=pl.col("size").cum_sum().over("annotator_id") - pl.col("size"),
        whole=pl.col("size").sum().over("annotator_id"),
    )
    # One annotator's spans of one label that overlap are a single unit.
    own = [*VOTE, "label"]
    is_new = (pl.col("start_char") >= pl.col("end_char").cum_max().shift().over(own)).fill_null(True)
    units = (
        marks.spans.sort(*own, "start_char")
        .group_by(*own, is_new.cum_sum().alias("unit"), maintain_order=True)
        .agg(pl.col("start_char").min(), pl.col("end_char").max())
        .join(seen, on=VOTE, maintain_order="left")
    )
    apart = sum((pl.col(edge) - pl.col(f"{edge}_other")) ** 2 for edge in ("start_char", "end_char"))
    met = (
        meetings(units.select("unit", "annotator_id", *SPAN), ["item_id", "label"])
        .group_by("unit")
        .agg(apart=pl.sum_horizontal(apart).sum(), met=pl.col("annotator_id_other").n_unique())
    )
    in_gaps = 2 * (pl.col("viewers") - pl.col("met")) * _LENGTH**2
    units = units.join(met, on="unit", maintain_order="left").with_columns(
        observed=(pl.col("apart") + in_gaps) / (pl.col("viewers") - 1)
    )
    wholes = seen.unique("annotator_id")["annotator_id", "whole"]
    parts = [each.with_columns(expected=_expected(each, wholes)) for each in units.partition_by("label")]
    return pl.concat(parts) if parts else units


def _expected(units: pl.DataFrame, wholes: pl.DataFrame) -> Array:
    """For the units of one label, in each annotator's order."""
    start, end = (pl.col("before") + pl.col(edge) for edge in ("start_char", "end_char"))
    leading = units.select(start - end.shift(fill_value=0).over("annotator_id")).to_series()
    last = units.group_by("annotator_id").agg(last=end.max())
    ends = wholes.join(last, on="annotator_id", how="left")
    trailing = ends["whole"] - ends["last"].fill_null(0)
    gaps = np.sort(np.r_[leading.to_numpy(), trailing.to_numpy()]).astype(float)
    length, total = units.select(_LENGTH).to_series().to_numpy(), float(wholes["whole"].sum())
    shorter = np.searchsorted(gaps, length)
    places = gaps.sum() - np.r_[0, gaps.cumsum()][shorter] - (len(gaps) - shorter) * (length - 1)
    chances = (len(length) - 1) / 3 * (2 * length**3 - 3 * length**2 + length) + length**2 * places
    return np.asarray(2 * total * chances / (total * (total - 1) - (length * (length - 1)).sum()))
