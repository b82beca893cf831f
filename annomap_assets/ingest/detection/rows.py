"""Which rows are votes."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.sheet import LEFT_OUT, Sheet
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import DatasetSettings


def voting_rows(sheet: Sheet, settings: DatasetSettings) -> Sheet:
    """Without the rows that their tool marks as no votes, unless the settings keep them."""
    if LEFT_OUT not in sheet.rows.columns:
        return sheet
    for reasons, count in sheet.rows[LEFT_OUT].drop_nulls().value_counts().rows():
        if kinds := [kind for kind in reasons.split() if kind not in settings.keep]:
            sheet = sheet.filter(pl.col(LEFT_OUT).ne_missing(reasons)).noting(kinds[0], count)
    return sheet


def control_rows(sheet: Sheet, labels: Sequence[str], settings: DatasetSettings) -> pl.DataFrame:
    """The cells of the control tasks that are left out of the votes: item, annotator, answer and right answer."""
    export, names = sheet.export, ("item_id", "annotator_id", "label", "true_label")
    answer = export and len(labels) == 1 and export.right_answers.get(labels[0])
    if not (export and export.item and export.annotator and answer) or "control_task" in settings.keep:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    cells = (
        pl.col(column).str.strip_chars() for column in (export.item, export.annotator, labels[0], answer)
    )
    rows = sheet.rows.filter(pl.col(LEFT_OUT) == "control_task")
    return rows.select(**dict(zip(names, cells, strict=True))).drop_nulls()


def selected_rows(sheet: Sheet, conditions: Sequence[str]) -> Sheet:
    """The rows that meet `--where`. Values are compared as labels are, so letter case does not matter."""
    wanted: defaultdict[str, list[str]] = defaultdict(list)
    for condition in conditions:
        column, value = sheet.condition(condition, "the COLUMN of --where")
        wanted[column].append(value)
    chosen = sheet
    for column, values in wanted.items():
        cells = chosen.rows[column].fill_null("")
        keys = {cell: label_key(cell) for cell in cells.unique().sort()}
        if absent := [value for value in values if label_key(value) not in keys.values()]:
            raise AnnomapError(
                f"{sheet.name}: no row has {quote_all(absent)} in {quote(column)}, which holds {quote_all(keys)}.\n"
                "Correct --where."
            )
        matching = [cell for cell, key in keys.items() if key in map(label_key, values)]
        chosen = chosen.filter(pl.lit(cells.is_in(matching)))
    return chosen.noting("not_selected", sheet.rows.height - chosen.rows.height)
