"""How each annotator and each machine marks: against the final spans, and beside each other."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from annomap_assets.analysis.bootstrap import Bootstrap, Row, interval, ratio
from annomap_assets.analysis.spans.marks import SPAN, VOTE, Marks, meetings, same, unpacked

# Each rate, what it counts, among what, and the verdict on someone for whom it is high.
HABITS = {
    "missed": ("final", "misses spans"),
    "extra": ("marked", "marks too much"),
    "other_edges": ("met", "edges differ"),
    "other_label": ("met", "labels differ"),
}
FEWEST_SPANS = 10
MARGIN = 0.1  # A rate must surely be this far above the others' before anyone is named for it.


def _counts(answers: pl.DataFrame, final: pl.DataFrame) -> pl.DataFrame:
    """For each answer, how its spans meet the final ones."""
    own, right = unpacked(answers), answers.select(VOTE).join(final.select(SPAN), on="item_id")
    spans = pl.concat(
        [own.with_columns(is_own=True), right.with_columns(is_own=False)], how="diagonal_relaxed"
    )
    is_across = ~same("is_own")
    spans = (
        meetings(spans.with_row_index("span"), VOTE)
        .group_by("span", *VOTE, "is_own")
        .agg(
            met=is_across.any(),
            edges=(is_across & same("start_char", "end_char")).any(),
            label=(is_across & same("label")).any(),
            exact=(is_across & same(*SPAN)).any(),
        )
    )
    is_own, is_met = pl.col("is_own"), pl.col("met")
    kinds = {
        "marked": is_own,
        "final": ~is_own,
        "exact": is_own & pl.col("exact"),
        "met": is_own & is_met,
        "missed": ~is_own & ~is_met,
        "extra": is_own & ~is_met,
        "other_edges": is_own & is_met & ~pl.col("edges"),
        "other_label": is_own & is_met & ~pl.col("label"),
    }
    counts = spans.group_by(VOTE).agg(**{name: each.sum().cast(float) for name, each in kinds.items()})
    return answers.select(VOTE).join(counts, on=VOTE, how="left").fill_null(0).sort(VOTE)


def rater_rows(answers: pl.DataFrame, final: pl.DataFrame, role: str) -> Iterator[Row]:
    """`answers` are on texts whose final spans do not rest on that rater alone."""
    if answers.is_empty():
        return
    counts = _counts(answers.select(*VOTE, "label"), final)
    resamples = Bootstrap(counts["item_id"].hash().to_numpy())
    who = counts["annotator_id"].rank("dense").to_numpy() - 1

    def rates(above: pl.Series, below: pl.Series) -> list[Row]:
        return resamples.ratios(above.to_numpy(), below.to_numpy(), who, "value")

    scores = rates(2 * counts["exact"], counts["marked"] + counts["final"])
    habits = {name: rates(counts[name], counts[among]) for name, (among, _) in HABITS.items()}
    totals = (
        counts.group_by("annotator_id").agg(pl.exclude("item_id").sum(), items=pl.len()).sort("annotator_id")
    )
    everyone = totals.drop("annotator_id").sum().row(0, named=True)
    for at, own in enumerate(totals.iter_rows(named=True)):
        excess = {}
        for name, (among, verdict) in HABITS.items():
            low, others = habits[name][at]["ci_low"], everyone[among] - own[among]
            if isinstance(low, float) and min(own[among], others) >= FEWEST_SPANS:
                excess[verdict] = low - (everyone[name] - own[name]) / others
        worst = max(excess, key=excess.__getitem__, default=None)
        verdict = "too few spans" if worst is None else worst if excess[worst] > MARGIN else "like the others"
        yield {
            "rater": own["annotator_id"],
            "role": role,
            "verdict": verdict if role == "annotator" else None,
            "items": own["items"],
            "spans": int(own["marked"]),
            "precision": own["exact"] / own["marked"] if own["marked"] else None,
            "recall": own["exact"] / own["final"] if own["final"] else None,
            "f1": scores[at]["value"],
            **{end: scores[at][end] for end in ("ci_low", "ci_high")},
            **{name: each[at]["value"] for name, each in habits.items()},
        }


def comparison_rows(marks: Marks, machines: pl.DataFrame) -> Iterator[Row]:
    """A machine and an annotator are both scored against the other annotators, so neither marks its own work."""
    votes = marks.spans.group_by(SPAN).agg(votes=pl.len().cast(float))
    everyone = marks.spans.group_by("item_id").agg(everyone=pl.len())
    totals = marks.viewers.join(everyone, on="item_id", how="left")
    own = marks.spans.join(votes, on=SPAN)
    own = own.group_by(VOTE).agg(own=pl.len(), own_hits=(pl.col("votes") - 1).sum())
    for (labeller,), answers in machines.sort("annotator_id").group_by("annotator_id", maintain_order=True):
        spans = unpacked(answers.select("item_id", "label"))
        found = spans.join(votes, on=SPAN, how="left")
        found = found.group_by("item_id").agg(its=pl.len(), hits=pl.col("votes").sum())
        shared = marks.spans.join(spans, on=SPAN).group_by(VOTE).agg(shared=pl.len())
        rows = marks.seen.join(answers, on="item_id", how="semi").join(totals, on="item_id")
        rows = rows.join(found, on="item_id", how="left").join(own, on=VOTE, how="left")
        rows = rows.join(shared, on=VOTE, how="left").fill_null(0).sort("annotator_id", "item_id")
        for (annotator,), part in rows.group_by("annotator_id", maintain_order=True):
            yield {
                "labeller": labeller,
                "annotator_id": annotator,
                "items": part.height,
                **_side_by_side(part),
            }


def _side_by_side(texts: pl.DataFrame) -> Row:
    resamples = Bootstrap(texts["item_id"].hash().to_numpy())
    of = {name: texts[name].to_numpy().astype(float) for name in texts.drop(VOTE).columns}
    others, theirs = of["viewers"] - 1, of["everyone"] - of["own"]
    together, person, machine = (
        ratio(resamples.total(2 * hits), resamples.total(spans))
        for hits, spans in (
            (of["shared"], of["own"] + of["its"]),
            (of["own_hits"], others * of["own"] + theirs),
            (of["hits"] - of["shared"], others * of["its"] + theirs),
        )
    )
    scores = {"f1_together": together, "annotator_f1": person, "labeller_f1": machine}
    values = {name: float(each[0]) if np.isfinite(each[0]) else None for name, each in scores.items()}
    return values | interval(machine - person, "difference", "difference_")
