"""Agreement and confidence by demographic group, topic and target."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Figure, Figures, Notice, Section, missing
from annomap_assets.report.charts import style
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import counted, decimal, listed
from annomap_assets.store.tables.labels import GROUP_AGREEMENTS, GROUP_KEY
from annomap_assets.store.tables.maps import GROUP_CONFIDENCES

MOST_GROUPS, MOST_FIGURES = 10, 12


def section(view: View) -> Section:
    stored = view.stored
    rows = stored.rows(GROUP_AGREEMENTS)
    splits = list(dict.fromkeys((row["grouping"], row["attribute"]) for row in rows))
    found = (
        _figure(stored, where(rows, grouping=grouping, attribute=each))
        for grouping, each in splits[:MOST_FIGURES]
    )
    blocks: list[Block] = [Figures([figure for figure in found if figure])]
    if len(splits) > MOST_FIGURES:
        blocks.append(
            Notice(f"The table group_agreements holds {len(splits) - MOST_FIGURES} more groupings.")
        )
    if withheld := [f'"{row["attribute"]}"' for row in where(rows, is_suppressed=True)]:
        blocks.append(
            Notice(f"Groups by {listed(withheld)} are withheld where they could single someone out.")
        )
    if not stored.files(GROUP_AGREEMENTS):
        blocks.append(missing(stored, GROUP_AGREEMENTS, "The groups"))
    elif not where(rows, grouping="demographic"):
        blocks.append(
            Notice("This dataset gives no demographics. `annomap add --attribute COLUMN` reads them.")
        )
    return Section(
        "groups",
        "Groups",
        "These charts show where agreement is weakest. For a group of annotators, agreement is how often their "
        "votes match the majority, and for a group of items it is the majority's mean share of the votes. "
        + "Confidence is how much a model believed the group's labels. " * bool(stored.models)
        + "Lines are 95% intervals. They speak for these annotators, and not for everyone like them.",
        blocks,
    )


def _figure(stored: Stored, rows: list[Row]) -> Figure | None:
    groups = sorted((row for row in rows if not row["is_suppressed"]), key=lambda row: -(row["n"] or 0))
    largest = sorted(groups[:MOST_GROUPS], key=lambda row: row["group_name"])
    marks = [mark for group in largest for mark in _marks(stored, group)]
    if not marks:
        return None
    split = rows[0]["attribute"] or rows[0]["grouping"]
    title = f"{'Annotators' if rows[0]['attribute'] else 'Items'} by {split}"
    caption = f"The {MOST_GROUPS} largest of {len(groups):,} groups." if len(groups) > MOST_GROUPS else ""
    values = [mark.value for mark in marks]
    span = max(0, min(values) - 0.05), min(1, max(values) + 0.05)
    return Figure(
        f"groups-{split}",
        title,
        caption,
        intervals(marks, "Agreement" + " or confidence" * bool(stored.models), span=span),
    )


def _marks(stored: Stored, group: Row) -> Iterator[Mark]:
    name = group["group_name"]
    if group["annotators"]:
        name += f" ({counted(group['annotators'], 'annotator')})"
    measures: list[tuple[str, str, Row | None]] = [("agreement", "agreement", group)]
    for model in stored.models[: len(style.SERIES) - 1]:
        row = stored.first(GROUP_CONFIDENCES, model=model, **{key: group[key] for key in GROUP_KEY})
        measures.append((f"confidence of {model}", "confidence", row))
    for series, column, row in measures:
        if row and row[column] is not None:
            yield Mark(name, row[column], decimal(row[column]), row["ci_low"], row["ci_high"], series)
