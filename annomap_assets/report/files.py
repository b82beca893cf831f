"""Figures as files for papers, and as pictures for the UI."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

import vl_convert

from annomap_assets.project.atomic import replacing
from annomap_assets.project.report import FigureFormat
from annomap_assets.report.blocks import Figure

PRINT_PPI, SCREEN_SCALE = 300, 1.25
_CONVERTERS: dict[FigureFormat, Callable[[str], bytes]] = {
    "svg": str.encode,
    "png": lambda svg: vl_convert.svg_to_png(svg, ppi=PRINT_PPI),
    "pdf": vl_convert.svg_to_pdf,
}


def save_figures(
    figures: Sequence[Figure], folder: Path, formats: Sequence[FigureFormat]
) -> Iterator[tuple[Path, Figure]]:
    taken: set[str] = set()
    for figure in figures:
        stems = (f"{figure.stem}-{number}" if number > 1 else figure.stem for number in count(1))
        stem = next(stem for stem in stems if stem not in taken)
        taken.add(stem)
        for form in dict.fromkeys(formats):
            path = folder / f"{stem}.{form}"
            with replacing(path) as partial:
                partial.write_bytes(_CONVERTERS[form](figure.svg))
            yield path, figure


def save_for_screen(figure: Figure, path: Path) -> Path:
    with replacing(path) as partial:
        partial.write_bytes(vl_convert.svg_to_png(figure.svg, scale=SCREEN_SCALE))
    return path
