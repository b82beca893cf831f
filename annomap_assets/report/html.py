"""Blocks into one HTML file that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from annomap_assets.report.blocks import Cell, Section
from annomap_assets.report.findings.finding import QUESTIONS, Finding

SHORT_CELL = 26
_FOLDER = Path(__file__).parent
_SCRIPTS = ("dom.js", "data.js", "plot.js", "item.js", "explorer.js", "page.js")


def render(template: str, **values: object) -> str:
    """The browser is told to run the page's own script and no other, and to fetch nothing."""
    script = "\n".join(_static(name) for name in _SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src blob: data:"
    )
    own = {"script": Markup(script), "style": Markup(_static("report.css")), "policy": policy}
    return _environment().get_template(template).render(**own, **values)


def page(
    title: str,
    sizes: Sequence[str],
    shown: Sequence[Section],
    folded: Sequence[Section] = (),
    findings: Sequence[Finding] = (),
    **values: object,
) -> str:
    """The findings under their questions, then the sections in plain view, then those that are a click away."""
    anchors = {section.anchor for section in (*shown, *folded) if section.blocks}
    answers = [
        Section(topic if topic in anchors else "", QUESTIONS[topic], own)
        for topic, own in groupby(findings, lambda finding: finding.topic)
    ]
    values = {"description": "", "study": None, "data": None, "answers": answers} | values
    return render("page.html", title=title, sizes=sizes, shown=shown, folded=folded, **values)


def _static(name: str) -> str:
    return (_FOLDER / "static" / name).read_text(encoding="utf-8")


def _with_code(text: str) -> Markup:
    """Sets `annomap …` or a setting in a message as code."""
    code = r"`(annomap [^`]*|\w+ = \w+|error_rate|important_class)`"
    return Markup(re.sub(code, r"<code>\1</code>", str(escape(text))))


def _cell_class(cell: Cell | None, is_prose: bool) -> str:
    """A short cell stays on one line. The others may break anywhere, so that no word widens the page."""
    if is_prose:
        return "prose"
    return "short" if isinstance(cell, str) and len(cell.encode()) <= SHORT_CELL else "long"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "with_code": _with_code,
        "cell_class": _cell_class,
    }
    return environment
