"""Reading one dataset of a project: its files become sheets, their columns get roles, and those are cleaned."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.dataset import clean_dataset
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.corpora import demo
from annomap_assets.ingest.corpora.catalog import CORPORA, local_files
from annomap_assets.ingest.corpora.download import Progress, fetch
from annomap_assets.ingest.detection.roles import Roles, detect_roles
from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_assets.ingest.formats.parquet import from_frame
from annomap_assets.ingest.paths import existing, side_patterns
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.store.schema import Table


@dataclass(frozen=True)
class IngestedDataset:
    tables: dict[Table, pl.DataFrame]
    roles: Roles
    notes: Notes


def read_dataset(
    project: Project, settings: DatasetSettings, progress: Progress = lambda *_: None
) -> IngestedDataset:
    options = ReadOptions.of(settings, holds_votes=True)
    side_paths = {pattern: existing(project.folder, [pattern]) for pattern in side_patterns(settings)}
    if name := settings.builtin:
        corpus, cached = CORPORA[name], project.cache / "corpora" / name
        paths = local_files(name) or fetch(name, corpus.downloads, cached, progress)
        sheets = [corpus.with_decades(sheet) for sheet in read_sheets(paths, options)]
        sheets = sheets or [from_frame(demo.generate().votes, Path(name), "synthetic")]
        settings = corpus.under(settings, sheets[0].columns)
    else:
        # A folder of votes may also hold the files that are joined to them.
        paths, joined = existing(project.folder, settings.files), set(chain(*side_paths.values()))
        paths = [path for path in paths if path not in joined] or paths
        sheets = read_sheets(paths, options)
    options = ReadOptions.of(settings, holds_votes=False)
    side = {pattern: read_sheets(paths, options) for pattern, paths in side_paths.items()}

    roles = detect_roles(sheets, side, settings)
    notes = Notes(roles.ignored)
    tables = clean_dataset(roles, Pseudonyms(project.secret if settings.anonymize else None), notes)
    return IngestedDataset(tables, roles, notes)
