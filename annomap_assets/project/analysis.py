"""The tables of annomap.toml that say how votes are analysed."""

from typing import Literal

from pydantic import Field

from annomap_assets.project.models import DEFAULT_ENCODER, TUNED_ENCODER
from annomap_assets.project.section import Section


class AnalysisSettings(Section):
    """How the statistics are computed."""

    encoder: str = DEFAULT_ENCODER
    """The sentence encoder behind the consensus, topics and silhouettes: a name, a folder or "none".
    With `:N` after it, only its lowest N layers run."""
    quantize: bool | None = None
    """Whether a CPU runs an encoder's frozen layers in 8-bit integers, which is quicker and a little less exact.
    If left out, it does so only for the default encoder, with or without its fourth layer."""
    count_single_votes: bool = False
    """Give an item with one vote an agreement of 1.0, as the paper does, instead of leaving it out."""
    min_group_annotators: int = Field(default=5, ge=5)
    """The name, members and figures of a demographic group with fewer annotators than this are withheld."""

    def quantizes(self, encoder: str) -> bool:
        """Some encoders, such as RoBERTa, lose far more by it than the default does."""
        return encoder in (DEFAULT_ENCODER, TUNED_ENCODER) if self.quantize is None else self.quantize


class ConsensusSettings(Section):
    """The consensus, the final labels and the review queue."""

    crowd: Literal["colleagues", "everyone"] = "colleagues"
    """Whose vote the consensus predicts: those who work on the same items as the item's annotators, which
    predicts further votes best, or all the annotators, which also evens out strict and lenient batches."""

    reviewers: int = Field(default=2, ge=1, le=99)
    """The size of the panel in `label_risks.probability_overturned`."""

    reviewer_accuracy: float = Field(default=0.95, gt=0.5, le=1)
    """How often a review is right. A reviewed item has the reviewer's label, with at least this probability."""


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
