"""Finding a study's questions in its files: what they are, of which kind, and when each was asked."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits, names
from annomap_assets.ingest.checks.refinements import ordered_scale
from annomap_assets.ingest.cleaning.cells import SHORT_SCALE, choices_in
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.cleaning.tags import names_with_commas
from annomap_assets.ingest.detection.forms import status_columns
from annomap_assets.ingest.detection.layout import annotator_column, is_derived, unclear
from annomap_assets.ingest.detection.roles import Roles, vote_sheet
from annomap_assets.ingest.detection.rows import is_one_of
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.paths import is_file_name
from annomap_assets.ingest.reading import Sources
from annomap_assets.ingest.shapes.questions import answer_columns, varies
from annomap_assets.ingest.shapes.spans import holds_spans
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import clean, label_key, number, plain_key
from annomap_assets.project.datasets import SCALE_SETTINGS, DatasetSettings
from annomap_assets.project.studies import Member, question_values
from annomap_assets.questions.reading import roles_of
from annomap_assets.questions.tags import TagReader

Values = dict[str, Any]
_ANY_TAG = "\0"
# How unlikely it must be that a question's blanks follow another's answer by chance.
_BY_CHANCE = 1e-4
_MOST_BRANCHES = 20


def with_questions(sources: Sources, values: Values, options: Mapping[str, Any]) -> Values:
    """A dataset's table in annomap.toml, with the questions and tags that the options of `add` ask for spelled out."""
    settings = sources.settings
    named = options.get("question") or ()
    tags = options.get("tags") is True
    if settings.questions and tags:
        raise AnnomapError("--tags is for one question of this study.\nGive it with --name NAME.QUESTION.")
    if not (named or options.get("all_questions") or (settings.question_column and not settings.questions)):
        return values | (tags_of_question(sources, None) if tags else _if_spans(sources))
    sheet = vote_sheet(sources.sheets, settings)
    asked = _asked(sheet, settings, named)
    _check_limit(sheet, asked, "questions")
    questions = _described(sources, sheet, asked, may_be_tags=tags)
    values = {key: value for key, value in values.items() if key not in ("questions", "seen_questions")}
    if tags and not any("tags" in own for own in questions.values()):
        raise AnnomapError(
            f"{sheet.name}: no answer to {quote_all(asked)} holds several labels.\nDrop --tags."
        )
    if len(asked) == 1 and not settings.question_column:
        return values | {"label": asked[0]} | questions[asked[0]]
    return values | ({} if named else {"seen_questions": asked}) | {"questions": questions}


def _if_spans(sources: Sources) -> Values:
    """Spans need no option where they are the only answers, or the ones that are named."""
    settings, sheets = sources.settings, sources.sheets
    if settings.builtin or settings.is_study or settings.kind != "choice" or settings.cut:
        return {}
    found = []
    for sheet in sheets:
        others = sheet.others(settings.other_columns)
        usual = sheet.export.questions if sheet.export else names.named(others, names.LABEL)
        if columns := [*filter(None, map(sheet.find, settings.label))] or usual:
            found.append(all(holds_spans(sheet.rows[column]) for column in columns))
        else:
            found.append(any(holds_spans(sheet.rows[column]) for column in others))
    return {"spans": True} if any(found) else {}


def tags_of_question(sources: Sources, question: str | None) -> Values:
    return _all_tags(roles_of(sources, _member(sources.settings, question)))


def _all_tags(roles: Roles) -> Values:
    return dict.fromkeys(("tags", "seen_tags"), tags_of(roles))


def gained(sources: Sources) -> dict[tuple[str, ...], Any]:
    """The settings that take in what the files hold and never did before, by their place in the study's table."""
    study, changes = sources.settings, dict[tuple[str, ...], Any]()
    asked: list[str | None] = [*study.questions] or [None]
    for question in asked:
        own = study.questions[question] if question else study.model_dump()
        if own.get("tags") and own.get("seen_tags"):
            listed, seen = (member := _member(study, question)).tags, member.seen_tags
            known = set(map(label_key, [*listed, *seen]))
            if new := [tag for tag in tags_of(roles_of(sources, member)) if label_key(tag) not in known]:
                place = ("questions", question) if question else ()
                changes |= {(*place, "tags"): [*listed, *new], (*place, "seen_tags"): [*seen, *new]}
    if study.seen_questions:
        sheet = vote_sheet(sources.sheets, study)
        known = set(map(plain_key, [*study.questions, *study.seen_questions]))
        if new := [question for question in _asked(sheet, study) if plain_key(question) not in known]:
            _check_limit(sheet, [*study.questions, *new], "questions")
            questions = _described(sources, sheet, [*study.questions, *new], may_be_tags=False)
            changes |= {("questions", each): questions[each] for each in new}
            changes["seen_questions",] = [*study.seen_questions, *new]
    return changes


