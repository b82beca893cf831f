"""Which columns hold the votes: from the settings, else from the export's format, else from their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.messages import Change, Unclear, quote_all
from annomap_assets.ingest.sheet import SOURCE, Sheet
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import DatasetSettings

Shape = Literal["one row per vote", "one column per annotator", "vote slots", "one file per annotator"]
Reshaped = tuple[Sheet, DatasetSettings]
"""A sheet, with settings that name its new columns."""
SAMPLE_ROWS = 5_000
_VOTER = re.compile(
    "(annotator|annotation|worker|rater|coder|labell?er|judge|reviewer|screener|labels?|rating|vote|score|ann)(.+)"
    "|([arc])(\\d+)"
)
_KNOWN = tuple(names.KNOWN)
_NUMBERED_VOTER = re.compile(r"\d+|[a-z]")
_NOT_A_VOTE = re.compile(
    r"(?<![a-z])(final|gold|true|truth|majority|consensus|agreed|agreement|adjudicated|mean|avg|average|median"
    r"|std|sum|total|count|conf|confidence|notes?|comments?|remarks?|reason|rationale|time|date)(?![a-z])"
)


@dataclass(frozen=True)
class Layout:
    """Where a sheet's votes are."""

    shape: Shape
    annotators: Sequence[str]
    """One column for each of `labels`, or none where each of those is an annotator."""
    labels: Sequence[str]


def with_columns_named(settings: DatasetSettings, **columns: Any) -> DatasetSettings:
    return settings.model_copy(update={key: value for key, value in columns.items() if value})


def unclear(sheet: Sheet, doubt: str, *changes: Change) -> Unclear:
    return Unclear(f"{sheet.name}: {doubt}.\nIts columns are {quote_all(sheet.columns)}.", *changes)


def choose_layout(sheet: Sheet, settings: DatasetSettings, files: int) -> Layout:
    labels = list(dict.fromkeys(_label_column(sheet, name) for name in settings.label))
    annotators = [sheet.column(name, "--annotator") for name in settings.annotator]
    if settings.annotator_from:
        annotators = [SOURCE]
    if sheet.export:
        return _export_layout(sheet, annotators, labels)
    free = sheet.others([*settings.other_columns, *labels, *annotators])
    if len(labels) > 1:
        if annotators and len(annotators) != len(labels):
            doubt = "each --label needs its own --annotator. Give them in pairs, or only one --label"
            raise unclear(sheet, doubt, *({"label": [label]} for label in labels))
        return Layout("vote slots" if annotators else "one column per annotator", annotators, labels)
    if annotators := annotators or annotator_column(sheet, free):
        rest = [column for column in free if column not in annotators]
        shape: Shape = "one file per annotator" if annotators == [SOURCE] else "one row per vote"
        return Layout(shape, annotators, labels or [_guess_label(sheet, rest)])
    if not labels and (layout := _numbered_columns(sheet, free)):
        return layout
    if files > 1:
        if not labels:
            _check_not_wide(sheet, free)
        return Layout("one file per annotator", [SOURCE], labels or [_guess_label(sheet, free)])
    if labels and settings.machine:
        return Layout("one column per annotator", [], labels)
    doubt = "no column names the annotator. Give --annotator, a --label for each annotator's column, or a file for each"
    raise unclear(sheet, doubt)


def _label_column(sheet: Sheet, name: str) -> str:
    """An export's question may be named without its prefix, even if an input has that name too."""
    questions = sheet.export.questions if sheet.export and name not in sheet.columns else ()
    matches = [each for each in questions if names.name_key(name) in re.split("[.:]", names.name_key(each))]
    return matches[0] if len(matches) == 1 else sheet.column(name, "--label")


