"""Agreement and confidence by demographic group, topic and target."""

from collections.abc import Iterator
from itertools import groupby, islice

from annomap_assets.report.blocks import Figure
from annomap_assets.report.charts import style
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.stored import Row, Stored, distinct
from annomap_assets.report.wording import counted, noun_of
from annomap_assets.store.tables.labels import GROUP_AGREEMENTS, GROUP_KEY
from annomap_assets.store.tables.maps import GROUP_CONFIDENCES

MOST_GROUPS, MOST_FIGURES = 10, 12


def figures(stored: Stored, *, of_annotators: bool) -> Iterator[Figure]:
    shown = stored.rows(GROUP_AGREEMENTS, is_suppressed=False)
    rows = [row for row in shown if bool(row["attribute"]) == of_annotators]
    for split, own in islice(groupby(rows, lambda row: row["attribute"] or row["grouping"]), MOST_FIGURES):
        groups = sorted(own, key=lambda row: -row["n"])
        largest = sorted(groups[:MOST_GROUPS], key=lambda row: row["group_name"])
        marks = [mark for group in largest for mark in _marks(stored, group)]
        values = [mark.value for mark in marks]
        chart = intervals(marks, "Share", span=(max(0, min(values) - 0.05), min(1, max(values) + 0.05)))
        noun = noun_of(distinct(groups, "group_name"), "topic") if split == "topic" else split
        caption = "Confidence is how much a model believed the group's labels. " * bool(stored.models)
        caption += f"The {MOST_GROUPS} largest of {len(groups):,} groups. " * (len(groups) > MOST_GROUPS)
        title = f"{'Annotators' if of_annotators else 'Items'} by {noun}"
        yield Figure(f"groups-{split}", title, f"{caption}Lines are 95% intervals.", chart)


def _marks(stored: Stored, group: Row) -> Iterator[Mark]:
    name = group["group_name"]
    if group["annotators"]:
        name += f" ({counted(group['annotators'], 'annotator')})"
    yield Mark.of(name, group, "agreement", series="votes with the majority")
    for model in stored.models[: len(style.SERIES) - 1]:
        row = stored.first(GROUP_CONFIDENCES, model=model, **{key: group[key] for key in GROUP_KEY})
        if row and row["confidence"] is not None:
            yield Mark.of(name, row, "confidence", series=f"confidence of {model}")
