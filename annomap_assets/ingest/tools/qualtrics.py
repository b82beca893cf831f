"""Qualtrics' export of responses, with its two or three rows of headers."""

import re
from dataclasses import replace

from annomap_assets.ingest import names
from annomap_assets.ingest.formats.opening import EmptyFile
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
    named = [
        at for at, row in enumerate(top, 1) if re.search(r"(?i)response\s?id|importid", row[annotator] or "")
    ]
    headers = top[: max(named, default=0)]  # The row above the ImportIds is one, however it is worded.
    imports = next((row for row in headers if "ImportId" in (row[annotator] or "")), {})
    headings = next((row for row in headers if row is not imports), {})
    sheet = replace(sheet, rows=sheet.rows.slice(len(headers)))
    if sheet.rows.is_empty():
        raise EmptyFile(sheet.name, "has no responses")
    sheet = sheet.with_columns(sheet.left_out_by("Status", _LEFT_OUT))
    others = [column for column in sheet.columns if not _OWN.fullmatch(names.name_key(column))]
    # The rest is embedded data.
    asked = [column for column in others if "QID" in (imports.get(column) or "QID")]
    about_item = names.named(others, names.ITEM + names.TEXT)  # Then each response is about one item.
    texts = {column: headings.get(column) or column for column in asked if column not in about_item}
    fields = [column for column in others if column not in texts]
    item = next(iter(about_item), None)
    return sheet.as_export(Export(TOOL, item, annotator, list(texts), fields, time, headings=texts))
