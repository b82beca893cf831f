"""The [judging] table of annomap.toml."""

from typing import Literal

from pydantic import Field

from annomap_assets.project.section import Section


class JudgingSettings(Section):
    """How machine labellers are ranked, and which items may be left to them."""

    important_class: str | None = None
    """Ranks the machines on this class alone, in each dataset that has it. For a tag, give the tag."""
    rank_by: Literal["recall", "precision", "f1"] = "recall"
    """What counts on that class: finding its items, raising few false alarms, or both."""
    error_rate: float = Field(default=0.1, gt=0, lt=1)
    """The largest share of wrong labels that you accept among the items that are left to the machines."""
    tolerance: float = Field(default=1, gt=0)
    """On a scale, a machine's rating is wrong if it is at least this far from the people's mean rating."""
