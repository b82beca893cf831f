"""The [consensus] table of annomap.toml."""

from typing import Literal

from pydantic import Field

from annomap_assets.project.section import Section


class ConsensusSettings(Section):
    """The consensus, the final labels and the review queue."""

    crowd: Literal["colleagues", "everyone"] = "colleagues"
    """Whose vote the consensus predicts: those who work on the same items as the item's annotators, which
    predicts further votes best, or all the annotators, which also evens out strict and lenient batches."""

    reviewers: int = Field(default=2, ge=1, le=99)
    """The size of the panel in `label_risks.probability_overturned`."""

    reviewer_accuracy: float = Field(default=0.95, gt=0.5, le=1)
    """How often a review is right. A reviewed item has the reviewer's label, with at least this probability."""
