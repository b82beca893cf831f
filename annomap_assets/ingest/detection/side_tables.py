"""Tables that describe items or annotators, and the columns that are taken from them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.detection.items import named_texts
from annomap_assets.ingest.detection.layout import Layout
from annomap_assets.ingest.messages import Unclear, quote_all
from annomap_assets.ingest.names import BATCH_ID, OUTPUT
from annomap_assets.ingest.sheet import Column, KeyedSheet, Sheet, require_column
from annomap_assets.ingest.spelling import clean, joined_text, whole_ids
from annomap_assets.project.datasets import DatasetSettings


def keyed_by_item(sheet: Sheet, item: str | None, texts: Sequence[str]) -> KeyedSheet:
    """A side table's ids, given the votes' own column of ids or, where the text is the id, of texts."""
    found = [column for name in texts if (column := sheet.find(name))]
    if not item and found and len(found) == len(texts) and not sheet.find("item_id"):
        return KeyedSheet(sheet, joined_text(sheet.rows[column] for column in found), None)
    if key := (item and sheet.find(item)) or next(iter(names.named(sheet.columns, names.ITEM)), None):
        return KeyedSheet.by(sheet, key)
    raise AnnomapError(f'{sheet.name} has no column of item ids.\nName one "item_id".')


def without_prefix(table: KeyedSheet, voted: pl.Series) -> KeyedSheet:
    """A batch's ids are often the items' with a word in front, such as `task-`."""
    ids, known = clean(table.ids), whole_ids(clean(voted)).unique()
    prefix = re.match(r"[^\W\d]+[-_:]", ids[0] or "") if table.key == BATCH_ID and len(ids) else None
    if not prefix or ids.is_in(known.implode()).any():
        return table
    bare = ids.str.strip_prefix(prefix[0])
    numbers = bare.unique().cast(pl.Int64, strict=False).sort()
    # request-1, request-2 and so on may count the rows and not be the ids, unless they are all of the ids.
    may_count_rows = not numbers.has_nulls() and numbers[0] <= 1 and (numbers.diff().drop_nulls() == 1).all()
    fits = set(bare) == set(known) if may_count_rows else bare.is_in(known.implode()).any()
    return replace(table, ids=bare) if fits else table


def check_no_machine_files(parts: Sequence[Sheet], settings: DatasetSettings) -> None:
    """A model's output in the folder of votes, told by its format or else by its name and its lack of annotators."""

    def has_annotator(sheet: Sheet) -> bool:
        return bool(sheet.export) or _has(sheet, settings.annotator, names.ANNOTATOR)

    are_named = any(map(has_annotator, parts))
    found = [
        sheet
        for sheet in parts
        if sheet.columns == [BATCH_ID, OUTPUT]
        or (are_named and not has_annotator(sheet) and names.is_machine(sheet.name))
    ]
    if found:
        paths = [str(sheet.path).removeprefix(f"{Path.cwd()}/") for sheet in found]
        raise Unclear(
            f"{found[0].name} holds a machine labeller's answers, and no people's votes.\n"
            "Give it as --machine, beside the files of votes.",
            *([{"machine": paths}] if len(found) < len(parts) else []),
        )


def label_column(table: KeyedSheet, role: str, voted: Sequence[str]) -> Column:
    """The labels of a file that was given as --machine, --gold and so on, which `role` names."""
    sheet = table.sheet
    others = [table.key, *names.named(sheet.columns, (*names.TEXT, *names.TIME, "confidence"))]
    rest = [column for column in sheet.columns if column not in others]
    usual = (f"{role}label", role, *names.PREDICTION, "label", *map(names.name_key, voted))
    # A model's own column may stand beside a copy of the people's label.
    own = [c for c in rest if names.is_machine(c) and names.name_key(c).endswith(names.LABEL)]
    found = (
        names.named(rest, usual[:2])[:1]
        or (own[:1] if role == "machine" else [])
        or names.named(rest, usual)[:1]
        or names.named(rest, names.LABEL)
        or rest
    )
    if len(found) != 1:
        raise AnnomapError(
            f"{sheet.name}: which of {quote_all(sheet.columns)} holds the labels is not clear.\n"
            f"Give the file as --item-file, and the column as --{role}."
        )
    return Column(table, found[0])


