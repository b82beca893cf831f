"""`analyze` is `annomap add` in a project of its own, which lasts as long as the result."""

import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from annomap_assets.errors import AnnomapError, require_known
from annomap_assets.ingest.cleaning.notes import WARNINGS
from annomap_assets.ingest.messages import Unclear
from annomap_assets.library.add import Doubt, add, other_readings
from annomap_assets.library.add_request import Request, checked
from annomap_assets.library.collector import collecting_rarely
from annomap_assets.library.inputs import as_file, is_data
from annomap_assets.library.keywords import as_keywords, as_options, naming_keywords, with_keyword_hint
from annomap_assets.library.options import Data, Options
from annomap_assets.library.result import Result
from annomap_assets.project.editing import editing
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import HIDDEN, SCRATCH, SETTINGS_FILE
from annomap_assets.project.models import PRESETS
from annomap_assets.steps.cache.freshness import notices
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.store.tables.votes import INGEST_NOTES

INPUTS = "inputs"


@collecting_rarely()
def analyze(
    votes: Data,
    *,
    name: str = "votes",
    models: str | Sequence[str] = (),
    logs: Mapping[str, str | os.PathLike[str]] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Reads the votes now, and builds each table when it is first asked for.

    `votes` is a polars, pandas or Arrow table, a Hugging Face dataset, a path or a list of paths. The `options`
    are those of `annomap add`. `models` are presets to train, and `logs` are training logs of your own, each
    under a name for its model. Bad input raises `AnnomapError`.
    """
    folder = Path(tempfile.mkdtemp(prefix="annomap-")).resolve()
    try:
        (folder / HIDDEN).mkdir()
        (folder / HIDDEN / SCRATCH).touch()
        presets = [models] if isinstance(models, str) else list(models or ())
        require_known("model", presets, PRESETS)
        chosen: dict[str, dict[str, str]] = {preset: {} for preset in presets}
        if not isinstance(logs, Mapping | None):
            raise AnnomapError('Give logs= with a name for each model, such as logs={"mine": "logs"}.')
        for model, path in (logs or {}).items():
            chosen[model] = {"log": str(Path(path).expanduser().absolute())}
            checked("models", model, chosen[model])
        if chosen:
            with editing(folder) as document:
                document["models"] = chosen
        add_votes(folder, name, votes, options)
    except BaseException:
        shutil.rmtree(folder)
        raise
    result = Result(Project.load(folder), builds=True, trains=bool(chosen))
    weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    return result


def open(project: str | os.PathLike[str] = ".") -> Result:
    """The tables that `annomap run` has stored in a project's folder. It warns of those that are out of date."""
    folder = Path(project).expanduser()
    if not (folder / SETTINGS_FILE).is_file():
        raise AnnomapError(
            f"{folder} is not an annomap project: it has no {SETTINGS_FILE}.\nGive the folder that has."
        )
    loaded = Project.load(folder)
    for notice in notices(ProjectState(loaded), built_only=True):
        warnings.warn(notice, stacklevel=2)
    return Result(loaded, builds=False, trains=False)


def add_votes(folder: Path, name: str, votes: Data, keywords: Mapping[str, Any]) -> None:
    """Tables in memory are kept in the project, since its steps read them again."""
    with naming_keywords():
        checked("datasets", name, {"files": "votes"})
        inputs = folder / INPUTS / name
        options = as_options(keywords, inputs)
        is_list = isinstance(votes, list | tuple) and votes and not any(map(is_data, votes))
        paths = votes if is_list else [as_file(votes, inputs / "votes", "votes") if is_data(votes) else votes]
        request = Request(Project.load(folder), name, list(map(str, paths)), options, is_review=False)
        try:
            reading = add(request, yes=bool(options.get("yes")))
        except Unclear as error:
            raise AnnomapError(_with_suggestion(error, request)) from None
    notes = (row for dataset in reading.datasets.values() for row in dataset.tables[INGEST_NOTES].rows())
    noted = (f"{detail} ({count:,})" for kind, count, detail in notes if kind in WARNINGS)
    for message in dict.fromkeys([*request.idle_options(reading), *noted]):
        warnings.warn(with_keyword_hint(message), stacklevel=4)


def _with_suggestion(error: Unclear, request: Request) -> str:
    lines = [str(error)]
    for change, _ in islice(other_readings(error, request), 1):
        lines += [f"It can be read with {words}."] if (words := as_keywords(change)) else []
    if isinstance(error, Doubt):
        lines.append("If it really is so, give yes=True.")
    return "\n".join(lines)
