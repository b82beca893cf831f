"""The parts of a finding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    topic: str
    conclusion: str
    evidence: str
    """The figures behind the conclusion, with their interval and what they are set against, then what to do."""
    is_main: bool = True
    """The others are background, and come after all the main ones."""

    @property
    def sentence(self) -> str:
        return f"{self.conclusion} {self.evidence}"
