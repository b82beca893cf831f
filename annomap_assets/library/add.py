"""Adding votes, reviews or a training log to a project. Where a reading fails, other options are tried."""

import glob
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.checks.plausibility import first_doubt
from annomap_assets.ingest.checks.refinements import kind_of_answer, machines_apart
from annomap_assets.ingest.corpora.download import Progress
from annomap_assets.ingest.messages import Change, Unclear
from annomap_assets.ingest.paths import is_file_name, matching
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.training_logs.dynamics import read_dynamics
from annomap_assets.library.add_request import Reading, Request, checked, no_dataset
from annomap_assets.project.datasets import BUILT_IN_DATASETS
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project
from annomap_assets.questions.reading import read_dataset
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES

MOST_READINGS = 24
SECONDS = 30
_LONGEST_CHAIN = 5


class Doubt(Unclear):
    """The files can be read so, but that is more often a mistake than the truth."""

    def __init__(self, question: Unclear, reading: Reading) -> None:
        super().__init__(str(question), *question.changes)
        self.reading = reading


def add(request: Request, progress: Progress = lambda *_: None, *, yes: bool = False) -> Reading:
    """Reads the files and stores how. Raises `Unclear` if they need an option, or `Doubt` if they need a yes."""
    reading = request.read(progress)
    if not yes and (question := request.doubt(reading)):
        raise Doubt(question, reading)
    store(request, reading)
    return reading


def store(request: Request, reading: Reading) -> None:
    with editing(request.project.folder) as document:
        set_table(document, "datasets", request.table, reading.values)


def follow(project: Project, name: str, address: str, say: Callable[[str], None]) -> tuple[str, str]:
    """Fetches a live Label Studio project's annotations. Gives their file, and the address to store."""
    from annomap_assets.label_studio.mirror import Mirror

    checked("datasets", name, {"files": address})
    mirror = Mirror(project, name, address)
    say(mirror.pull())
    return str(project.folder / mirror.votes_file), mirror.server.address


def add_log(
    project: Project, name: str, path: str, dataset_name: str, progress: Progress
) -> tuple[pl.DataFrame, list[str]]:
    """Makes a training log the model `name`. Gives its rows, and what to remark on them."""
    values = {"log": path, "datasets": [dataset_name]}
    checked("models", name, {"log": path})
    if name in project.settings.models and not project.settings.models[name].log:
        raise AnnomapError(f'"{name}" is already a model that is trained here.\nChoose another --name.')
    is_new = dataset_name not in project.settings.datasets
    if is_new and dataset_name not in BUILT_IN_DATASETS:
        raise no_dataset(project, dataset_name)
    settings = checked("datasets", dataset_name, {}) if is_new else project.settings
    tables = read_dataset(project, settings.datasets[dataset_name], progress).tables
    remarks: list[str] = []
    naming = project.secret if settings.datasets[dataset_name].anonymize else None
    log = read_dynamics(project.folder / path, tables[ANNOTATIONS], tables[CLASSES], remarks.append, naming)
    with editing(project.folder) as document:
        if is_new:
            set_table(document, "datasets", dataset_name, {})
        set_table(document, "models", name, values)
    return log, remarks


def other_readings(error: Unclear, request: Request) -> Iterator[tuple[Change, IngestedDataset]]:
    """The changes under which the files are read, and plausibly, likeliest first.

    One that leads to a further question is followed, so that the user needs only one more command.
    """
    tried: list[Change] = [{}]
    seen: set[int] = set()
    deadline = time.monotonic() + SECONDS

    def search(
        changes: Sequence[Change], before: Change, depth: int
    ) -> Iterator[tuple[Change, IngestedDataset]]:
        for change in (before | each for each in changes):
            if change in tried or len(tried) > MOST_READINGS or time.monotonic() > deadline:
                continue
            tried.append(change)
            try:
                dataset = request.changed(change).read().main
                doubt = first_doubt(dataset)
            except Unclear as further:
                doubt = further
            except AnnomapError:
                continue
            if doubt and depth < _LONGEST_CHAIN:
                yield from search(doubt.changes, change, depth + 1)
            elif not doubt:
                best, dataset = refined(dataset, change, request)
                if (votes := int(dataset.tables[ANNOTATIONS].hash_rows().sum())) not in seen:
                    seen.add(votes)
                    yield best, dataset

    subfolders = [] if isinstance(error, Doubt) else _with_subfolders(request)
    return search([*error.changes, *subfolders], {}, 1)


def refined(dataset: IngestedDataset, change: Change, request: Request) -> tuple[Change, IngestedDataset]:
    """With the further options that a working reading needs to be right."""
    if better := kind_of_answer(dataset) | machines_apart(dataset):
        with suppress(AnnomapError):
            return change | better, request.changed(change | better).read().main
    return change, dataset


def _with_subfolders(request: Request) -> list[Change]:
    """A folder's subfolders are not read if it has tables of its own, which may be only the texts."""
    if len(request.paths) != 1 or request.is_review or not (folder := Path(request.paths[0])).is_dir():
        return []
    below = {path.suffix for path in matching(folder, "*/*") if is_file_name(path.name)}
    globs = [f"{glob.escape(str(folder))}/*/*{suffix}" for suffix in sorted(below)]
    return [{"paths": [str(folder), *globs]}] if globs else []
