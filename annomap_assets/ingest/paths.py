"""Which files a dataset's settings name. Cheap to import, since every refresh asks."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import TypeVar

from annomap_assets.errors import AnnomapError
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.layout import AUDITS, DECISIONS

JSON = (".json", ".jsonl", ".ndjson")
ARROW = (".arrow", ".feather")
PARQUET = (".parquet", ".pq", *ARROW)
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
CONLL = (".conll", ".iob", ".iob2", ".bio")
TABLES = (".csv", ".tsv", *JSON, *PARQUET, *WORKBOOKS, *CONLL)
# Tools that write a folder, of which only these files matter. The first pattern tells the tool.
_TOOL_FOLDERS = (
    ("user_state.json",),  # Potato
    ("worker-response/*/*/*.json", "manifests/output/output.manifest"),  # SageMaker Ground Truth
    ("*.ann", "*.txt"),  # brat
    ("data-*-of-*.arrow",),  # Hugging Face's save_to_disk
)
# What Hugging Face and Rayyan write beside their data.
_BOOKKEEPING = ("dataset_dict.json", "customizations_log.csv")
AnyPath = TypeVar("AnyPath", bound=PurePath)


def is_file_name(name: str) -> bool:
    """Options such as --gold take a column or a file, and tell them apart by the extension."""
    return unpacked_name(name).lower().endswith((*TABLES, ".zip"))


def unpacked_name(name: str) -> str:
    """Without .gz, or the .out that Bedrock adds to a batch's results."""
    return re.sub(r"(?i)\.gz$|(?<=\.jsonl)\.out$", "", name)


def is_array_name(name: str) -> bool:
    return name.lower().endswith(".npy")


def stem(path: PurePath) -> str:
    """`ann` for both ann.csv and ann.csv.gz."""
    return PurePath(unpacked_name(path.name)).stem


def is_named(path: PurePath, name: str) -> bool:
    """Whether `name` is the end of this path, or a glob that matches it."""
    parts = tuple(part for part in PurePath(name).parts if part != "..")
    return path.parts[-len(parts) :] == parts or path.match(name)


def matching(folder: Path, pattern: str) -> list[Path]:
    """A file, a glob's files, or a folder's tables. Subfolders are searched if it has none of its own."""
    path = folder / Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        for inside in ("*", "**/*"):
            files = (each for each in path.glob(inside) if each.is_file() and not _is_own(folder, each))
            if found := tables_among([each.relative_to(path) for each in files], path):
                return [path / each for each in found]
        return []
    found = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    return sorted((each for each in found if each.is_file() and not _is_hidden(each.name)), key=natural_key)


def _is_own(project: Path, path: Path) -> bool:
    """Audits and the review page's decisions lie in view, and are no votes."""
    return path.is_relative_to(project / AUDITS) or path.match(f"{glob.escape(str(project))}/{DECISIONS}")


def tables_among(files: list[AnyPath], folder: PurePath) -> list[AnyPath]:
    """Those of a folder's or an archive's files that are read. They are relative to it."""
    files = sorted((each for each in files if not any(map(_is_hidden, each.parts))), key=natural_key)
    for patterns in _TOOL_FOLDERS:
        if any((folder / each).match(patterns[0]) for each in files):
            return [each for each in files if any(map((folder / each).match, patterns))]
    files = [each for each in files if each.name not in _BOOKKEEPING]
    archives = [each for each in files if each.suffix.lower() == ".zip"]
    # An archive beside tables, or a packed copy of one, is a backup.
    backups = {*archives, *(each.with_name(f"{each.name}.gz") for each in files)}
    tables = [each for each in files if is_file_name(each.name) and each not in backups]
    # Label Studio's target storage names each file by a number alone.
    return tables or [each for each in files if each.name.isdecimal()] or archives


def _is_hidden(name: str) -> bool:
    """Excel keeps a lock file beside an open workbook, and macOS adds a folder to archives."""
    return name.startswith((".", "~$", "__MACOSX"))


def natural_key(name: object) -> str:
    """Sorts `part2` before `part10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def existing(folder: Path, patterns: Iterable[str]) -> list[Path]:
    paths = []
    for pattern in patterns:
        if not (found := matching(folder, pattern)):
            raise AnnomapError(
                f"There is no table at {folder / pattern}.\nPut the file there, or correct the path. "
                f"A folder must hold files that end in one of {', '.join(TABLES)}."
            )
        paths += found
    return list(dict.fromkeys(paths))


def label_files(settings: DatasetSettings) -> list[str]:
    """The files of reviews, and of machine, gold, trusted and corrected labels."""
    either = [*settings.machine, settings.gold, settings.trusted, settings.corrected]
    return [*settings.reviews, *(name for name in either if name and is_file_name(name))]


def side_patterns(settings: DatasetSettings) -> list[str]:
    """The files that are joined to the votes."""
    return [*settings.item_files, *settings.annotator_files, *label_files(settings)]


def source_files(folder: Path, settings: DatasetSettings) -> list[Path]:
    """Those of the files that the settings name which are there."""
    patterns = [*settings.files, *side_patterns(settings), *filter(is_array_name, settings.vectors)]
    return [path for each in patterns for path in matching(folder, each)]


def stored_path(folder: Path, given: str) -> str:
    """A path from the command line as annomap.toml holds it: relative if inside the project, which may move."""
    path = Path(given).expanduser().absolute()
    path = path.parent.resolve() / path.name if path.name != ".." else path.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def log_files(path: Path) -> list[Path]:
    """An imported training log. cartography keeps its epochs in a subfolder, beside files of other kinds."""
    epochs = (matching(path, f"{inside}dynamics_epoch_*.jsonl") for inside in ("", "training_dynamics/"))
    return next(filter(None, epochs), None) or matching(path.parent, path.name)
