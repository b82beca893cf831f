"""What all figures share: their size, type and colours, and how they become SVG."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import altair as alt
import vl_convert

Chart: TypeAlias = alt.Chart | alt.LayerChart

# Narrow enough for a phone, and for one column of a paper.
WIDTH, HEIGHT = 300, 210
INK, MUTED, RULE = "#1c2430", "#566170", "#e3e7ec"

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
BLUE, VERMILION, SKY, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#56b4e9", "#e69f00", "#009e73", "#cc79a7"
GREY, DARK_GREY = "#c3c9d1", "#7d8794"
SERIES = (BLUE, ORANGE, INK, SKY, VERMILION, GREEN, PURPLE)
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
# From orange to blue, the axis that red-green colour blindness leaves whole, with no step lost on white.
RAMP = ("#963000", "#e0721c", "#e2c063", "#5fa8d6", "#0a5499")
CONTROL_COLOURS = (BLUE, DARK_GREY, GREY)
VERDICT_COLOURS = {
    "settled": GREY,
    "honest disagreement": BLUE,
    "minority vote suspect": SKY,
    "majority label suspect": VERMILION,
    "too few votes": INK,
    "unusable": MUTED,
}

_TYPE = {"labelFontSize": 11, "labelColor": MUTED, "titleFontSize": 12, "titleColor": INK}
_CONFIG = {
    # The renderer carries Liberation Sans, which has Arial's widths, so a browser lays the text out alike.
    "font": "Arial, Helvetica, 'Liberation Sans', sans-serif",
    "aria": False,
    "padding": 8,
    "view": {"stroke": None},
    "axis": {**_TYPE, "titleFontWeight": "normal", "titlePadding": 8, "gridColor": RULE, "tickColor": GREY},
    "axisX": {"domainColor": DARK_GREY, "labelAngle": 0},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6},
    "legend": {
        **_TYPE,
        "titleFontWeight": "normal",
        "orient": "bottom",
        "columns": 2,
        # Room for a browser that has none of those fonts, and takes a wider one.
        "columnPadding": 26,
        "labelLimit": 150,
    },
    "text": {"fontSize": 11, "color": INK},
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def chart_of(rows: Sequence[Mapping[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": tuple(rows)})  # Altair would copy a list row by row, for each layer.


def layered(*layers: Chart, width: int = WIDTH, height: int = HEIGHT) -> alt.LayerChart:
    return alt.LayerChart(layer=list(layers), width=width, height=height)


def colour_of(field: str, names: Sequence[str], colours: Sequence[str], has_legend: bool = True) -> alt.Color:
    colour = alt.Color(f"{field}:N").scale(domain=list(names), range=list(colours[: len(names)]))
    return colour.legend(title=None) if has_legend else colour.legend(None)


def to_svg(chart: Chart) -> str:
    return _render(json.dumps(chart.to_dict(validate=False) | {"config": _CONFIG}))


@lru_cache(maxsize=32)  # The simulation's figures are the same for every dataset.
def _render(specification: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]))
