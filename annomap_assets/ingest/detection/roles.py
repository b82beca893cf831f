"""What every column of a dataset's sheets is for."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.detection.file_names import annotators_of_files
from annomap_assets.ingest.detection.forms import filled_forms
from annomap_assets.ingest.detection.guesses import header_is_data, likely_readings
from annomap_assets.ingest.detection.items import guess_item, guess_texts, named_texts
from annomap_assets.ingest.detection.layout import (
    Layout,
    Reshaped,
    choose_layout,
    unclear,
    with_columns_named,
)
from annomap_assets.ingest.detection.pairs import with_sides
from annomap_assets.ingest.detection.rows import (
    asked_rows,
    control_rows,
    rubric_rows,
    selected_rows,
    voting_rows,
)
from annomap_assets.ingest.detection.side_tables import (
    attribute_columns,
    check_no_machine_files,
    confidence_columns,
    is_about,
    keyed_by_item,
    label_column,
    without_prefix,
)
from annomap_assets.ingest.messages import Unclear, quote
from annomap_assets.ingest.paths import is_file_name, label_files
from annomap_assets.ingest.sheet import (
    ROW,
    SOURCE,
    Column,
    KeyedSheet,
    Sheet,
    combine,
    find_column,
    require_column,
)
from annomap_assets.ingest.spelling import joined_text
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.studies import Member


@dataclass(frozen=True)
class Roles:
    """All that cleaning needs to know of a dataset's sheets."""

    votes: KeyedSheet
    layout: Layout
    settings: DatasetSettings
    """With the columns named, if the sheet was reshaped."""
    time: str | None
    item_tables: list[KeyedSheet]
    texts: list[Column]
    topic: Column | None
    date: Column | None
    split: Column | None
    targets: list[Column]
    attributes: list[Column]
    conditions: list[Column]
    machines: dict[str, Column | None]
    """Each machine labeller's labels. One with no column must be among the annotators."""
    confidences: dict[str, Column]
    references: dict[str, Column]
    """The gold, trusted and corrected labels."""
    reviews: list[Column]
    controls: pl.DataFrame
    ignored: Counter[str]
    """The rows that were taken out of all the sheets."""

    @property
    def used(self) -> dict[str, list[str]]:
        """The columns that were chosen, under the name of their setting."""
        return {
            "item": [self.votes.key] if self.votes.key else [],
            "text": [column.name for column in self.texts],
            "annotator": [column for column in self.layout.annotators if column in self.votes.sheet.columns],
            "label": list(self.layout.labels),
            "time": [self.time] if self.time else [],
            "topic": [self.topic.name] if self.topic else [],
            "date": [self.date.name] if self.date else [],
            "split": [self.split.name] if self.split else [],
            "confidence": list(dict.fromkeys(column.name for column in self.confidences.values())),
            "embeddings": self.settings.vectors,
            "attribute": [column.name for column in self.attributes],
            "condition": [column.name for column in self.conditions],
        }


def _parted(sheets: list[Sheet], settings: DatasetSettings) -> tuple[list[Sheet], list[Sheet], list[Sheet]]:
    """The sheets of votes, those about items, and those about annotators."""
    asked = [] if settings.question_column else settings.questions
    named = with_columns_named(settings, label=[*asked, *settings.tag, *settings.count])
    about_items = [sheet for sheet in sheets if is_about(sheet, "items", sheets, named)]
    about_people = [sheet for sheet in sheets if is_about(sheet, "annotators", sheets, named)]
    parts = [sheet for sheet in sheets if not any(sheet is each for each in about_items + about_people)]
    return parts, about_items, about_people


def vote_sheet(sheets: list[Sheet], settings: DatasetSettings) -> Sheet:
    """The rows that are votes, on all the questions."""
    return voting_rows(selected_rows(combine(_parted(sheets, settings)[0]), settings.where), settings)


