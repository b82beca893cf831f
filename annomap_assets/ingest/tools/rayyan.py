"""Rayyan's CSV export, which has each reviewer's decision inside an article's notes."""

import re
from dataclasses import replace

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.sheet import Export, Sheet

TOOL = "Rayyan"
_MARK = "RAYYAN-INCLUSION:"
_STRING = r'"((?:[^"\\]|\\.)*)"'
_DECISION = re.compile(rf"{_STRING}\s*(?:=>|:)\s*{_STRING}")
_DECISIONS = re.compile(rf"{_MARK}\s*\{{((?:\s*{_DECISION.pattern}\s*,?)*)\s*\}}")
_UNDECIDED = [(None, None)]


def from_table(sheet: Sheet) -> Sheet | None:
    notes = sheet.find("notes") or sheet.find("note")
    if not notes or not sheet.rows[notes].str.contains(_MARK, literal=True).any():
        return None
    decisions = [_decisions(sheet, row, cell or "") for row, cell in enumerate(sheet.rows[notes])]
    votes = pl.DataFrame(
        [(row, *each) for row, found in enumerate(decisions) for each in found or _UNDECIDED],
        {"row": pl.UInt32, "reviewer": pl.String, "decision": pl.String},
        orient="row",
    )
    rows = sheet.rows[votes["row"]].with_columns(votes["reviewer"], votes["decision"])
    fields = [column for column in sheet.columns if column not in (notes, sheet.find("key"))]
    export = Export(TOOL, sheet.find("key"), "reviewer", ["decision"], fields)
    return replace(sheet, rows=rows, shape="decisions in each article's notes").as_export(export)


def _decisions(sheet: Sheet, row: int, notes: str) -> list[tuple[str, str]]:
    """An article that was imported from an earlier stage of screening still has that stage's, before its own."""
    if _MARK not in notes:
        return []
    if not (found := _DECISIONS.match(notes, notes.rindex(_MARK))):
        raise AnnomapError(
            f"{sheet.place(row)}: the reviewers' decisions are cut short or changed.\nExport the articles again."
        )
    return [(re.sub(r"\\(.)", r"\1", who), decision) for who, decision in _DECISION.findall(found[1])]
