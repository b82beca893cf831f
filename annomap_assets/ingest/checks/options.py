"""Options that changed nothing, which is usually a slip."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from annomap_assets.ingest.cleaning.cells import EMPTY
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.paths import PARQUET, WORKBOOKS, is_file_name, is_named, matching
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.sheet import LEFT_OUT
from annomap_assets.ingest.spelling import label_key
from annomap_assets.project.datasets import file_and_value
from annomap_assets.store.tables.votes import ANNOTATIONS, VOTE_ROUNDS, VOTE_TIMES


def idle_options(dataset: IngestedDataset, given: Mapping[str, Any], files: Sequence[Path]) -> Iterator[str]:
    """A sentence for each of the settings just `given` that had no effect. `files` are all that were read."""
    sheet, notes = dataset.roles.votes.sheet, dataset.notes
    for old, new in given.get("label_map", {}).items():
        is_used = (label_key(old) or EMPTY) in notes.mapped
        if not is_used and (old or new or not dataset.roles.settings.present):
            of_empty = "no cell is empty" if new else "empty cells are no votes anyway"
            reason = f"no label is {quote(old)}" if old else of_empty
            yield f"--map {shlex.quote(f'{old}={new}')} has no effect, since {reason}."
    marked = " ".join(sheet.rows[LEFT_OUT].drop_nulls().unique()) if LEFT_OUT in sheet.rows.columns else ""
    for kind in given.get("keep", []):
        if kind not in marked:
            yield f"--keep {kind} has no effect, since no row is marked so."
    yield from _of_files(given, files)
    if "cut" in given and dataset.tables[ANNOTATIONS]["label"].n_unique() == 1:
        yield "--cut has no effect, since every vote falls in one class."
    if "where" in given and not notes.count("not_selected"):
        yield "--where has no effect, since every row meets it."
    if "time" in given and dataset.tables[VOTE_TIMES].is_empty() and not notes.count("superseded"):
        yield "--time has no effect, since no time in that column can be read."
    if "round" in given and dataset.tables[VOTE_ROUNDS]["round"].n_unique() < 2:
        yield "--round has no effect yet, since there is only one round."
    if "split" in given and "held_out" in dataset.roles.settings.model_fields_set - given.keys():
        yield "--split does not decide what is held out, until you remove held_out from annomap.toml."
    if "rows" in given and sheet.export:
        yield f"--rows has no effect on a {sheet.export.tool} export."
    if "no_header" in given and sheet.is_typed:
        yield f"--no-header has no effect on {sheet.format}."


def unread_files(project: Path, paths: Sequence[str], read: Sequence[Path]) -> Iterator[str]:
    """A folder's subfolders and archives are taken for backups, which the user may not expect."""
    for folder in (project / path for path in paths):
        if folder not in {path.parent for path in read}:
            continue
        beside = [*matching(folder, "*/**/*"), *matching(folder, "*.zip")]
        if unread := [each for each in beside if is_file_name(each.name) and each not in read]:
            names = quote_all((each.relative_to(folder).as_posix() for each in unread), 3)
            yield f"{names} in {folder.name} were not read. If they hold votes, name them after the folder."


def _of_files(given: Mapping[str, Any], files: Sequence[Path]) -> Iterator[str]:
    suffixes = {path: Path(path.name.lower().removesuffix(".gz")).suffix for path in files}
    if ".zip" in suffixes.values():  # Its members are not known here.
        return
    workbooks = [path for path in files if suffixes[path] in WORKBOOKS]
    texts = [path for path in files if suffixes[path] not in WORKBOOKS + PARQUET]
    for key, paths, kind in (("sheet", workbooks, "workbook"), ("encoding", texts, "text file")):
        for setting in given.get(key, []):
            file, _ = file_and_value(setting)
            if not any(not file or is_named(path, file) for path in paths):
                yield f"--{key} {shlex.quote(setting)} has no effect, since no {'such ' * bool(file)}{kind} is read."
