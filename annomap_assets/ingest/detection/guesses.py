"""Readings to suggest where the columns' names do not tell. None is used unless the user gives it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.detection.forms import status_columns
from annomap_assets.ingest.detection.layout import SAMPLE_ROWS, is_derived
from annomap_assets.ingest.detection.matrices import has_numbered_columns, matrix_columns, row_names
from annomap_assets.ingest.detection.pairs import pair_options
from annomap_assets.ingest.messages import Change
from annomap_assets.ingest.shapes.choice_columns import choice_groups, is_choice
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import DatasetSettings

_ROWS = 100_000
_MOST_COLUMNS = 30
_MOST_LABEL_OPTIONS = 12
_WHO = re.compile("annot|author|worker|rater|coder|judge|labell?er|review|person|user|who|by$|name")


def likely_readings(sheet: Sheet, settings: DatasetSettings) -> list[Change]:
    """Likeliest first."""
    free = sheet.others(settings.other_columns)
    if comparisons := _comparisons(sheet, settings, free):
        return comparisons
    has_annotator = any(map(names.is_person, names.named(free, names.ANNOTATOR)))
    is_long = settings.label or settings.annotator or settings.rows or has_annotator
    free = [column for column in free if column not in _rivals(sheet)]
    columns = [] if is_long else max(matrix_columns(sheet, free), _slider_columns(sheet, free), key=len)
    matrices: list[Change] = []
    if len(columns) > 1:
        is_few = len(columns) <= _MOST_LABEL_OPTIONS and not has_numbered_columns(sheet)
        needs_first = row_names(sheet) is not None and not names.named(sheet.columns, names.ITEM + names.TEXT)
        matrices.append({"label": columns} if is_few and not needs_first else {"rows": "items"})
        first = sheet.rows[sheet.columns[0]].head(20).drop_nulls()
        is_likelier = len(columns) > sheet.rows.height or all(map(names.is_person, first))
        has_items = settings.item or names.named(sheet.columns, names.TEXT)
        if not has_items and (is_likelier or has_numbered_columns(sheet)):
            matrices.insert(0 if is_likelier else 1, {"rows": "annotators"})
    return [*_tick_boxes(sheet, settings, free), *vote_rows(sheet, settings), *matrices]


def _rivals(sheet: Sheet) -> list[str]:
    """`model_a` and `model_b` share their values as two annotators' columns do, but never within a row."""
    found = [
        c for c in sheet.columns if re.fullmatch(r"(model|system)[ab12xy]|left|right", names.name_key(c))
    ]
    return found if len(found) > 1 and not (sheet.rows[found[0]] == sheet.rows[found[1]]).any() else []


def _slider_columns(sheet: Sheet, free: list[str]) -> list[str]:
    """Annotators on a slider seldom give the same number, but their columns rise and fall together."""
    rest = [column for column in names.unknown(free[:_MOST_COLUMNS]) if not is_derived(column)]
    sample = sheet.rows.head(SAMPLE_ROWS)
    numeric = [c for c in rest if _may_be_slider(sample[c], may_rise=True) and c != row_names(sheet)]
    values = pl.DataFrame([sample[c].replace(["-99", "-999"], None).cast(pl.Float64) for c in numeric])
    alike = {
        column
        for pair in combinations(values.columns, 2)
        if (values.select(pl.corr(*pair, method="spearman").fill_nan(0)).item() or 0) > 0.5
        for column in pair
    }
    return [column for column in rest if column in alike]


