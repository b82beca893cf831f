"""From the names on a command line to the tasks that they stand for."""

from collections.abc import Sequence
from pathlib import Path

from annomap_assets.errors import require_known
from annomap_assets.project.datasets import BUILT_IN_DATASETS
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project
from annomap_assets.project.models import PRESETS
from annomap_assets.steps.pipeline import MAKERS
from annomap_assets.store.schema import Table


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


def tables_named(assets: Sequence[str]) -> list[Table]:
    tables = {table.name: table for table in MAKERS}
    require_known("asset", assets, sorted(tables))
    return [tables[name] for name in assets]
