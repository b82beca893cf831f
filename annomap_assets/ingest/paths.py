"""Which files a dataset's settings name. Cheap to import, since every refresh asks."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.project.datasets import DatasetSettings

JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", *JSON, *PARQUET, *WORKBOOKS)


def is_file_name(name: str) -> bool:
    """Options such as --gold take a column or a file, and tell them apart by the extension."""
    return Path(name).suffix.lower() in TABLES


def matching(folder: Path, pattern: str) -> list[Path]:
    """A file, a folder's tables, or a glob's, with `part2` before `part10`."""
    path = folder / Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [each for each in path.iterdir() if is_file_name(each.name)]
    else:
        found = [folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True)]  # noqa: PTH207
    # Excel keeps a lock file beside an open workbook.
    tables = (each for each in found if each.is_file() and not each.name.startswith((".", "~$")))
    return sorted(tables, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(each)))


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


def stored_path(folder: Path, given: str) -> str:
    """A path from the command line as annomap.toml holds it: relative if inside the project, which may move."""
    path = Path(given).expanduser().absolute()
    path = path.parent.resolve() / path.name if path.name != ".." else path.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def log_files(path: Path) -> list[Path]:
    """An imported training log. cartography keeps its epochs in a subfolder, beside files of other kinds."""
    epochs = (matching(path, f"{inside}dynamics_epoch_*.jsonl") for inside in ("", "training_dynamics/"))
    return next(filter(None, epochs), None) or matching(path.parent, path.name)
