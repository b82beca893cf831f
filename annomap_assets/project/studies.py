"""A study: one [datasets.NAME] table that stands for a dataset per question and tag."""

# pydantic copies a mutable default.
# ruff: noqa: RUF012

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from annomap_assets.project.datasets import SCALE_SETTINGS, DatasetSettings
from annomap_assets.project.section import MAX_NAME_LENGTH

# What one question may have for itself. The rest describes the files, which all questions share.
QUESTION_SETTINGS = (
    *SCALE_SETTINGS,
    *("asked_if", "label_map", "machine", "gold", "gold_cut", "trusted", "corrected", "description"),
    "seen_tags",
)
_HASH_LENGTH = 6


class Member(DatasetSettings):
    """One question of a study, or one tag of a question."""

    study: str
    question: str | None = None
    """None where the study is one multi-label question."""
    question_name: str
    """NAME.QUESTION, which all the tags of a question share."""
    other_questions: list[str] = []

    @property
    def other_columns(self) -> list[str]:
        return super().other_columns + ([] if self.question_column else self.other_questions)

    @property
    def title(self) -> str:
        """What it is called within its study."""
        return ": ".join(filter(None, [self.question, self.present if self.tags or self.tag else None]))

    @property
    def review_column(self) -> str:
        return f"reviewed: {self.question}" if self.question else "reviewed_tags"


def question_name(study: str, question: str) -> str:
    """As a dataset may be named. One that had to be changed ends in a hash, so that no two become alike."""
    name = f"{study}.{question}"
    plain = re.sub(r"\.{3,}", "-", " ".join(re.sub(r"[|,\[\]/\\]", " ", name).split()))
    plain = "".join(filter(str.isprintable, plain))
    if plain == name and len(name.encode()) <= MAX_NAME_LENGTH:
        return name
    start = plain.encode()[: MAX_NAME_LENGTH - _HASH_LENGTH - 1].decode(errors="ignore").rstrip()
    return f"{start}-{hashlib.sha256(name.encode()).hexdigest()[:_HASH_LENGTH]}"


def question_values(study: DatasetSettings, question: str | None) -> dict[str, Any]:
    """The settings of one question. If it says anything of its scale, the study's scale does not apply."""
    own = study.questions.get(question or "", {})
    if unknown := sorted(own.keys() - set(QUESTION_SETTINGS)):
        raise ValueError(f"{unknown[0]} cannot be set for one question, only {', '.join(QUESTION_SETTINGS)}")
    replaced = SCALE_SETTINGS if own.keys() & set(SCALE_SETTINGS) else ()
    values = study.model_dump(exclude_unset=True, exclude={"questions", *replaced}) | own
    if question and not study.question_column:
        values["label"] = [question]
    values["other_questions"] = [each for each in study.questions if each != question]
    if "label_map" in own:
        values["label_map"] = study.label_map | own["label_map"]
    return values


def members(name: str, study: DatasetSettings) -> Iterator[tuple[str, Member]]:
    questions: list[str | None] = [*study.questions] or [None]
    for question in questions:
        prefix = question_name(name, question) if question else name
        try:
            place = {"study": name, "question": question, "question_name": prefix}
            member = Member.model_validate(question_values(study, question) | place)
        except ValueError as error:
            fault = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
            raise ValueError(
                f'datasets.{name}, question "{question}": {fault.removeprefix("Value error, ")}'
            ) from None
        if not (tags := member.tags or member.tag):
            yield prefix, member
        for tag in tags:
            yield question_name(prefix, tag), member.model_copy(update={"present": tag})
