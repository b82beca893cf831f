"""The [analysis] table of annomap.toml."""

from pydantic import Field

from annomap_assets.project.models import DEFAULT_ENCODER
from annomap_assets.project.section import Section


class AnalysisSettings(Section):
    """How the statistics are computed."""

    encoder: str = DEFAULT_ENCODER
    """The sentence encoder behind the consensus, topics and silhouettes: a name, a folder or "none".
    With `:N` after it, only its lowest N layers run."""
    quantize: bool | None = None
    """Whether a CPU runs an encoder's frozen layers in 8-bit integers, which is quicker and a little less exact.
    If left out, it does so for the default encoder alone."""
    count_single_votes: bool = False
    """Give an item with one vote an agreement of 1.0, as the paper does, instead of leaving it out."""
    min_group_annotators: int = Field(default=5, ge=5)
    """The name, members and figures of a demographic group with fewer annotators than this are withheld."""

    def quantizes(self, encoder: str) -> bool:
        """Some encoders, such as RoBERTa, lose far more by it than the default does."""
        return encoder == DEFAULT_ENCODER if self.quantize is None else self.quantize