def _comparisons(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> list[Change]:
    """Where a column says which of two systems won, no other reading is likely."""
    if settings.label or settings.pair:
        return []
    found = {column: pair for column in free[:_MOST_COLUMNS] if (pair := pair_options(sheet, column))}
    if len(found) > 1 and not names.named(free, names.ANNOTATOR):  # a column for each annotator
        return [next(iter(found.values())) | {"label": list(found)}]
    usual = names.named(found, names.WINNER + names.LABEL)
    return [found[column] | {"label": [column]} for column in usual or found]


def _tick_boxes(sheet: Sheet, settings: DatasetSettings, free: list[str]) -> list[Change]:
    """Several yes-or-no columns on each annotator's row are tags."""
    if settings.label or settings.tag or not (settings.annotator or names.named(free, names.ANNOTATOR)):
        return []
    statuses = status_columns(sheet)
    rest = [column for column in names.unknown(free) if column not in (*statuses, *settings.annotator)]
    groups = [list(each) for each in choice_groups(sheet, rest).values()]
    boxes = [column for column in rest if sheet.rows[column].count() and is_choice(sheet, column, column)]
    if names.named(free, names.LABEL) or len(boxes) < 2:
        return []
    return [{"tag": columns} for columns in groups or [boxes]]


def header_is_data(sheet: Sheet) -> bool:
    """Whether the names of the columns are values like those below them."""
    if sheet.export or sheet.shape or "JSON" in sheet.format or has_numbered_columns(sheet):
        return False
    if names.KNOWN.intersection(map(names.name_key, sheet.columns)):
        return False
    sample = pl.concat([sheet.rows[column].head(SAMPLE_ROWS).alias("") for column in sheet.columns])
    values = {"na", "nan", *map(label_key, sample.drop_nulls().unique(maintain_order=True).head(50_000))}
    named = [column for column in sheet.columns if not re.fullmatch(r"column \d+|-?\d+\.\d+", column)]
    foreign = [column for column in named if label_key(column) not in values]
    return foreign in ([], sheet.columns[:1]) and len(foreign) < len(sheet.columns)


def _may_be_slider(cells: pl.Series, *, may_rise: bool = False) -> bool:
    values = cells.drop_nulls().cast(pl.Float64, strict=False)
    is_named = names.name_key(cells.name).endswith("id") or names.named([cells.name], names.TIME)
    return not (is_named or values.has_nulls() or (values.is_sorted() and not may_rise))


def vote_rows(sheet: Sheet, settings: DatasetSettings) -> list[Change]:
    """Columns that would make each row a vote: items and annotators that recur, but never together."""
    if len(settings.label) > 1 or settings.rows or sheet.rows.height < 4:
        return []
    rows = sheet.rows.head(_ROWS)
    others = set(map(sheet.find, settings.other_columns)) - {sheet.find(settings.item or "")}
    counts = {
        c: rows[c].n_unique() for c in sheet.columns if c not in others and 2 * rows[c].count() > rows.height
    }
    usable = [
        c for c, count in counts.items() if 1 < count < 0.9 * rows.height and not names.named([c], names.TIME)
    ]
    # A slider's numbers may hardly recur, though they are neither items nor annotators.
    sliders = [c for c in counts if c not in usable and _may_be_slider(rows[c])]
    codes = {column: rows[column].hash() for column in [*usable, *sliders][:_MOST_COLUMNS]}

    @cache
    def together(first: str, second: str) -> int:
        return pl.DataFrame([codes[first], codes[second]]).n_unique()

    def options(given: Sequence[str | None], unlike: Sequence[str]) -> list[str]:
        chosen = [sheet.find(name) for name in given if name]
        return [c for c in codes if (c in chosen if chosen else not names.named([c], unlike))]

    def is_text(column: str) -> bool:
        return names.is_sentence(rows[column].drop_nulls()[0])

    def never_together(item: str, who: str) -> bool:
        """Names that are known leave room for a file that repeats its votes."""
        are_known = names.named([item], names.ITEM) and names.named([who], names.ANNOTATOR)
        return together(item, who) >= (0.6 if are_known else 0.9) * rows.height

    items = options([settings.item], names.ANNOTATOR + names.LABEL)
    people = options(settings.annotator, names.ITEM + names.TEXT + names.LABEL + names.QUESTION)
    pairs = [
        (item, who)
        for item in items
        for who in people
        if item != who and not {item, who} & set(sliders) and not is_text(who) and never_together(item, who)
    ]
    pairs.sort(
        key=lambda pair: (
            not names.named(pair[1:], names.ANNOTATOR),
            not _WHO.search(pair[1].lower()),
            not names.named(pair[:1], names.ITEM),
            is_text(pair[0]),
            counts[pair[1]] - counts[pair[0]],
        )
    )
    if not pairs:
        return []
    item, who = pairs[0]
    labels = options(settings.label, names.ITEM + names.TEXT + names.ANNOTATOR)
    labels = [c for c in labels if c not in (item, who) and together(c, who) > counts[who]]
    # Three columns of the same labels are a matrix, however seldom two of them agree.
    labels = [c for c in labels if 2 * rows[item].unique().is_in(rows[c].implode()).sum() <= counts[item]]
    # What never differs within an item is more likely its topic than a vote.
    labels = [c for c in labels if together(c, item) > counts[item]] or labels[:1]
    labels.sort(key=lambda c: (not names.named([c], names.LABEL), is_derived(c), counts[c]))
    return [{"item": item, "annotator": [who], "label": [label]} for label in labels[:3]]
