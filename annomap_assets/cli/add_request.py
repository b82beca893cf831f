"""What the options of `annomap add` make of a dataset's table in annomap.toml."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import tomlkit

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.paths import is_file_name, stored_path
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.unclear import Change
from annomap_assets.project.datasets import BUILT_IN_DATASETS, DatasetSettings, file_and_value
from annomap_assets.project.folder import Project, read_settings_text
from annomap_assets.project.settings import Settings, parse_settings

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
PATH_OPTIONS = ("item_files", "annotator_files")
COLUMN_OR_FILE_OPTIONS = ("machine", "gold", "trusted", "corrected")
# These decide which cells are the votes.
READING_OPTIONS = {"item", "annotator", "label", "where", "rows", "no_header", "annotator_from", "sheet"}


@dataclass(frozen=True)
class Request:
    """One `annomap add`, with its paths and options as they were typed."""

    project: Project
    name: str
    paths: Sequence[str]
    options: Mapping[str, Any]
    is_review: bool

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
            is_path = key in PATH_OPTIONS or (key in COLUMN_OR_FILE_OPTIONS and is_file_name(value))
            return stored_path(self.project.folder, value) if is_path else value

        keys = (
            key for key in DatasetSettings.model_fields if self.options.get(key) not in (None, (), [], {})
        )
        given = {key: stored(key, self.options[key]) for key in keys}
        for key in given.keys() & {"encoding", "sheet"} if self.is_review else ():
            # They describe the sheet that came back, not the votes that are already there.
            each = (
                f"{file}={value}" if not file_and_value(value)[0] else value
                for value in given[key]
                for file in self.files
            )
            given[key] = list(dict.fromkeys(each))
        return given

    @cached_property
    def values(self) -> dict[str, Any]:
        """The dataset's table in annomap.toml, as it is to be."""
        document = tomlkit.parse(read_settings_text(self.project.folder)).unwrap()
        before = document.get("datasets", {}).get(self.name, {})
        lists = {
            key: [before[key]] if isinstance(before[key], str) else before[key]
            for key in before.keys() & {"machine", "reviews", "encoding", "sheet"}
        }
        if self.paths and not self.is_review:
            before = {"files": self.files} | {key: before[key] for key in LASTING if key in before}
            lists = {}
        elif self.name not in self.project.settings.datasets and self.name not in BUILT_IN_DATASETS:
            raise no_dataset(self.project, self.name)
        given = self.given
        if "annotator_from" in given or "annotator" in given:
            before = {
                key: value
                for key, value in before.items()
                if not key.startswith("annotator") or key == "annotator_files"
            }
        values: dict[str, Any] = before | given
        if "machine" in given:
            values["machine"] = list(dict.fromkeys([*lists.get("machine", []), *given["machine"]]))
        if excluded := self._excluded():
            values["exclude"] = excluded
        else:
            values.pop("exclude", None)
        if "label_map" in given:
            values["label_map"] = before.get("label_map", {}) | given["label_map"]
        for key in given.keys() & {"encoding", "sheet"}:
            replaced = {file_and_value(each)[0] for each in given[key]}
            values[key] = [
                *(each for each in lists.get(key, []) if file_and_value(each)[0] not in replaced),
                *given[key],
            ]
        if len(values.get("encoding", ())) == 1:
            values["encoding"] = values["encoding"][0]
        if self.is_review:
            values["reviews"] = [
                *(each for each in lists.get("reviews", []) if each not in self.files),
                *self.files,
            ]
        return values

    def _excluded(self) -> list[str]:
        before = self.project.settings.datasets.get(self.name)
        names, taken_back = (
            [*(before.exclude if before else ()), *self.given.get("exclude", ())],
            self.options.get("include", ()),
        )
        if unknown := [name for name in taken_back if name not in names]:
            raise AnnomapError(
                f'"{unknown[0]}" is not excluded. Those who are: {", ".join(names) or "nobody"}.'
            )
        return [name for name in dict.fromkeys(names) if name not in taken_back]

    @property
    def settings(self) -> DatasetSettings:
        return checked("datasets", self.name, self.values).datasets[self.name]

    @property
    def chooses_votes(self) -> bool:
        """If not, the reading was accepted when the dataset was added."""
        return not self.is_review and bool(self.paths or READING_OPTIONS & self.given.keys())

    def changed(self, change: Change) -> "Request":
        options = {**self.options, **change}
        if "sheet" in change:  # What was chosen for other files still holds.
            files = {file_and_value(each)[0] for each in change["sheet"]}
            options["sheet"] = [
                *(each for each in self.options["sheet"] if file_and_value(each)[0] not in files),
                *change["sheet"],
            ]
        return replace(self, paths=options.pop("paths", self.paths), options=options)


def no_dataset(project: Project, name: str) -> AnnomapError:
    known = ", ".join(dict.fromkeys([*project.settings.datasets, *BUILT_IN_DATASETS]))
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
    chosen = {key: dataset.roles.used[key] for key in keys if key not in values and dataset.roles.used[key]}
    return {key: columns[0] if len(columns) == 1 else columns for key, columns in chosen.items()}