def _described(
    sources: Sources, sheet: Sheet, asked: Sequence[str], *, may_be_tags: bool
) -> dict[str, Values]:
    """Each question's own settings."""
    _check_references(sources, sheet, asked)
    study = sources.settings.model_copy(update={"questions": {question: {} for question in asked}})
    questions = {each: _scale(roles_of(sources, _member(study, each)), may_be_tags) for each in asked}
    for question, conditions in () if study.question_column else _conditions(sheet, questions):
        questions[question]["asked_if"] = conditions
    return questions


def _member(study: DatasetSettings, question: str | None) -> Member:
    # What is only joined to the votes is left for the reading itself, which may find it wanting.
    alone: Values = {"reviews": [], "gold": None, "gold_cut": [], "trusted": None, "corrected": None}
    place = {"study": "", "question": question, "question_name": ""}
    return Member.model_validate(question_values(study, question) | alone | place)


def _check_limit(sheet: Sheet, found: Sequence[str], noun: str) -> None:
    if len(found) > limits.QUESTIONS:
        raise AnnomapError(
            f"{sheet.name}: {len(found):,} {noun}, such as {quote_all(found[:3])}, are over the limit of "
            f"{limits.QUESTIONS}.\nCheck that the right column is named, or choose some with --question or --present."
        )


def _check_references(sources: Sources, sheet: Sheet, asked: Sequence[str]) -> None:
    """One column of a machine's or an expert's labels would otherwise be taken to answer every question."""
    settings = sources.settings
    given = [(key, getattr(settings, key)) for key in ("gold", "trusted", "corrected")]
    for option, name in [*given, *(("machine", each) for each in settings.machine)] if len(asked) > 1 else ():
        if name and is_file_name(name):
            needed = [settings.question_column] if settings.question_column else asked
            is_shared = not all(part.find(c) for part in sources.side(settings)[name] for c in needed)
        else:
            is_shared = bool(name and sheet.find(name) and not settings.question_column)
        if is_shared:
            raise AnnomapError(
                f"--{option} {quote(name)} does not say which question it answers.\nDrop it here, and give it to "
                f"one question afterwards: annomap add --name NAME.QUESTION --{option} {quote(name)}"
            )


def _of_rubric(sheet: Sheet, column: str, named: Sequence[str]) -> list[str]:
    cells = clean(sheet.rows[sheet.column(column, "--question-column")])
    sheet.refuse(cells.is_null(), f"{quote(cells.name)} names no question.\nFill it in, or remove the row.")
    counts = cells.alias("name").value_counts().sort("count", "name", descending=[True, False])
    spellings: dict[str, str] = {}
    for name in named or counts["name"]:
        spellings.setdefault(plain_key(name), name)
    return sorted(spellings.values(), key=plain_key)


def _asked(sheet: Sheet, settings: DatasetSettings, named: Sequence[str] = ()) -> list[str]:
    """The questions that were named, or else all."""
    if settings.question_column:
        return _of_rubric(sheet, settings.question_column, named)
    if named:
        return list(dict.fromkeys(_column(sheet, name) for name in named))
    if sheet.export:
        kinds, asked = sheet.export.kinds, list(sheet.export.questions)
        asked += [each for each, kind in kinds.items() if kind == "spans" and each not in asked]
        return [each for each in asked if each in kinds or not _is_remark(sheet.rows[each])] or asked
    free = sheet.others([*settings.other_columns, *settings.annotator])
    people = [] if settings.annotator else annotator_column(sheet, free)
    item = sheet.find(settings.item or "") or next(iter(names.named(free, names.ITEM + names.TEXT)), None)
    item = item or next(filter(None, map(sheet.find, settings.text)), None)
    others = names.named(free, names.ITEM + names.TEXT + names.TIME + names.TOPIC + names.ANNOTATOR)
    others += [
        column for column in status_columns(sheet) if sheet.rows[column].is_in(["2", "Incomplete"]).any()
    ]
    free = [
        c for c in free if c not in (*people, *others) and not is_derived(c) and _is_answer(sheet, c, people)
    ]
    doubt = unclear(sheet, "which columns are questions is not clear. Name each with --question")
    if not item or not free:
        raise doubt
    answers = {each for each in answer_columns(sheet, item, free) if not _is_remark(sheet.rows[each])}
    # A slider has too many values to pass for a choice, but differs within an item as answers do.
    sliders = (c for c in free if _numbers(sheet.rows[c]) and varies(sheet, c, within=item))
    spans = (column for column in free if holds_spans(sheet.rows[column]))
    if not (asked := sorted(answers.union(sliders, spans), key=free.index)):
        raise doubt
    return asked


def _column(sheet: Sheet, name: str) -> str:
    questions = sheet.export.questions if sheet.export else ()
    own = [each for each in questions if names.named([each], [names.name_key(name)])]
    return own[0] if len(own) == 1 else sheet.column(name, "--question")


def _is_remark(cells: pl.Series) -> bool:
    """Free text, which hardly ever repeats."""
    given = clean(cells).drop_nulls()
    is_list = given.str.contains(r"^[\[{]|;|\|").any()
    return not _numbers(cells) and not is_list and given.n_unique() > 0.8 * len(given)


