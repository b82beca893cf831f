"""Changing annomap.toml while keeping the user's comments and layout."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import read_settings_text
from annomap_assets.project.layout import HIDDEN, SETTINGS_FILE
from annomap_assets.project.models import DEFAULT_MODELS
from annomap_assets.project.settings import parse_settings


@contextmanager
def editing(folder: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Yields the file to change. It is written back only if the block ends well and the result is valid."""
    path = folder / SETTINGS_FILE
    with FileLock(folder / HIDDEN / "locks" / "settings"):
        before = read_settings_text(folder)
        parse_settings(before, str(path))
        document = tomlkit.parse(before)
        yield document
        after = tomlkit.dumps(document)
        parse_settings(after, str(path))
        if after != before:
            write_text(path.resolve(), after)


def set_table(document: tomlkit.TOMLDocument, section: str, name: str, values: Mapping[str, Any]) -> None:
    """Makes [section.name] hold exactly `values`. Keys that stay keep their comments."""
    if section not in document:
        document[section] = tomlkit.table(is_super_table=True)
        if section == "models":  # The defaults hold only while no model is listed.
            for default in DEFAULT_MODELS:
                set_table(document, section, default, {})
    tables: Any = document[section]
    if name not in tables:
        tables[name] = {}
    for key in set(tables[name]) - set(values):
        del tables[name][key]
    for key, value in values.items():
        if tables[name].get(key) != value:
            tables[name][key] = value
