"""The [judging] table of annomap.toml."""

from pydantic import Field

from annomap_assets.project.section import Section


class JudgingSettings(Section):
    """Which items may be left to machine labellers."""

    error_rate: float = Field(default=0.1, gt=0, lt=1)
    """The largest share of wrong labels that you accept among the items that are left to the machines."""
    tolerance: float = Field(default=1, gt=0)
    """On a scale, a machine's rating is wrong if it is at least this far from the people's mean rating."""