def _is_answer(sheet: Sheet, column: str, people: Sequence[str]) -> bool:
    """Unlike an empty column, a vote's own id, or an annotator's demographics."""
    cells = sheet.rows[column].drop_nulls()
    is_id = names.name_key(column).endswith("id") and cells.is_unique().all()
    return bool(len(cells)) and not is_id and all(varies(sheet, column, each) for each in people)


def _numbers(cells: pl.Series) -> list[float]:
    """The distinct values in order, if nearly all are numbers. A few may stand for a missing answer."""
    values = [number(cell) for cell in clean(cells).drop_nulls().unique()]
    found = sorted({float(value) for value in values if value is not None})
    return found if len(found) > 2 * values.count(None) else []


def _answers(roles: Roles) -> pl.Series:
    """The people's cells. A machine's may hold anything."""
    rows, layout = roles.votes.sheet.rows, roles.layout
    if len(layout.annotators) == 1:
        rows = rows.filter(~clean(rows[layout.annotators[0]]).is_in(list(roles.machines)).fill_null(False))
    return clean(pl.concat([rows[column].alias("answer") for column in layout.labels])).drop_nulls()


def _scale(roles: Roles, may_be_tags: bool) -> Values:
    """What one question must say of its scale, where the study's does not fit its answers."""
    settings, export, cells = roles.settings, roles.votes.sheet.export, _answers(roles)
    kind = export.kinds.get(roles.layout.labels[0]) if export else None
    if holds_spans(cells):
        return {"spans": True}
    written = cells.unique().to_list()
    numbers, keys = _numbers(cells), set(map(label_key, written))
    if settings.present or settings.pair or settings.label_map.keys() & set(written):
        return {}
    if kind == "tags" or (
        not numbers and _hold_several(dict(cells.value_counts().rows()), always_split=may_be_tags)
    ):
        return _all_tags(roles)
    if order := ordered_scale(roles):
        return {"order": order}
    declared = set(map(label_key, settings.order))
    if (numbers and (settings.interval or settings.cut)) or 2 * len(keys & declared) > len(keys):
        return {}
    if numbers and (kind == "number" or len(numbers) > SHORT_SCALE):
        return {"interval": True}
    if numbers and kind == "rating" and all(each.is_integer() for each in numbers):
        return {"order": list(range(int(numbers[0]), int(numbers[-1]) + 1))}
    return {"order": []} if settings.model_fields_set & set(SCALE_SETTINGS) else {}


def _hold_several(cells: dict[str, int], *, always_split: bool) -> bool:
    keys = names_with_commas(cells) if always_split else set(map(label_key, cells))
    try:
        return any(len(choices_in(cell, keys, always_split=always_split)) > 1 for cell in cells)
    except BadCell:
        return False  # Reading it will say where.


def tags_of(roles: Roles) -> list[str]:
    """Each under its commonest spelling, in the order of the alphabet."""
    cells = dict(_answers(roles).value_counts().rows())
    reader = TagReader(roles.settings.model_copy(update={"present": _ANY_TAG, "order": []}), cells, Notes())
    counts: Counter[str] = Counter()
    for cell, count in cells.items():
        try:
            counts.update({tag: count for tag, _ in reader.labels_in(cell).values()})
        except BadCell as error:
            raise AnnomapError(f"{roles.votes.sheet.name}: the label {quote(cell)} {error}") from None
    spellings: dict[str, str] = {}
    for tag in sorted(counts, key=lambda tag: (-counts[tag], tag)):
        spellings.setdefault(label_key(tag), tag)
    if not spellings:
        raise AnnomapError(f"{roles.votes.sheet.name}: no vote has a tag.\nCheck --label, or drop --tags.")
    _check_limit(roles.votes.sheet, list(spellings.values()), "tags")
    return [spellings[key] for key in sorted(spellings)]


def _conditions(sheet: Sheet, questions: dict[str, Values]) -> Iterator[tuple[str, list[str]]]:
    """The questions that are only ever answered after certain answers to another."""
    answers = {question: clean(sheet.rows[question]) for question in questions}
    choices = {q: cells for q, cells in answers.items() if not questions[q].keys() & {"tags", "interval"}}
    for question, cells in answers.items():
        found = []
        for other, given in choices.items() if cells.has_nulls() else ():
            leading = given.filter(cells.is_not_null())
            if other == question or leading.has_nulls() or leading.n_unique() > _MOST_BRANCHES:
                continue
            values = list({plain_key(each): each for each in leading.unique().sort()}.values())
            shown = int(is_one_of(given, values).sum())
            # The chance that as many rows, drawn at random, would all be among those.
            drawn = np.arange(len(leading))
            if np.prod((shown - drawn) / (given.count() - drawn)) < _BY_CHANCE:
                found.append((shown, [f"{other}={value}" for value in values]))
        if found:
            yield question, min(found)[1]