def detect_roles(
    sheets: list[Sheet],
    side: Mapping[str, list[Sheet]],
    settings: DatasetSettings,
    reshaped: Callable[[Sheet], Reshaped],
) -> Roles:
    """`sheets` are of the dataset's own files. `side` has the sheets of each other path in the settings."""
    parts, about_items, about_people = _parted(sheets, settings)
    check_no_machine_files(parts, settings)
    about_items += [sheet for path in settings.item_files for sheet in side[path]]
    about_people += [sheet for path in settings.annotator_files for sheet in side[path]]
    others = {path: voting_rows(combine(side[path]), settings) for path in label_files(settings)}
    others = {path: rubric_rows(sheet, settings, holds_votes=False) for path, sheet in others.items()}
    selected = rubric_rows(selected_rows(combine(parts), settings.where), settings, holds_votes=True)
    votes = voting_rows(selected, settings)
    try:
        given_votes, (votes, settings) = votes, reshaped(votes)
        layout = choose_layout(votes, settings, len(parts))
        votes = filled_forms(votes, given_votes, layout.labels, settings)
        votes = asked_rows(votes, layout.labels[0], settings.asked_if)
        taken = {*layout.annotators, *layout.labels, *map(votes.find, settings.other_columns)}
        keyed, texts = _items(votes, layout, taken, settings, has_side_texts=bool(about_items))
        _check_parts([] if votes.shape else parts, votes, layout, [keyed.key] if keyed.key else texts)
    except Unclear as error:
        raise _with_guesses(error, votes, settings) from None
    if SOURCE in layout.annotators:
        keyed = replace(
            keyed, sheet=votes.with_columns(annotators_of_files(votes, keyed.ids, settings.annotator_from))
        )
    if settings.pair:
        beside = [*settings.machine, settings.gold, settings.trusted, settings.corrected]
        keyed = with_sides(
            keyed, settings.pair, [*layout.labels, *filter(None, map(votes.find, filter(None, beside)))]
        )
    alike: dict[frozenset[str], list[Sheet]] = {}
    for sheet in about_items:
        alike.setdefault(frozenset(map(names.name_key, sheet.columns)), []).append(sheet)
    tables = [keyed, *(keyed_by_item(combine(each), keyed.key, texts) for each in alike.values())]

    def labels(name: str, role: str) -> Column:
        if is_file_name(name):
            table = without_prefix(keyed_by_item(others[name], keyed.key, texts), keyed.ids)
            column = label_column(table, role, layout.labels)
            return _on_the_same_pairs(column, keyed, settings.pair)
        return require_column(tables, name, f"--{role}")

    given = {"gold": settings.gold, "trusted": settings.trusted, "corrected": settings.corrected}
    machines = [name for name in settings.machine if is_file_name(name) or find_column(tables, name)]
    machine_labels = dict.fromkeys(settings.machine) | {name: labels(name, "machine") for name in machines}
    everything = [votes, *about_items, *about_people, *others.values()]
    attributes, conditions = attribute_columns(keyed.sheet, layout, about_people, settings)
    return Roles(
        votes=keyed,
        layout=layout,
        settings=settings,
        time=_time(votes, settings, taken),
        item_tables=tables[1:],
        texts=_texts(tables, settings.text or texts),
        topic=_topic(tables, settings.topic, {*layout.labels, *map(votes.find, _other_questions(settings))}),
        date=require_column(tables, settings.date, "--date") if settings.date else None,
        split=_split(tables, settings.split),
        targets=[require_column(tables, name, "--target") for name in settings.target],
        attributes=attributes,
        conditions=conditions,
        machines=machine_labels,
        confidences=confidence_columns(keyed, machine_labels, settings),
        references={kind: labels(name, kind) for kind, name in given.items() if name},
        reviews=[column for path in settings.reviews for column in _reviewed_labels(others[path], settings)],
        controls=control_rows(selected, layout.labels, settings),
        ignored=sum((sheet.ignored for sheet in everything), Counter[str]()),
    )


def _with_guesses(error: Unclear, votes: Sheet, settings: DatasetSettings) -> Unclear:
    if votes.export or votes.shape:
        return error
    changes = [*error.changes, *likely_readings(votes, settings)]
    if not header_is_data(votes):
        return Unclear(str(error), *changes)
    return Unclear(
        f"{error}\nThese look like labels, not names. If the file has no header, give --no-header.",
        {"no_header": True},
        *changes,
    )


