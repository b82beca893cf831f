"""An audit's design and answers on disk. They cannot be made again, so no file is ever replaced.

Each export that draws something adds `AUDIT-VERSION.design.parquet`, and each import adds
`AUDIT-VERSION.answers.parquet`. The current audit is the one with the highest number.
"""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.judging.audit_design import DESIGN
from annomap_assets.project.atomic import replacing
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import AUDITS
from annomap_assets.store.files import Store
from annomap_assets.store.format import FORMAT_VERSION, check_format
from annomap_assets.store.record import FORMAT_KEY
from annomap_assets.store.sql import Source, run_sql

_NAME = f"{'[0-9]' * 4}-{'[0-9]' * 6}"
ANSWERS = pl.Schema({"item_id": pl.String, "label": pl.String, "text": pl.String, "version": pl.Int64})


@dataclass(frozen=True)
class Sampling:
    seed: int = 0
    agreements: float = 0.1
    disagreements: float = 1.0


@dataclass(frozen=True)
class AuditFiles:
    """A dataset's current audit. Whoever adds to it holds its lock."""

    project: Project
    dataset: str

    @property
    def folder(self) -> Path:
        return self.project.folder / AUDITS / self.dataset

    def move_into_view(self) -> None:
        """Release 0.1 kept audits in the hidden folder. Until they are moved, they are read from there."""
        if self._former_folder.is_dir():
            with self.lock():
                for path in self._former_folder.glob(_NAME + ".*.parquet"):
                    self.folder.mkdir(parents=True, exist_ok=True)
                    if not (self.folder / path.name).exists():
                        shutil.move(path, self.folder)
                with suppress(OSError):
                    self._former_folder.rmdir()
                    self._former_folder.parent.rmdir()

    @property
    def _former_folder(self) -> Path:
        return self.project.hidden / AUDITS / self.dataset

    def _all(self, kind: str) -> list[Path]:
        folders = self._former_folder, self.folder
        found = {path.name: path for each in folders for path in each.glob(f"{_NAME}.{kind}.parquet")}
        return [found[name] for name in sorted(found)]

    def lock(self) -> FileLock:
        return Store(self.project.folder).lock("audits", self.dataset)

    def paths(self, kind: str = "*") -> list[Path]:
        number = self._number()
        return [path for path in self._all(kind) if int(path.name[:4]) == number]

    def design(self) -> tuple[pl.DataFrame, Sampling]:
        """With no audit yet, an empty design and the default sampling."""
        if not (paths := self.paths("design")):
            return DESIGN.to_frame(), Sampling()
        design, about = _read(paths[-1])
        return design, Sampling(int(about["seed"]), float(about["agreements"]), float(about["disagreements"]))

    def frame(
        self, sources: Mapping[str, Source], design: pl.DataFrame | None = None, *, is_new: bool = False
    ) -> pl.DataFrame:
        """The rows of audit_items.sql: for the stored design, one that extends it, or a new audit's."""
        paths = [] if is_new else self.paths("answers")
        answers = pl.concat([ANSWERS.to_frame(), *(_read(path)[0] for path in paths)])
        design = self.design()[0] if design is None else design
        return run_sql("judging/audit_items", {**sources, "audit_design": design, "audit_answers": answers})

    def drawn(self, sources: Mapping[str, Source]) -> pl.DataFrame:
        """Every row ever put on a sheet, even if its item has left the dataset: it may come back."""
        design, _ = self.design()
        present = self.frame(sources, design).select("item_id", "text", "label")
        return design.select("item_id", "audit_row").drop_nulls().join(present, on="item_id", how="left")

    def add_design(self, design: pl.DataFrame, sampling: Sampling, *, is_new: bool) -> None:
        number, version = (self._number() + 1, 1) if is_new else (self._number(), self._next_version())
        self._write(f"{number:04}-{version:06}.design", design, asdict(sampling))

    def add_answers(self, answers: pl.DataFrame, sheets: Sequence[Path]) -> None:
        version = self._next_version()
        rows = answers.with_columns(version=version).select(ANSWERS.names()).cast(ANSWERS)
        is_anonymized = self.project.settings.datasets[self.dataset].anonymize
        names = [] if is_anonymized else [path.name for path in sheets]
        self._write(f"{self._number():04}-{version:06}.answers", rows, {"sheets": names})

    def _number(self) -> int:
        return max((int(path.name[:4]) for path in self._all("design")), default=0)

    def _next_version(self) -> int:
        return int(self.paths()[-1].name[5:11]) + 1

    def _write(self, name: str, rows: pl.DataFrame, about: Mapping[str, object]) -> None:
        metadata = {key: str(value) for key, value in {FORMAT_KEY: FORMAT_VERSION, **about}.items()}
        with replacing(self.folder / f"{name}.parquet") as partial:
            rows.write_parquet(partial, metadata=metadata)


def _read(path: Path) -> tuple[pl.DataFrame, dict[str, str]]:
    try:
        with path.open("rb") as file:
            about = pl.read_parquet_metadata(file)
        check_format(int(about[FORMAT_KEY]), path)
        return pl.read_parquet(path, glob=False, hive_partitioning=False), about
    except (pl.exceptions.PolarsError, KeyError) as error:
        raise AnnomapError(
            f"{path} is damaged, and is part of an audit.\nRestore it from a backup, or move it "
            "away and repeat the `annomap audit` command that made it."
        ) from error
