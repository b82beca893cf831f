"""annomap.toml as a whole, parsed and validated."""

import difflib
import tomllib
from collections import Counter
from functools import lru_cache
from typing import Any, Self, get_args

from pydantic import Field, PrivateAttr, ValidationError, model_validator
from pydantic_core import ErrorDetails

from annomap_assets.errors import AnnomapError
from annomap_assets.project.analysis import AnalysisSettings, ConsensusSettings, JudgingSettings
from annomap_assets.project.datasets import BUILT_IN_DATASETS, DatasetSettings
from annomap_assets.project.models import DEFAULT_MODELS, PRESETS, ModelSettings
from annomap_assets.project.operations import ClusterSettings, ScheduleSettings, UiSettings
from annomap_assets.project.report import ReportSettings
from annomap_assets.project.section import Name, Section
from annomap_assets.project.simulation import Scenario
from annomap_assets.project.studies import Member, members


class Settings(Section):
    """Everything in annomap.toml."""

    datasets: dict[Name, DatasetSettings] = Field(default_factory=dict)
    models: dict[Name, ModelSettings] = Field(default_factory=dict)
    analysis: AnalysisSettings = AnalysisSettings()
    consensus: ConsensusSettings = ConsensusSettings()
    judging: JudgingSettings = JudgingSettings()
    scenarios: dict[Name, Scenario] = Field(default_factory=dict)
    report: ReportSettings = ReportSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    ui: UiSettings = UiSettings()
    cluster: ClusterSettings | None = None
    _studies: dict[str, DatasetSettings] = PrivateAttr(default_factory=dict)

    @property
    def studies(self) -> dict[str, DatasetSettings]:
        """The tables that stand for several datasets. `datasets` has those in their place."""
        return self._studies

    @property
    def tables(self) -> dict[str, DatasetSettings]:
        """As annomap.toml has them: a study in place of its datasets."""
        every = self.datasets | self.studies
        return {name: every[name] for name in (self.names_of(each)[0] for each in self.datasets)}

    @property
    def names(self) -> list[str]:
        """All that `--dataset` may name: studies, their questions, and datasets."""
        return list(dict.fromkeys(each for name in self.datasets for each in self.names_of(name)))

    def names_of(self, dataset: str) -> tuple[str, ...]:
        """Its study's name, its question's and its own."""
        member = self.datasets.get(dataset)
        return (member.study, member.question_name, dataset) if isinstance(member, Member) else (dataset,)

    def datasets_in(self, *names: str) -> list[str]:
        return list(dict.fromkeys(d for name in names for d in self.datasets if name in self.names_of(d)))

    def members_of(self, name: str) -> dict[str, Member]:
        found = ((each, self.datasets[each]) for each in self.datasets_in(name))
        return {each: member for each, member in found if isinstance(member, Member)}

    @model_validator(mode="before")
    @classmethod
    def _names_imply_built_ins(cls, raw: dict[str, Any]) -> dict[str, Any]:
        """An empty [datasets.mda] is the corpus, and [models.disco] starts from that preset."""
        datasets = raw.get("datasets", {})
        models = raw.get("models", {name: {} for name in DEFAULT_MODELS})
        if isinstance(datasets, dict):
            datasets = {
                name: {"builtin": name, **table}
                if name in BUILT_IN_DATASETS and isinstance(table, dict) and "files" not in table
                else table
                for name, table in datasets.items()
            }
        if isinstance(models, dict):
            models = {
                name: {"preset": name, **table} if name in PRESETS and isinstance(table, dict) else table
                for name, table in models.items()
            }
        return {**raw, "datasets": datasets, "models": models}

    @model_validator(mode="after")
    def _studies_become_datasets(self) -> Self:
        tables = dict(self.datasets)
        self.datasets.clear()
        for name, table in tables.items():
            if not table.is_study:
                self.datasets[name] = table
                continue
            self._studies[name] = table
            for each, member in members(name, table):
                if each in tables or each in self.datasets:
                    raise ValueError(
                        f'the study "{name}" has a dataset "{each}", and that name is taken. Rename one'
                    )
                self.datasets[each] = member
        return self

    @model_validator(mode="after")
    def _names_differ_beyond_case(self) -> Self:
        for section, names in (("datasets", self.names), ("models", self.models)):
            for name, count in Counter(name.casefold() for name in names).items():
                if count > 1:
                    raise ValueError(f'two {section} are named "{name}" but for letter case. Rename one')
        return self

    @model_validator(mode="after")
    def _models_name_known_datasets(self) -> Self:
        for name, model in self.models.items():
            for dataset in set(model.datasets or ()) - set(self.names):
                raise ValueError(
                    f"models.{name}.datasets: there is no [datasets.{dataset}]. Correct or remove it"
                )
        return self


@lru_cache(maxsize=4)
def parse_settings(text: str, source: str = "annomap.toml") -> Settings:
    try:
        tables = tomllib.loads(text)
        tables.pop("defaults", None)  # Stored projects may begin with this line, which sets nothing.
        return Settings.model_validate(tables)
    except tomllib.TOMLDecodeError as error:
        raise AnnomapError(f"{source} is not valid TOML: {error}.\nCorrect that line.") from error
    except ValidationError as error:
        raise AnnomapError("\n".join(f"{source}: {_explain(each)}" for each in error.errors())) from error


def _explain(error: ErrorDetails) -> str:
    path = [str(part) for part in error["loc"] if part != "[key]"]
    if error["type"] == "extra_forbidden":
        known = _keys_beside(path)
        close = difflib.get_close_matches(path[-1].lower(), known, n=1)
        remedy = f'Did you mean "{close[0]}"?' if close else f"The settings here are: {', '.join(known)}."
        return f"{'.'.join(path)} is not a setting. {remedy}"
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] not in ("value_error", "missing"):
        message += f", not {error['input']!r}"
    return f"{'.'.join(path)}: {message}." if path else f"{message}."


def section_of(annotation: Any) -> type[Section] | None:
    """The table that a field holds, looking through `dict[...]`, `list[...]` and `| None`."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)


def _keys_beside(path: list[str]) -> list[str]:
    section: type[Section] = Settings
    for part in path[:-1]:
        if part in section.model_fields:
            section = section_of(section.model_fields[part].annotation) or section
    return list(section.model_fields)
