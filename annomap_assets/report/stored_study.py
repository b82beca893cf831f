"""A study's stored tables, as its findings and its page read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from annomap_assets.report.findings.agreement import headline_alpha
from annomap_assets.report.findings.annotators import by_urgency
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import counted, listed
from annomap_assets.store.tables.labels import DATASET_STATISTICS
from annomap_assets.store.tables.report import PSEUDONYMS
from annomap_assets.store.tables.studies import STUDY_ANNOTATORS, TAG_AGREEMENTS


@dataclass(frozen=True)
class Question:
    """One of the study's datasets."""

    title: str
    group: str
    """The name that the tags of one question share."""
    stored: Stored
    url: str | None

    @property
    def is_built(self) -> bool:
        """Its pseudonyms come after its statistics, and its findings cannot be told without them."""
        return bool(self.stored.rows(DATASET_STATISTICS) and self.stored.files(PSEUDONYMS))

    @cached_property
    def alpha(self) -> Row | None:
        return headline_alpha(self.stored)

    @property
    def agreement(self) -> float | None:
        return self.alpha["value"] if self.alpha else None


def counted_parts(datasets: Sequence[Question]) -> str:
    tags = sum(each.stored.kind == "tag" for each in datasets)
    counts = {"question": len(datasets) - tags, "tag": tags}
    return listed([counted(count, noun) for noun, count in counts.items() if count])


class StoredStudy:
    def __init__(self, name: str, questions: list[Question], whole_project: Stored) -> None:
        self.name, self.stored = name, whole_project
        built = [each for each in questions if each.is_built]
        self.unbuilt = [each for each in questions if not each.is_built]
        self.questions = sorted(built, key=lambda each: (each.agreement is None, each.agreement or 0))
        self.members = {each.stored.dataset: each for each in questions}
        self.groups = list(dict.fromkeys(each.group for each in questions))

    def total(self, column: str) -> int:
        return sum(each.stored.rows(DATASET_STATISTICS)[0][column] for each in self.questions)

    @cached_property
    def queue(self) -> pl.DataFrame:
        return self.stored.query("studies/review_items", datasets=list(self.members))

    @cached_property
    def people(self) -> list[Row]:
        return by_urgency(self.stored.rows(STUDY_ANNOTATORS, dataset=self.name))

    @cached_property
    def sets(self) -> list[Row]:
        return [row for group in self.groups for row in self.stored.rows(TAG_AGREEMENTS, dataset=group)]

    def of(self, group: str) -> str:
        return "" if group == self.name else f' for "{group.removeprefix(self.name + ".")}"'
