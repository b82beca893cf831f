"""The parts of a finding, and which findings a report opens with."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

MOST_HEADLINES = 5
# The reader's questions, by topic, in the order of the page.
QUESTIONS = {
    "rankings": "Which system is best?",
    "progress": "What has changed?",
    "agreement": "Can I use these labels?",
    "review": "What should I fix?",
    "annotators": "Whom should I talk to?",
    "labellers": "Can I use the machine?",
}


class Urgency(IntEnum):
    ACT = 0
    ALL_CLEAR = 1
    BACKGROUND = 2


@dataclass(frozen=True)
class Finding:
    topic: str
    conclusion: str
    evidence: str
    action: str
    """The one thing to do about it."""
    urgency: Urgency = Urgency.ACT

    @property
    def sentence(self) -> str:
        return sentences(self.conclusion, self.evidence, self.action)


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


def headlines(found: Sequence[Finding]) -> list[Finding]:
    """Takes the most useful first. Each question that calls for action gets a place before any gets a second."""
    main = [each for each in found if each.urgency < Urgency.BACKGROUND]
    first = {each.topic: each for each in reversed(main) if each.urgency == Urgency.ACT}
    chosen = sorted(main, key=lambda each: (each.urgency, first.get(each.topic) is not each))
    return sorted(chosen[:MOST_HEADLINES], key=lambda each: list(QUESTIONS).index(each.topic))
