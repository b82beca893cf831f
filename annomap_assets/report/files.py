"""Figures as files for papers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

import vl_convert

from annomap_assets.project.atomic import replacing
from annomap_assets.project.report import FigureFormat
from annomap_assets.report.blocks import Figure

PRINT_PPI = 300


# A report repeats the figures of the one before training, and the simulation's are the same for all datasets.
@lru_cache(maxsize=128)
def _converted(svg: str, form: FigureFormat) -> bytes:
    if form == "svg":
        return svg.encode()
    if form == "pdf":
        return vl_convert.svg_to_pdf(svg)
    return vl_convert.svg_to_png(svg, ppi=PRINT_PPI)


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
                partial.write_bytes(_converted(figure.svg, form))
            yield path, figure
