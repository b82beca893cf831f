"""Qualtrics' export of responses, with its two or three rows of headers."""

import re
from dataclasses import replace

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.opening import EmptyFile
from annomap_assets.ingest.shapes import item_columns
from annomap_assets.ingest.shapes.item_columns import sharing_answers
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "Qualtrics"
_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|responseid|recipient.*|externalreference"
    r"|location.*|distributionchannel|userlanguage|.*(firstclick|lastclick|pagesubmit|clickcount|recaptcha.*)"
)
# An export of numeric values has these statuses as 1, 2 and 8.
_LEFT_OUT = {
    "survey preview": "preview",
    "survey test": "preview",
    "1": "preview",
    "2": "preview",
    "spam": "rejected",
    "8": "rejected",
}


def from_table(sheet: Sheet) -> Sheet | None:
    annotator, time = sheet.find("ResponseId"), sheet.find("RecordedDate") or sheet.find("EndDate")
    if not (annotator and time):
        return None
    top = sheet.rows.head(2).to_dicts()
    headers = [row for row in top if re.search("response ?id|importid", row[annotator] or "", re.IGNORECASE)]
    headings = next((row for row in headers if "ImportId" not in row[annotator]), {})
    imports = next((row for row in headers if "ImportId" in row[annotator]), {})
    sheet = replace(sheet, rows=sheet.rows.slice(len(headers)))
    if sheet.rows.is_empty():
        raise EmptyFile(sheet.name, "has no responses")
    sheet = sheet.with_columns(sheet.left_out_by("Status", _LEFT_OUT))
    others = [column for column in sheet.columns if not _OWN.fullmatch(names.name_key(column))]
    # The rest is embedded data.
    asked = [column for column in others if "QID" in (imports.get(column) or "QID")]
    if item := next(
        iter(names.named(others, names.ITEM + names.TEXT)), None
    ):  # Each response is about one item.
        fields = [c for c in others if c not in asked or names.named([c], names.ITEM + names.TEXT)]
        return sheet.as_export(
            Export(TOOL, item, annotator, [c for c in asked if c not in fields], fields, time)
        )
    texts = {column: headings.get(column) or column for column in asked}
    items = sharing_answers(sheet, texts) or asked
    if not items:
        raise EmptyFile(sheet.name, "has no questions")
    sheet = item_columns.stack_items(sheet, {column: texts[column] for column in items})
    fields = [column for column in sheet.columns if column == item_columns.TEXT]
    export = Export(TOOL, item_columns.ITEM, annotator, [item_columns.LABEL], fields, time)
    return sheet.noting("other_column", len(asked) - len(items)).as_export(export)
