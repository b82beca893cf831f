"""A project: a folder, its settings, and where things are kept in it."""

import os
import re
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.layout import HIDDEN, REPORTS, SETTINGS_FILE, is_scratch
from annomap_assets.project.settings import Settings, parse_settings


def read_settings_text(folder: Path) -> str:
    path = folder / SETTINGS_FILE
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError as error:
        raise AnnomapError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: Settings
    will_train: bool = True
    """Whether the models are to be trained, so that an encoder's pass should keep what they need."""
    open_study: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The sheets of the study that is being read, by the state of its files, so that its questions share them."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(folder.resolve(), parse_settings(read_settings_text(folder), str(folder / SETTINGS_FILE)))

    @property
    def hidden(self) -> Path:
        return self.folder / HIDDEN

    @cached_property
    def is_scratch(self) -> bool:
        return is_scratch(self.folder)

    @property
    def reports(self) -> Path:
        return self.folder / REPORTS

    @property
    def cache(self) -> Path:
        """Downloads, tokens and encoder outputs: whatever can be deleted and made again."""
        return Path(os.environ.get("ANNOMAP_CACHE") or self.hidden / "cache")

    def models_of(self, dataset: str) -> list[str]:
        models, names = self.settings.models, set(self.settings.names_of(dataset))
        return [
            name for name, model in models.items() if model.datasets is None or names & set(model.datasets)
        ]

    def asks_for(self, dataset: str | None = None, model: str | None = None) -> bool:
        """Whether annomap.toml has this dataset, and this model for it."""
        if dataset is None:
            return True
        return dataset in self.settings.datasets and model in (None, *self.models_of(dataset))

    def secret(self) -> bytes:
        """The key behind pseudonyms. It is made on first use, and only its owner can read it."""
        path = self.hidden / "secret"
        with FileLock(self.hidden / "locks" / "secret"):
            if not path.exists():
                write_text(path, secrets.token_hex(32), mode=0o600)
        if not re.fullmatch(rb"([0-9a-fA-F]{2})+", text := path.read_bytes().strip()):
            raise AnnomapError(
                f"{path} is damaged.\nPut it back from a backup. If you delete it, "
                "anonymized annotators get new pseudonyms."
            )
        return bytes.fromhex(text.decode())
