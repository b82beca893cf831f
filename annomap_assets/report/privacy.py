"""What a page may show of annotators and texts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass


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

    def pseudonym(self, annotator_id: str) -> str:
        return self.pseudonyms[annotator_id]

    def name(self, annotator_id: str) -> str:
        return annotator_id if self.real_names else self.pseudonym(annotator_id)


def renamed(note: str, names: Mapping[str, str]) -> str:
    """With each of these ids replaced where it stands as a word. A bare number or letter is more likely no id."""
    known = {name.casefold(): new for name, new in names.items() if len(name) > 1 and not name.isdecimal()}
    present = sorted((name for name in known if name in note.casefold()), key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, present))})(?!\w)"
    return (
        re.sub(pattern, lambda found: known.get(found[0].casefold(), ""), note, flags=re.I)
        if present
        else note
    )
