"""What a page may show of annotators and texts."""

from collections.abc import Mapping
from dataclasses import dataclass

from annomap_assets.report.wording import counted


@dataclass(frozen=True)
class Privacy:
    pseudonyms: Mapping[str, str]
    real_names: bool
    texts: bool
    is_anonymized: bool
    """The stored ids are pseudonyms already."""

    @property
    def shows_everything(self) -> bool:
        """Notes and settings quote ids, texts and file names freely, so only then are they shown whole."""
        return self.real_names and self.texts and not self.is_anonymized

    def name(self, annotator_id: str) -> str:
        return annotator_id if self.real_names else self.pseudonyms[annotator_id]

    def counted(self, annotators: int) -> str:
        return counted(annotators, "annotator") + ", under pseudonyms" * (not self.real_names)
