"""The kinds of question, and why a table does not apply to one."""

from collections.abc import Iterable
from typing import Literal, get_args

Kind = Literal["choice", "ordinal", "tag", "interval", "pair", "count", "spans"]
KINDS: tuple[str, ...] = get_args(Kind)
Need = Literal["annotators", "classes", "numbers", "systems", "labels", "spans"]

# The kinds that cannot meet each need, and what a table that has the need then says.
_UNMET: dict[Need, tuple[set[str], str]] = {
    "annotators": ({"count"}, "It needs to know who cast each vote, and the files give only counts."),
    "classes": (
        {"interval"},
        "The labels are numbers on a scale, not classes. See item_scores, outlying_votes and rater_scales.",
    ),
    "numbers": (
        {*KINDS} - {"interval"},
        "It is for numbers on a scale, which `annomap add --interval` reads.",
    ),
    "systems": ({*KINDS} - {"pair"}, "It is for side-by-side votes, which `annomap add --pair` reads."),
    "labels": (
        {"spans"},
        "The answers are spans. See final_spans, span_agreements, span_raters and span_maps.",
    ),
    "spans": ({*KINDS} - {"spans"}, "It is for spans in a text, which `annomap add --spans` reads."),
}


def why_unmet(kind: Kind, needs: Iterable[Need]) -> str | None:
    each: list[Need] = list(needs)
    each += ["labels"] if "classes" in each else []
    return next((reason for kinds, reason in map(_UNMET.__getitem__, each) if kind in kinds), None)
