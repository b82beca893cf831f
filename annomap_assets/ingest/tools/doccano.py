"""doccano, which writes one file per user, each holding every example."""

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.paths import stem
from annomap_assets.ingest.shapes.spans import holds_spans
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "doccano"


def from_table(sheet: Sheet) -> Sheet | None:
    item, text = sheet.find("id"), sheet.find("text") or sheet.find("data")
    label = sheet.find("label") or sheet.find("cats") or sheet.find("entities")
    if not (item and text and label):
        return None
    people = names.named(sheet.columns, names.ANNOTATOR)
    if "Comments" not in sheet.columns and (people or not sheet.rows[label].str.starts_with("[").all()):
        return None
    if people:  # Someone joined the users' files, or it is metadata, which only the other files can show.
        return sheet.as_export(Export(TOOL, item, people[0], [label], [text]))
    return _of_one_user(sheet.as_export(Export(TOOL, item, None, [label], [text])))


def _of_one_user(sheet: Sheet) -> Sheet:
    assert sheet.export is not None
    (label,) = sheet.export.questions
    # An empty list of labels is an example that this user did not get to.
    if not holds_spans(sheet.rows[label]):
        sheet = sheet.with_columns(sheet.rows[label].replace("[]", None))
    if stem(sheet.path) == "all":
        raise AnnomapError(
            f'{sheet.name} is a doccano export that names no annotators.\nTurn off "Share annotations across all '
            "users\" in the project's settings, export again, and add the folder that has a file per user."
        )
    if stem(sheet.path) == "unknown":
        sheet = sheet.with_columns(pl.lit(None, pl.String).alias(label))
    return sheet


def across_files(sheets: list[Sheet]) -> list[Sheet]:
    """A field that names the same annotator in every user's copy of an example was imported with it."""
    columns = [(sheet, sheet.export.item, sheet.export.annotator) for sheet in sheets if sheet.export]
    frames = [
        pl.DataFrame({"id": sheet.rows[item], "who": sheet.rows[who]})
        for sheet, item, who in columns
        if item and who
    ]
    if len(frames) < 2 or any(frame["id"].is_duplicated().any() for frame in frames):
        return sheets
    rows = pl.concat(frames)
    if not rows.n_unique() == rows["id"].n_unique() < rows.height:
        return sheets
    return [_of_one_user(sheet.with_export(annotator=None)) for sheet in sheets]
