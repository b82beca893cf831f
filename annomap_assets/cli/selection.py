"""From the names on a command line to the tasks that they stand for."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from annomap_assets.engine.step import Step
from annomap_assets.engine.task import Task
from annomap_assets.errors import AnnomapError
from annomap_assets.project.datasets import BUILT_IN_DATASETS
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project
from annomap_assets.project.models import PRESETS
from annomap_assets.steps import pipeline
from annomap_assets.store.schema import Scope


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1)
            remedy = (
                f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(dict.fromkeys(known))}."
            )
            raise AnnomapError(f'There is no {kind} named "{name}". {remedy}')


def only_one(kind: str, given: str | None, known: Sequence[str]) -> str:
    if given is None and len(known) != 1:
        raise AnnomapError(f"Say which {kind} with --{kind}: {', '.join(known) or 'there is none yet'}.")
    return given or known[0]


def open_with(folder: Path, datasets: Sequence[str] = (), models: Sequence[str] = ()) -> Project:
    """The project, after the built-in datasets and presets named here have joined annomap.toml."""
    settings = Project.load(folder).settings
    require_known("dataset", datasets, [*settings.names, *BUILT_IN_DATASETS])
    require_known("model", models, [*settings.models, *PRESETS])
    joining = [("datasets", name) for name in datasets if name not in settings.names]
    joining += [("models", name) for name in models if name not in settings.models]
    if joining:
        with editing(folder) as document:
            for section, name in joining:
                if name not in document.get(section, {}):
                    set_table(document, section, name, {})
    return Project.load(folder)


def steps_named(assets: Sequence[str]) -> list[Step]:
    tables = {table.name: table for step in pipeline().steps for table in step.writes}
    require_known("asset", assets, sorted(tables))
    return pipeline().makers_of(tables[name] for name in assets)


def select_tasks(
    project: Project,
    datasets: Sequence[str] = (),
    models: Sequence[str] = (),
    steps: Sequence[Step] = (),
    training: bool = True,
) -> list[Task]:
    """An empty list of datasets, models or steps stands for all of them."""
    chosen = {None, *project.settings.datasets_in(*datasets)}
    needed = pipeline().with_needs(steps) if steps else set(pipeline().steps)
    return [
        task
        for task in pipeline().tasks(project)
        if task.step in needed
        and (training or task.step.scope is not Scope.MODEL)
        and (not datasets or task.partition.dataset in chosen)
        and (not models or task.partition.model in (None, *models))
    ]
