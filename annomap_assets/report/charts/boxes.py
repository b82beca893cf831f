"""Box plots of confidence, with the controls' boxes beside the model's and significance marks above."""

from collections.abc import Sequence

import altair as alt

from annomap_assets.report import wording
from annomap_assets.report.charts import style
from annomap_assets.report.charts.style import Chart, chart_of, colour_of, layered
from annomap_assets.report.stored import Row, distinct, where

BRACKET_STEP, PADDING = 0.1, 0.3
SOURCES: dict[str | None, str] = dict([(None, "the model"), *wording.CONTROLS.items()])
LEVELS = {"0.6": "up to 0.6", "0.8": "0.6 to 0.8", "1.0": "over 0.8"}


def box_plot(boxes: Sequence[Row], tests: Sequence[Row], title: str) -> Chart:
    """Takes one panel's rows of confidence_boxes and confidence_tests."""
    own = where(boxes, control=None)
    sizes = {row["group_name"]: row["n"] for row in own}
    names = {group: f"{LEVELS.get(group, group)}\nn = {n:,}" for group, n in sizes.items()}
    rows = [
        {**row, "group": names[row["group_name"]], "source": SOURCES[row["control"]]}
        for row in boxes
        if row["group_name"] in names
    ]
    sources = [source for source in SOURCES.values() if source in distinct(rows, "source")]
    brackets = _brackets(where(tests, control=None), list(names), len(sources))
    x = alt.X("group:N").scale(domain=list(names.values()), paddingInner=PADDING, paddingOuter=PADDING / 2)
    x = x.axis(title=title, labelExpr=r"split(datum.label, '\n')", ticks=False, labelPadding=6)
    y = alt.Y("q1:Q").scale(domain=[0, 1 + BRACKET_STEP * (len(brackets) + 0.3)], nice=False)
    y = y.axis(title="Confidence", values=[0, 0.25, 0.5, 0.75, 1], format=".2f")
    colour = colour_of("source", sources, style.CONTROL_COLOURS, has_legend=len(sources) > 1)
    size = 44 if len(sources) == 1 else 17
    base = chart_of(rows).encode(x, alt.XOffset("source:N").scale(domain=sources))
    return layered(
        base.mark_rule(color=style.MUTED).encode(alt.Y("whisker_low:Q"), alt.Y2("whisker_high:Q")),
        base.mark_bar(size=size, opacity=1).encode(y, alt.Y2("q3:Q"), colour),
        base.mark_tick(size=size, thickness=2, color=style.INK, opacity=1).encode(alt.Y("median:Q")),
        *_bracket_layers(brackets),
        height=style.HEIGHT + 20,
    )


def _brackets(tests: Sequence[Row], groups: list[str], sources: int) -> list[Row]:
    """Each joins two of the model's own boxes, whose places are in pixels. The narrow ones lie lowest."""
    step = style.WIDTH / len(groups)
    first = step * (PADDING / 2 + (1 - PADDING) / (2 * sources))
    places = {group: first + step * at for at, group in enumerate(groups)}
    spans = [
        (*sorted((places[test["group_name"]], places[test["other_group_name"]])), test["stars"])
        for test in tests
    ]
    spans.sort(key=lambda span: (round(span[1] - span[0]), span[0]))
    return [
        {
            "left": left,
            "middle": (left + right) / 2,
            "right": right,
            "top": 1 + BRACKET_STEP * (level + 0.6),
            "foot": 1 + BRACKET_STEP * (level + 0.4),
            "stars": stars,
        }
        for level, (left, right, stars) in enumerate(spans)
    ]


def _bracket_layers(brackets: list[Row]) -> list[Chart]:
    base = chart_of(brackets).encode(alt.Y("top:Q"))
    line = base.mark_rule(color=style.INK)
    left, middle, right = (alt.X(f"{place}:Q", scale=None) for place in ("left", "middle", "right"))
    return [
        line.encode(left, alt.X2("right:Q")),
        line.encode(left, alt.Y2("foot:Q")),
        line.encode(right, alt.Y2("foot:Q")),
        base.mark_text(baseline="bottom", dy=1, fontSize=12).encode(middle, text="stars:N"),
    ]
