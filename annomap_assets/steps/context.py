"""What a step is given: its settings, its inputs, and ways to speak to the user."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.project.kinds import Need, why_unmet
from annomap_assets.project.models import ModelSettings
from annomap_assets.project.pseudonyms import pseudonym
from annomap_assets.questions import question_of
from annomap_assets.questions.classes import Question
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.files import Store
from annomap_assets.store.frames import scan_table
from annomap_assets.store.record import read_record
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.sql import Source, stream_sql


@dataclass
class Context:
    project: Project
    partition: Partition
    inputs: dict[Table, list[StoredFile]] = field(default_factory=dict)
    """The current files of each declared input, and of what the step has written so far."""
    workspace: Path = Path()
    """A folder that outlives a kill while nothing else changes, and is removed once the step is stored."""
    log: Callable[[str], None] = lambda _: None
    progress: Callable[[str, int, int], None] = lambda *_: None
    """Takes what is being done, how much is done, and the total. Cheap enough to call on every batch."""
    warnings: list[str] = field(default_factory=list)
    failed_checks: dict[str, str] = field(default_factory=dict)

    @property
    def dataset_name(self) -> str:
        return self.partition.names[0]

    @property
    def model_name(self) -> str:
        return self.partition.names[1]

    @property
    def dataset(self) -> DatasetSettings:
        return self.project.settings.datasets[self.dataset_name]

    @property
    def question(self) -> Question:
        return question_of(self.dataset)

    def anonymized(self, text: str) -> str:
        """In an anonymized dataset, a pseudonym for a name that may be an annotator's, as a file's can."""
        is_anonymized = self.partition.dataset is not None and self.dataset.anonymize
        return pseudonym(self.project.secret(), text) if is_anonymized else text

    @property
    def model(self) -> ModelSettings:
        return self.project.settings.models[self.model_name]

    @property
    def encoder(self) -> str:
        return self.dataset.encoder or self.project.settings.analysis.encoder

    def left_empty(self, tables: Iterable[Table]) -> dict[str, str]:
        """Those of the tables that do not apply to the dataset's kind of question, and why."""
        if self.partition.dataset is None:
            return {}
        of_model: list[Need] = ["annotators"] if self.partition.model and self.model.learns_annotators else []
        reasons = {table.name: why_unmet(self.dataset.kind, [*table.needs, *of_model]) for table in tables}
        return {name: reason for name, reason in reasons.items() if reason}

    def why_skipped(self, table: Table) -> str | None:
        """Why an input does not apply, or is not there."""
        reasons = [file.record.provenance.skipped for file in self.inputs[table]]
        if not reasons:
            return f"It needs {table.name}, which has not been built. See `annomap run`."
        return reasons[0] if all(reasons) else None

    def warn(self, message: str, check: str | None = None) -> None:
        """Shown now, and kept with the result."""
        if check:
            self.failed_checks[check] = message
        self.warnings.append(message)
        self.log(f"Warning: {message}")

    def scan(self, table: Table) -> pl.LazyFrame:
        """An input, without the partition columns that are the same in all its rows."""
        constant = table.scope.columns[: len(self.partition.names)]
        return scan_table(table, [file.path for file in self.inputs[table]]).drop(constant)

    def read(self, table: Table) -> pl.DataFrame:
        return self.scan(table).collect()

    def previous(self, table: Table, if_lost: str | None = None) -> pl.DataFrame:
        """What this step stored the last time. Where that cannot be rebuilt, `if_lost` says what follows."""
        path = Store(self.project.folder).path(table, self.partition)
        is_readable = read_record(path) is not None
        if if_lost and not is_readable and path.exists():
            kept = path.rename(path.with_suffix(".damaged"))
            self.warn(f"The table {table.name} was damaged, so {if_lost}. The old file is {kept}.")
        return scan_table(table, [path] if is_readable else []).drop(table.scope.columns).collect()

    def sources(self) -> dict[str, Source]:
        """The inputs by name, as `run_sql` takes them."""
        return {
            table.name: [file.path for file in files] or scan_table(table, []).collect()
            for table, files in self.inputs.items()
        }

    def sql(self, name: str, **parameters: object) -> Iterator[pl.DataFrame]:
        """The rows of sql/NAME.sql over the inputs, in batches. `query` gives them as one frame."""
        return stream_sql(name, self.sources(), **parameters)

    def query(self, name: str, **parameters: object) -> pl.DataFrame:
        return pl.concat(self.sql(name, **parameters))