def _export_layout(sheet: Sheet, annotators: list[str], labels: list[str]) -> Layout:
    assert sheet.export is not None
    questions = sheet.export.questions
    if not labels and not questions:
        raise AnnomapError(
            f"{sheet.name} is a {sheet.export.tool} export with no answers in it.\nExport it again."
        )
    if len(labels or questions) > 1:
        raise Unclear(
            f"{sheet.name} is a {sheet.export.tool} export with the questions {quote_all(questions)}.\n"
            "Give --all-questions, or choose one with --label.",
            {"all_questions": True, "label": None},
            *({"label": [question]} for question in labels or questions),
        )
    annotator = annotators[0] if annotators else sheet.export.annotator or SOURCE
    shape: Shape = "one file per annotator" if annotator == SOURCE else "one row per vote"
    return Layout(shape, [annotator], labels or questions)


def annotator_column(sheet: Sheet, free: list[str]) -> list[str]:
    """The one column that names each row's annotator, if there is one."""
    found = names.named(free, names.ANNOTATOR)
    # A "user" or "reviewer" is as often the text's author.
    certain = [column for column in found if not re.search("user|reviewer|participant", column.lower())]
    if not certain and _numbered_columns(sheet, free):
        return []
    found = certain or [column for column in found if not _is_author(sheet, column, free)]
    if not same_grouping(sheet, found):
        doubt = f"the annotator could be {quote_all(found)}. Choose with --annotator"
        raise unclear(sheet, doubt, *({"annotator": [column]} for column in found))
    return found[:1]


def _item_column(free: list[str]) -> str | None:
    """A first guess, since the item is only chosen once the votes are."""
    return next(iter(names.named(free, names.ITEM + names.TEXT)), None)


def _files_differ(sheet: Sheet, item: str, column: str) -> bool:
    """Whether two files give one item different values."""
    rows = pl.DataFrame({"item": sheet.rows[item], "value": sheet.rows[column], "file": sheet.rows[SOURCE]})
    counts = rows.drop_nulls().group_by("item").n_unique()
    return bool(((counts["value"] > 1) & (counts["file"] > 1)).any())


def _is_author(sheet: Sheet, column: str, free: list[str]) -> bool:
    """Files that disagree about items, yet always name the same user for each, are the annotators."""
    item = _item_column(free)
    if not item or sheet.rows[SOURCE].n_unique() == 1 or _files_differ(sheet, item, column):
        return False
    return any(_files_differ(sheet, item, other) for other in free)


def _check_not_wide(sheet: Sheet, free: list[str]) -> None:
    """Files with no item in common are more likely batches of a wide sheet than annotators."""
    item, final = _item_column(free), names.named(free, names.LABEL)
    if item and final and sheet.rows[item].is_unique().all():
        alike = _within(sheet, free, final[:1])
        if len(alike) > 1:
            raise _which_annotators(sheet, alike)


def _which_annotators(sheet: Sheet, likely: list[str]) -> Unclear:
    doubt = "no column names the annotator. If each of several columns is an annotator, give each as --label"
    return unclear(sheet, doubt, {"label": likely})


def same_grouping(sheet: Sheet, columns: list[str]) -> bool:
    """Whether these all name the same things, as an id and a name do."""
    rows = pl.DataFrame([sheet.rows[column] for column in columns]).head(SAMPLE_ROWS)
    return all(cells.n_unique() == rows.n_unique() for cells in rows)


def _guess_label(sheet: Sheet, free: list[str]) -> str:
    found = names.named(free, names.LABEL)
    rest = [c for c in free if not names.named([c], names.ITEM + names.TEXT + names.TIME + names.TOPIC)]
    if len(found) == 1 or names.named(found, ("label",)) == found[:1] != []:
        return found[0]
    if len(rest) == 1:
        return rest[0]
    doubt = "which column holds the labels is not clear. Name it with --label"
    raise unclear(sheet, doubt, *({"label": [column]} for column in found))


