"""doccano, which writes one file per user, each holding every example."""

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "doccano"


def from_table(sheet: Sheet) -> Sheet | None:
    item, text = sheet.find("id"), sheet.find("text") or sheet.find("data")
    label = sheet.find("label") or sheet.find("entities")
    if not (item and text and label) or names.named(sheet.columns, names.ANNOTATOR):
        return None
    if "Comments" not in sheet.columns and not sheet.rows[label].str.starts_with("[").all():
        return None
    # An empty list is an example that this user did not get to.
    sheet = sheet.with_columns(sheet.rows[label].replace("[]", None))
    if sheet.path.stem == "all":
        raise AnnomapError(
            f'{sheet.name} is a doccano export that names no annotators.\nTurn off "Share annotations across all '
            "users\" in the project's settings, export again, and add the folder that has a file per user."
        )
    if sheet.path.stem == "unknown":
        sheet = sheet.with_columns(pl.lit(None, pl.String).alias(label))
    return sheet.as_export(Export(TOOL, item, None, [label], [text]))
