"""Where reports lie. Pages end in .html and folders never do, so no dataset's name makes two clash."""

import os
from pathlib import Path
from urllib.parse import quote

OVERVIEW_PAGE = "index.html"
COPIES = {(True, False): "real-names", (False, True): "no-texts", (True, True): "real-names-no-texts"}


def page_path(reports: Path, dataset: str) -> Path:
    name = f"{dataset}.html"
    return reports / "datasets" / name if name.casefold() == OVERVIEW_PAGE else reports / name


def url_of(dataset: str, from_page: Path) -> str:
    """`from_page` is counted from the reports' folder."""
    return quote(os.path.relpath(page_path(Path(), dataset), from_page.parent))


def figures_folder(reports: Path, dataset: str) -> Path:
    return reports / "figures" / dataset


def copy_path(reports: Path, dataset: str, *, real_names: bool, no_texts: bool) -> Path:
    """A copy has a place of its own, so that no refresh puts the texts back into a page meant to be sent."""
    return reports / COPIES[real_names, no_texts] / f"{dataset}.html"


def copies(reports: Path, dataset: str) -> list[Path]:
    return [reports / folder / f"{dataset}.html" for folder in COPIES.values()]


def remove_copies(reports: Path, dataset: str) -> None:
    for path in copies(reports, dataset):
        path.unlink(missing_ok=True)
