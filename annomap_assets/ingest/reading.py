"""The files of one dataset or study as sheets, and what reading them gives."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.corpora import demo
from annomap_assets.ingest.corpora.catalog import CORPORA, local_files
from annomap_assets.ingest.corpora.download import Progress, fetch
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.formats.parquet import from_frame
from annomap_assets.ingest.messages import Change, Unclear
from annomap_assets.ingest.paths import existing, side_patterns
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.store.schema import Table


@dataclass(frozen=True)
class IngestedDataset:
    tables: dict[Table, pl.DataFrame]
    roles: Roles
    notes: Notes

    def asking(self, question: str, *changes: Change) -> Unclear:
        """A doubt about this reading, with the others that would answer it."""
        return Unclear(f"{self.roles.votes.sheet.name}: {question}", *changes)


class Sources:
    """The sheets of a dataset's files, or of a study's. Each file is read once, however many questions use it."""

    def __init__(
        self, project: Project, settings: DatasetSettings, progress: Progress = lambda *_: None
    ) -> None:
        self.project, self.settings = project, settings
        self._side: dict[str, list[Sheet]] = {}
        asked = [] if settings.question_column else settings.questions
        labels = [*settings.label, *asked, *settings.tag, *settings.count]
        options = ReadOptions.of(settings.model_copy(update={"label": labels}), holds_votes=True)
        joined = set(existing(project.folder, side_patterns(settings)))
        if name := settings.builtin:
            corpus, cached = CORPORA[name], project.cache / "corpora" / name
            paths = local_files(name) or fetch(name, corpus.downloads, cached, progress)
            sheets = [corpus.with_decades(sheet) for sheet in read_sheets(paths, options)]
            self.sheets = sheets or [from_frame(demo.generate().votes, Path(name), "synthetic")]
            self.settings = corpus.under(settings, self.sheets[0].columns)
        else:
            # A folder of votes may also hold the files that are joined to them.
            paths = existing(project.folder, settings.files)
            self.sheets = read_sheets([path for path in paths if path not in joined] or paths, options)

    def side(self, settings: DatasetSettings) -> dict[str, list[Sheet]]:
        """The sheets of each path that is joined to the votes."""
        options = ReadOptions.of(settings, holds_votes=False)
        for pattern in side_patterns(settings):
            if pattern not in self._side:
                self._side[pattern] = read_sheets(existing(self.project.folder, [pattern]), options)
        return self._side

    def embedding_column(self) -> str | None:
        """One that is named so, and holds a list of numbers in every row."""
        sheets = [
            *self.sheets,
            *(sheet for path in self.settings.item_files for sheet in self.side(self.settings)[path]),
        ]
        for sheet in sheets:
            for name in filter(None, map(sheet.find, ("embedding", "embeddings"))):
                if sheet.rows[name].str.contains(r"^\[\s*-?\d").all(ignore_nulls=False):
                    return name
        return None