def _numbered_columns(sheet: Sheet, free: list[str]) -> Layout | None:
    """`TurkId1, Score1, TurkId2, Score2` are slots, and `coder_a, coder_b` are annotators."""
    numbered: defaultdict[str, dict[str, str]] = defaultdict(dict)
    voters: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for column in free:
        key = names.name_key(column)
        if match := re.fullmatch(r"(\D+)(\d+)(\D*)", key):
            numbered[match[1] + match[3]][match[2]] = column
        if (match := _VOTER.fullmatch(key)) and not is_derived(column):
            voters[(match[1] or match[3]).removesuffix("s")][column] = match[2] or match[4]
    people = [slots for stem, slots in numbered.items() if stem in names.ANNOTATOR and len(slots) > 1]
    if people:
        beside = {
            stem: s for stem, s in numbered.items() if s is not people[0] and s.keys() == people[0].keys()
        }
        votes = [slots for stem, slots in beside.items() if stem.endswith(names.LABEL)]
        if len(votes) == 1:
            return Layout("vote slots", list(people[0].values()), [votes[0][slot] for slot in people[0]])
        if beside and (votes or _never_agree(sheet, list(people[0].values()))):
            labels = (votes or list(beside.values()))[0]
            change = {"annotator": list(people[0].values()), "label": [labels[slot] for slot in people[0]]}
            doubt = "which columns hold each annotator's label is not clear. Give --annotator and --label in pairs"
            raise unclear(sheet, doubt, change)
    groups = [columns for columns in voters.values() if len(columns) > 1]
    if len(groups) == 1 and _sharing_labels(sheet, list(groups[0])) == list(groups[0]):
        _check_all_annotators(sheet, groups[0], free)
        return Layout("one column per annotator", [], list(groups[0]))
    return None


def is_derived(column: str) -> bool:
    """`label_final` and `rater1Confidence` stand beside votes, and are none."""
    return bool(_NOT_A_VOTE.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower()))


def _never_agree(sheet: Sheet, columns: list[str]) -> bool:
    """Two votes are sometimes equal, but nobody fills two slots of one item."""
    return not any((sheet.rows[columns[0]] == sheet.rows[other]).any() for other in columns[1:])


def _check_all_annotators(sheet: Sheet, endings: dict[str, str], free: list[str]) -> None:
    """Refuses columns that only begin alike, as `anna` and `anne` do, or that are several questions."""
    columns, item = list(endings), _item_column(free)
    if item and sheet.rows[SOURCE].n_unique() > 1 and any(_files_differ(sheet, item, c) for c in columns):
        doubt = "the files disagree. If each is an annotator, choose one question. Else repeat --label"
        raise unclear(sheet, doubt, {"label": columns[:1]})
    numbered = [column for column in columns if _NUMBERED_VOTER.fullmatch(endings[column])]
    # After "ann", a letter is more often the end of a name.
    if numbered == columns and not any(re.fullmatch("[Aa]nn[a-z]", column) for column in columns):
        return
    if 1 < len(numbered) < len(columns):
        raise _which_annotators(sheet, numbered)
    slots = {match[0]: column for column in columns[::-1] if (match := re.match(r"\d+", endings[column]))}
    if 1 < len(slots) <= len(columns) / 2:
        raise _which_annotators(sheet, [column for column in columns if column in slots.values()])
    if others := _within(sheet, free, columns):
        raise _which_annotators(sheet, columns + others)


def _within(sheet: Sheet, free: list[str], labels: list[str]) -> list[str]:
    """The other columns of unknown use that hold nothing but these columns' labels."""
    sample = sheet.rows.head(SAMPLE_ROWS)
    known = set().union(*(_keys(sample[column]) for column in labels))
    rest = [c for c in free if c not in labels and not names.named([c], _KNOWN) and not is_derived(c)]
    return [column for column in rest if set() < _keys(sample[column]) <= known]


def _keys(cells: pl.Series) -> set[str]:
    return set(map(label_key, cells.drop_nulls().unique(maintain_order=True).head(200))) - {""}


def _sharing_labels(sheet: Sheet, columns: list[str]) -> list[str]:
    """The columns that are empty, or have a value in common with another of them."""
    sample = sheet.rows.head(SAMPLE_ROWS)
    values = {column: _keys(sample[column]) for column in columns}
    holders = Counter(chain(*values.values()))
    is_small = sample.height < 20
    return [c for c in columns if is_small or not values[c] or any(holders[key] > 1 for key in values[c])]
