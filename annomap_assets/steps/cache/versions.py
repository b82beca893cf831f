"""The version of a step: a hash of source files, byte for byte, and of the versions of libraries."""

import hashlib
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from annomap_assets.store.sql import SQL_FOLDER

PACKAGE = Path(__file__).resolve().parents[2]
TRAINING_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "torch", "transformers")


@cache
def code_version(*trains_with: str) -> str:
    """Of all the source and every library, or of these parts of the source and the libraries that train."""
    libraries = TRAINING_LIBRARIES if trains_with else [*_dependencies(), *TRAINING_LIBRARIES]
    python = () if trains_with else sys.version_info[:2]
    digest = hashlib.sha256(repr([python, installed(*libraries)]).encode())
    for name, path in _sources().items():
        if name.startswith(trains_with or ""):
            digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def was_upgraded() -> bool:
    """Whether the source has changed since this process first worked out its version."""
    try:
        return code_version() != code_version.__wrapped__()
    except FileNotFoundError:
        return True


@cache
def installed(*libraries: str) -> dict[str, str]:
    """Without the build, such as +cpu, in which a cluster's machines may differ."""
    found = {}
    for name in libraries:
        with suppress(PackageNotFoundError):
            found[name] = version(name).partition("+")[0]
    return found


def _dependencies() -> list[str]:
    return [re.split(r"[^\w-]", each)[0] for each in requires("annomap") or () if "extra ==" not in each]


@cache
def _sources() -> dict[str, Path]:
    found = {
        prefix + path.relative_to(folder).as_posix(): path
        for prefix, folder in [("", PACKAGE), ("sql/", SQL_FOLDER)]
        for path in folder.rglob("*.*")
        if "__pycache__" not in path.parts
    }
    return dict(sorted(found.items()))