def attribute_columns(
    votes: Sheet, layout: Layout, sheets: list[Sheet], settings: DatasetSettings
) -> tuple[list[Column], list[Column]]:
    """The demographics and the conditions. The first default to an export's own, and all of the annotators' tables."""
    sides = [KeyedSheet.by(sheet, _annotator_key(sheet, layout)) for sheet in sheets]
    own = [KeyedSheet.by(votes, column) for column in layout.annotators if len(layout.labels) == 1]
    if (given := [*settings.attribute, *settings.condition]) and not sides + own:
        raise AnnomapError(
            f"{votes.name} has several annotators in a row, so {quote_all(given)} cannot describe one.\n"
            "Put it in a file with a row per annotator, and give that as --annotator-file."
        )
    conditions = [require_column(sides + own, name, "--condition") for name in settings.condition]
    attributes = [require_column(sides + own, name, "--attribute") for name in settings.attribute]
    if not attributes:
        attributes = [Column(t, c) for t in own if votes.export for c in votes.export.attributes]
        attributes += [
            Column(t, c) for t in sides for c in t.sheet.columns if c != t.key and not _identifies(c)
        ]
    declared = {column.name for column in conditions}
    return [column for column in attributes if column.name not in declared], conditions


def _identifies(column: str) -> bool:
    """Names and addresses are not demographics, and would undo pseudonyms."""
    key = names.name_key(column)
    return key.endswith(("name", "mail", "phone", "address", "id")) or key in names.ANNOTATOR


def _annotator_key(sheet: Sheet, layout: Layout) -> str:
    same = [sheet.find(column) for column in layout.annotators]
    # The keys of a JSON object, as in LeWiDi's annotator files, are read as item_id.
    usual = names.named(sheet.columns, (*names.ANNOTATOR, "id", "itemid", "name"))
    found = next(filter(None, [*same, *usual]), None)
    return found or sheet.column("annotator_id", "the name of its id column")


def _has(sheet: Sheet, given: Sequence[str | None], usual: Sequence[str]) -> bool:
    return any(name and sheet.find(name) for name in given) or bool(names.named(sheet.columns, usual))


def is_about(sheet: Sheet, things: str, sheets: list[Sheet], settings: DatasetSettings) -> bool:
    """Whether a file given with the votes describes items or annotators, and has no votes of its own."""

    def roles(sheet: Sheet) -> tuple[bool, bool, bool]:
        return (
            _has(sheet, [settings.item, *settings.text], [n for n in names.ITEM + names.TEXT if n != "id"]),
            _has(sheet, settings.annotator, names.ANNOTATOR),
            _has(sheet, settings.label, () if settings.label else names.LABEL),
        )

    keys = set(map(names.name_key, sheet.columns))
    if sheet.export or all(keys == set(map(names.name_key, other.columns)) for other in sheets):
        return False
    has_item, has_annotator, has_label = roles(sheet)
    if has_label or not any(other.export or roles(other)[2] for other in sheets):
        return False
    if things == "annotators":
        return has_annotator and not has_item
    has_text = bool(named_texts(sheet.columns)) or any(map(sheet.find, settings.text))
    # With one file per annotator, a file that lacks its labels must not pass for the texts.
    is_only_text = not any(named_texts(other.columns) for other in sheets if roles(other)[2])
    return has_text and is_only_text and not has_annotator


def confidence_columns(
    votes: KeyedSheet, machines: Mapping[str, Column | None], settings: DatasetSettings
) -> dict[str, Column]:
    """It lies in the same sheet as the machine's labels. Unless it is given, its name must say what it is."""
    given = settings.confidence
    paired = dict(zip(settings.machine, given, strict=True)) if len(given) == len(settings.machine) else {}
    found = {}
    for name, labels in machines.items():
        table = labels.table if labels else votes
        # Machines that are columns of one sheet cannot share a column of confidences.
        is_alone = (
            not labels or sum(each is not None and each.table is table for each in machines.values()) == 1
        )
        if given and not paired and not (is_alone and len(given) == 1):
            raise AnnomapError(
                'Give one --confidence for each --machine, in the same order, and "" for none.'
            )
        if given:
            wanted = paired.get(name, given[0])
            column = wanted and table.sheet.column(wanted, "--confidence")
        else:
            usual = [f"{name}_confidence", f"confidence_{name}", *["confidence"] * is_alone]
            column = next(filter(None, map(table.sheet.find, usual)), "")
        if column:
            found[name] = Column(table, column)
    return found