def _items(
    votes: Sheet, layout: Layout, taken: set[str | None], settings: DatasetSettings, *, has_side_texts: bool
) -> tuple[KeyedSheet, list[str]]:
    """Each row's item, and the columns of texts that are beside the votes."""
    texts = [votes.column(name, "--text") for name in settings.text if votes.find(name) or not has_side_texts]
    likely = texts or named_texts([column for column in votes.columns if column not in taken])
    item = settings.item and votes.column(settings.item, "--item")
    item = item or guess_item(votes, layout, taken, likely)
    if not settings.text:
        texts = guess_texts(votes, taken - {item}, item)
    if item:
        return KeyedSheet.by(votes, item), texts
    if texts:
        return KeyedSheet(votes, joined_text(votes.rows[column] for column in texts), None), texts
    return KeyedSheet(votes, votes.rows[ROW].rank().cast(int).cast(str), None), []


def _texts(tables: Sequence[KeyedSheet], chosen: Sequence[str]) -> list[Column]:
    if chosen:
        return [require_column(tables, name, "--text") for name in chosen]
    for table in tables[1:]:
        if found := named_texts(table.sheet.columns) or guess_texts(table.sheet, {table.key}, table.key):
            return [Column(table, name) for name in found]
    return []


def _other_questions(settings: DatasetSettings) -> list[str]:
    return settings.other_questions if isinstance(settings, Member) and not settings.question_column else []


def _topic(tables: Sequence[KeyedSheet], given: str | None, taken: set[str | None]) -> Column | None:
    if given:
        return require_column(tables, given, "--topic")
    export = tables[0].sheet.export
    found = find_column(tables, (export and export.topic) or "topic")
    return None if found and found.name in taken else found


def _split(tables: Sequence[KeyedSheet], given: str | None) -> Column | None:
    export = tables[0].sheet.export
    name = given or (export and export.split)
    return require_column(tables, name, "--split") if name else None


def _time(sheet: Sheet, settings: DatasetSettings, taken: set[str | None]) -> str | None:
    if settings.time:
        return sheet.column(settings.time, "--time")
    if sheet.export:
        return sheet.export.time
    return next((column for column in names.named(sheet.columns, names.TIME) if column not in taken), None)


def _on_the_same_pairs(column: Column, votes: KeyedSheet, pair: Sequence[str]) -> Column:
    """A file that names the systems may show them in another order than the votes do."""
    if not pair or not all(map(column.table.sheet.find, pair)):
        return column
    return Column(with_sides(column.table, pair, [column.name], votes), column.name)


def _reviewed_labels(sheet: Sheet, settings: DatasetSettings) -> list[Column]:
    """The filled rows of a review sheet, or of Label Studio's export of the review tasks."""
    if sheet.export and not sheet.export.questions:
        return []
    wanted = settings.review_column if isinstance(settings, Member) else "reviewed_label"
    if isinstance(settings, Member) and not sheet.find(wanted) and sheet.starting("reviewed: "):
        return []  # It is about the study's other questions.
    name = sheet.column(wanted, "the name of the reviewers' column")
    key = sheet.column("item_id", "the name of the id column")
    # A task that is sent in empty has no spans.
    if settings.spans and sheet.export and sheet.export.annotator:
        is_sent = pl.col(sheet.export.annotator).is_not_null()
        sheet = sheet.with_columns(pl.when(is_sent).then(pl.col(name).fill_null("[]")).alias(name))
    return [Column(KeyedSheet.by(sheet.filter(pl.col(name).is_not_null()), key), name)]


def _check_parts(parts: list[Sheet], votes: Sheet, layout: Layout, identifying: list[str]) -> None:
    """A file without one of the columns would otherwise pass as rows of blanks."""
    if not identifying and (len(layout.annotators) == 1 or len(parts) > 1):
        raise unclear(votes, "no column tells which item a vote is for. Name it with --item")
    for part in parts:
        missing = [column for column in identifying if not part.find(column)]
        if not part.export and not any(map(part.find, layout.labels)):
            missing += layout.labels
        if missing:
            raise AnnomapError(
                f"{part.name} has no column {quote(missing[0])}, which the other files have.\nRename its column, "
                "leave the file out, or name it with --item-file or --annotator-file if it holds no votes."
            )
