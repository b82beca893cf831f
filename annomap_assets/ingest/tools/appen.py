"""The full report of Appen, once Figure Eight and CrowdFlower."""

import re

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.shapes.questions import answer_columns
from annomap_assets.ingest.sheet import LEFT_OUT, Export, Sheet

_OWN = (
    "unitid",
    "id",
    "createdat",
    "startedat",
    "golden",
    "missed",
    "tainted",
    "channel",
    "trust",
    "workerid",
)


def from_table(sheet: Sheet) -> Sheet | None:
    found = {names.name_key(column): column for column in [*sheet.columns, *sheet.starting("_")]}
    if not ({"unitid", "workerid"} <= found.keys() and (sheet.starting("_unit") or "tainted" in found)):
        return None
    item, own = found["unitid"], {*sheet.starting("_"), *map(found.get, _OWN)}
    others = [c for c in sheet.columns if c not in own and not re.search(r"(?i)[_ ]gold([_ ]reason)?$", c)]
    answers = {column: gold for column in others if (gold := sheet.find(f"{column}_gold"))}
    questions = list(answers) or answer_columns(sheet, item, others)
    flags = {"golden": "control_task", "tainted": "rejected"}
    reasons = (
        sheet.left_out_by(found.get(flag, flag), {"true": kind, "1": kind}) for flag, kind in flags.items()
    )
    left_out = pl.concat_str(map(pl.lit, reasons), separator=" ", ignore_nulls=True).replace("", None)
    fields = [column for column in others if column not in questions]
    who = found["workerid"]
    time = found.get("createdat")
    export = Export("Appen", item, who, questions, fields, time, blank_is_answer=True, right_answers=answers)
    return sheet.with_columns(left_out.alias(LEFT_OUT)).as_export(export)
