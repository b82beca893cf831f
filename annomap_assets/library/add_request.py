"""What the options of `annomap add` make of a dataset's table in annomap.toml."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import tomlkit

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.checks.options import idle_options, unread_files
from annomap_assets.ingest.checks.plausibility import doubt_of_guess, first_doubt
from annomap_assets.ingest.checks.refinements import are_labellers, told_by_the_files
from annomap_assets.ingest.corpora.download import Progress
from annomap_assets.ingest.messages import Change, Unclear
from annomap_assets.ingest.paths import is_array_name, is_file_name, source_files, stored_path
from annomap_assets.ingest.reading import IngestedDataset, Sources
from annomap_assets.project.datasets import BUILT_IN_DATASETS, SCALE_SETTINGS, DatasetSettings, file_and_value
from annomap_assets.project.folder import Project, read_settings_text
from annomap_assets.project.models import MULTILINGUAL
from annomap_assets.project.settings import Settings, parse_settings
from annomap_assets.project.studies import QUESTION_SETTINGS, Member
from annomap_assets.questions.finding import tags_of_question, with_questions
from annomap_assets.questions.reading import read
from annomap_assets.store.tables.votes import ANNOTATIONS, REVIEWS

# Giving the files again starts a dataset's options afresh, but for these.
LASTING = (
    "description",
    "encoder",
    "held_out",
    "anonymize",
    "label_map",
    "reviews",
    "exclude",
    "label_studio",
)
PATH_OPTIONS = ("item_files", "annotator_files", "reviews")
COLUMN_OR_FILE_OPTIONS = ("machine", "gold", "trusted", "corrected", "embeddings", "probabilities")
# These decide which cells are the votes.
READING_OPTIONS = {"item", "annotator", "label", "where", "rows", "no_header", "annotator_from", "sheet"}
# Options that are settled by looking at the files, and what each does not go with.
_CLASHES = {
    "multilingual": ("encoder",),
    "all_questions": ("question", "label", "tag", "count", "rows"),
    "question": ("label", "tag", "count", "rows"),
    "tags": ("present", "tag", "count", "pair", "interval", "cut", "order", "spans"),
}


@dataclass(frozen=True)
class Reading:
    values: dict[str, Any]
    """The table to store in annomap.toml."""
    datasets: dict[str, IngestedDataset]

    @property
    def main(self) -> IngestedDataset:
        """The one with most votes, which speaks for how the files were read."""
        return max(self.datasets.values(), key=lambda dataset: dataset.tables[ANNOTATIONS].height)

    @property
    def is_study(self) -> bool:
        return isinstance(self.main.roles.settings, Member)


@dataclass(frozen=True)
class Request:
    """One `annomap add`, with its paths and options as they were typed."""

    project: Project
    name: str
    paths: Sequence[str]
    options: Mapping[str, Any]
    is_review: bool

    @cached_property
    def member(self) -> Member | None:
        """Where the name is that of a study's question or tag."""
        if self.name in self.project.settings.studies:
            return None
        return next(iter(self.project.settings.members_of(self.name).values()), None)

    @property
    def table(self) -> str:
        """The name in annomap.toml."""
        return self.member.study if self.member else self.name

    @property
    def files(self) -> list[str]:
        return [stored_path(self.project.folder, path) for path in self.paths]

    @cached_property
    def given(self) -> dict[str, Any]:
        """The options as settings."""

        def stored(key: str, value: Any) -> Any:
            if isinstance(value, tuple | list):
                each = [stored(key, part) for part in value]
                return sorted(each) if key.endswith("cut") else each
            is_path = key in PATH_OPTIONS or (
                key in COLUMN_OR_FILE_OPTIONS and (is_file_name(value) or is_array_name(value))
            )
            return stored_path(self.project.folder, value) if is_path else value

        keys = (
            key for key in DatasetSettings.model_fields if self.options.get(key) not in (None, (), [], {})
        )
        given = {key: stored(key, self.options[key]) for key in keys if self.options[key] is not False}
        if self.options.get("multilingual"):
            given["encoder"] = MULTILINGUAL
        if given.get("tags") is True:
            del given["tags"]
        for key in given.keys() & {"encoding", "sheet"} if self.is_review else ():
            # They describe the sheet that came back, not the votes that are already there.
            pairs = product(given[key], self.files)
            each = (value if file_and_value(value)[0] else f"{file}={value}" for value, file in pairs)
            given[key] = list(dict.fromkeys(each))
        return given

    @cached_property
    def values(self) -> dict[str, Any]:
        """The dataset's table in annomap.toml, as it is to be."""
        document = tomlkit.parse(read_settings_text(self.project.folder)).unwrap()
        before = document.get("datasets", {}).get(self.table, {})
        if not self.member or self.is_review:
            return self._changed_from(before)
        if self.paths:
            raise AnnomapError(
                f'"{self.name}" is part of the study "{self.table}".\nGive --name {shlex.quote(self.table)}.'
            )
        if self.name != self.member.question_name:
            raise AnnomapError(
                f"A tag has no options of its own.\nGive --name {shlex.quote(self.member.question_name)}."
            )
        asked = [key for key in ("question", "all_questions", "include") if self.options.get(key)]
        for key in [*asked, *(key for key in self.given if key not in QUESTION_SETTINGS)]:
            raise AnnomapError(
                f"{_flag(key)} holds for all the questions of a study.\nGive it with --name {shlex.quote(self.table)}."
            )
        own = self._changed_from(before["questions"][self.member.question])
        values: dict[str, Any] = before | {"questions": before["questions"] | {self.member.question: own}}
        return values

    def _changed_from(self, before: dict[str, Any]) -> dict[str, Any]:
        if self.paths and not self.is_review:
            before = {"files": self.files} | {key: before[key] for key in LASTING if key in before}
        elif self.name not in self.project.settings.names and self.name not in BUILT_IN_DATASETS:
            raise no_dataset(self.project, self.name)
        replaced = self._replaced_keys(before)
        values = _updated({key: before[key] for key in before if key not in replaced}, self.given)
        if (not self.member or self.is_review) and (excluded := self._excluded()):
            values["exclude"] = excluded
        else:
            values.pop("exclude", None)
        if len(values.get("encoding", ())) == 1:
            values["encoding"] = values["encoding"][0]
        if self.is_review:
            earlier = [each for each in _listed(before.get("reviews")) if each not in self.files]
            values["reviews"] = [*earlier, *self.files]
        return values

    def _excluded(self) -> list[str]:
        before = self.project.settings.tables.get(self.table)
        names = [*(before.exclude if before else ()), *self.given.get("exclude", ())]
        taken_back = self.options.get("include", ())
        if unknown := [name for name in taken_back if name not in names]:
            raise AnnomapError(
                f'"{unknown[0]}" is not excluded. Those who are: {", ".join(names) or "nobody"}.'
            )
        return [name for name in dict.fromkeys(names) if name not in taken_back]

    def _replaced_keys(self, before: dict[str, Any]) -> set[str]:
        """A new kind of answer takes the place of the old, and so do new questions and annotators."""
        kinds = {key for key in SCALE_SETTINGS if self.options.get(key)}
        only_cuts = kinds <= {"cut", "order"}
        replaced = set(SCALE_SETTINGS) - ({"cut", "order"} if only_cuts else set()) if kinds else set()
        replaced |= {"seen_tags"} if "tags" in replaced else set()
        if self.given.keys() & {"annotator", "annotator_from"}:
            replaced |= {"annotator", "annotator_from"}
        if any(map(self.options.get, ("question", "all_questions", "question_column"))):
            has_rubric = "question_column" in before or "question_column" in self.given
            replaced |= {"questions"} if has_rubric else {"questions", "label"}
        return replaced

    def read(self, progress: Progress = lambda *_: None) -> Reading:
        """Reads the files once, finds the questions and tags that were asked for, and reads each of them."""
        for key, others in _CLASHES.items():
            is_rubric = key != "tags" and self.values.get("question_column")
            for other in others if self.options.get(key) else ():
                if self.options.get(other) and not (is_rubric and other == "label"):
                    raise AnnomapError(
                        f"{_flag(key)} and {_flag(other)} do not go together.\nDrop one of them."
                    )
        values = self.values
        sources = Sources(self.project, self._settings(values), progress)
        if self.chooses_votes and not sources.settings.vectors and (column := sources.embedding_column()):
            values = values | {"embeddings": column}
            sources.settings = sources.settings.model_copy(update={"embeddings": column})
        if not (self.member and self.member.question):
            values = with_questions(sources, values, self.options)
        elif self.options.get("tags") is True:
            question = self.member.question
            own = values["questions"][question] | tags_of_question(sources, question)
            values = values | {"questions": values["questions"] | {question: own}}
        reading = self._read_as(sources, values)
        is_open = self.chooses_votes and not reading.is_study and "files" in values
        for told in told_by_the_files(reading.main.roles) if is_open else ():
            with suppress(AnnomapError):  # Nobody asked for it, so it must not stop the reading.
                better = self._read_as(sources, reading.values | told)
                reading = better if are_labellers(told.get("machine", ()), better.main) else reading
        return reading

    def _read_as(self, sources: Sources, values: dict[str, Any]) -> Reading:
        datasets = {}
        for name, settings in checked("datasets", self.table, values).datasets.items():
            try:
                datasets[name] = read(sources, sources.settings if settings.builtin else settings)
            except AnnomapError as error:
                if not (isinstance(settings, Member) and settings.question):
                    raise
                changes = error.changes if isinstance(error, Unclear) else ()
                raise Unclear(f'The question "{settings.question}": {error}', *changes) from error
        return Reading(values | chosen_columns(Reading(values, datasets).main, values), datasets)

    def _settings(self, values: dict[str, Any]) -> DatasetSettings:
        return checked("datasets", self.table, values).tables[self.table]

    def idle_options(self, reading: Reading) -> list[str]:
        """Those that changed nothing for any question, and the files that were passed over."""
        files = source_files(self.project.folder, self._settings(reading.values))
        found = [list(idle_options(dataset, self.given, files)) for dataset in reading.datasets.values()]
        idle = [warning for warning in found[0] if all(warning in others for others in found)]
        if self.is_review and all(each.tables[REVIEWS].is_empty() for each in reading.datasets.values()):
            idle.append(
                "No item is reviewed yet. Fill in the sheet and save it, and the next run will read it."
            )
        return [*idle, *unread_files(self.project.folder, [] if self.is_review else self.files, files)]

    @property
    def chooses_votes(self) -> bool:
        """If not, the reading was accepted when the dataset was added."""
        return not self.is_review and bool(self.paths or READING_OPTIONS & self.given.keys())

    def doubt(self, reading: Reading) -> Unclear | None:
        if not self.chooses_votes:
            return None
        is_told = self.given.keys() & {*READING_OPTIONS, "machine", "exclude"}
        return first_doubt(reading.main) or (None if is_told else doubt_of_guess(reading.main))

    def changed(self, change: Change) -> "Request":
        options = _updated(self.options, change)
        return replace(self, paths=options.pop("paths", self.paths), options=options)


