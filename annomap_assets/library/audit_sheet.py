"""The audit's sheet: what the adjudicator sees, and reading it back."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.sheet import Sheet, combine
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import DatasetSettings, check_encoding
from annomap_assets.questions import question_of
from annomap_assets.store.sheets import unescape_formula

KEY = "audit_row"
ANSWER = "audited_label"
MOST_CHOICES_SHOWN = 12


def blind_sheet(frame: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    """The drawn rows that have no answer yet. Nothing in it tells who said what."""
    rows = frame.filter(pl.col(KEY).is_not_null(), pl.col("label").is_null())
    texts = ["text"] if rows["text"].count() else []
    sheet = rows.select(KEY, "item_id", *texts, pl.col("label").alias(ANSWER))
    choices = pl.lit(" / ".join(classes))
    return sheet.with_columns(choices=choices) if len(classes) <= MOST_CHOICES_SHOWN else sheet


def read_answers(
    paths: Sequence[Path],
    encoding: str,
    frame: pl.DataFrame,
    settings: DatasetSettings,
    classes: Sequence[str],
) -> pl.DataFrame:
    """The rows of `frame` that these sheets answer, with the answer as their label."""
    sheets = read_sheets(paths, ReadOptions(check_encoding(encoding, AnnomapError), expected=(KEY, ANSWER)))
    sheet = combine([_two_columns(each) for each in sheets])
    labels = _label_reader(settings, classes)
    drawn = set(frame[KEY])
    answers: dict[str, tuple[str, int]] = {}
    for index, (cell, answer) in enumerate(sheet.rows.select(KEY, ANSWER).iter_rows()):
        key = cell.lower()
        try:
            label = labels.read(answer) if answer else None
        except BadCell as error:
            raise AnnomapError(
                f"{sheet.place(index)}: {quote(answer)} is not one of {quote_all(classes, MOST_CHOICES_SHOWN)}.\n"
                "Correct it, or leave the cell empty."
            ) from error
        if label is None:
            continue
        if key not in drawn:
            raise AnnomapError(
                f"{sheet.place(index)}: {KEY} {quote(cell)} is not in this dataset's current audit, and a row "
                f"that was not drawn would bias it.\nCheck --dataset, and leave the {KEY} column as it was exported."
            )
        earlier, place = answers.setdefault(key, (label, index))
        if earlier != label:
            raise AnnomapError(
                f"{sheet.place(index)} answers {quote(label)}, but {sheet.place(place)} answers "
                f"{quote(earlier)} for the same item.\nKeep one of them."
            )
    if not answers:
        raise AnnomapError(f"{sheet.name} has no answers.\nFill in its {ANSWER} column, and save it.")
    given = pl.DataFrame({KEY: list(answers), "label": [label for label, _ in answers.values()]})
    return frame.rename({"label": "previous"}).join(given, on=KEY, maintain_order="left")


def _label_reader(settings: DatasetSettings, classes: Sequence[str]) -> LabelReader:
    """Reads answers as the votes were read, except that they are classes already, so are not cut again."""
    keys = set(map(label_key, classes))
    label_map = {old: new for old, new in settings.label_map.items() if label_key(old) not in keys}
    own = settings.model_copy(
        update={"order": list(classes), "cut": [], "present": None, "label_map": label_map}
    )
    return question_of(own).reader(own, dict.fromkeys(classes, 1), Notes())


def _two_columns(sheet: Sheet) -> Sheet:
    columns = []
    for name in (KEY, ANSWER):
        if not (found := sheet.find(name)):
            raise AnnomapError(
                f"{sheet.name} has no column {quote(name)}. Its columns are {quote_all(sheet.columns)}.\n"
                "Use the sheet from `annomap audit export`, and keep its header."
            )
        columns.append(unescape_formula(pl.col(found)).str.strip_chars().fill_null("").alias(name))
    return sheet.with_columns(*columns)