def _updated(before: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Most options replace what was there. These add to it."""
    values = {**before, **given}
    if "label_map" in given:
        values["label_map"] = (before.get("label_map") or {}) | given["label_map"]
    if "machine" in given:
        values["machine"] = list(dict.fromkeys([*_listed(before.get("machine")), *given["machine"]]))
    for key in given.keys() & {"encoding", "sheet"}:  # What was chosen for other files still holds.
        files = {file_and_value(each)[0] for each in given[key]}
        others = [each for each in _listed(before.get(key)) if file_and_value(each)[0] not in files]
        values[key] = [*others, *given[key]]
    return values


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def no_dataset(project: Project, name: str) -> AnnomapError:
    known = ", ".join(dict.fromkeys([*project.settings.names, *BUILT_IN_DATASETS]))
    return AnnomapError(
        f'There is no dataset "{name}", only {known}.\nAdd its votes with: annomap add PATH --name {shlex.quote(name)}'
    )


def checked(section: str, name: str, values: dict[str, Any]) -> Settings:
    return parse_settings(tomlkit.dumps({section: {name: values}}), "The options")


def chosen_columns(dataset: IngestedDataset, values: dict[str, Any]) -> dict[str, Any]:
    """Guesses are written down, so that a file which loses a column fails and is not read another way.

    A wide sheet's annotators are not, so that a new one is picked up.
    """
    sheet = dataset.roles.votes.sheet
    if "files" not in values or sheet.export:
        return {}
    if sheet.shape:  # Its columns are not the file's.
        return {"rows": dataset.roles.settings.rows} if dataset.roles.settings.rows else {}
    keys = ["item", "text"] + (["annotator", "label"] if len(dataset.roles.used["label"]) == 1 else [])
    if "questions" in values and "question_column" not in values:
        keys.remove("label")
    chosen = {key: dataset.roles.used[key] for key in keys if key not in values and dataset.roles.used[key]}
    return {key: columns[0] if len(columns) == 1 else columns for key, columns in chosen.items()}
